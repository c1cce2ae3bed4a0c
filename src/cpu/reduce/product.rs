//! Products and their gradients in [`Wide`] numbers, so that only a result can overflow or underflow.

use num_complex::Complex;

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::pairs::map_row_pairs;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{DType, Element, convert};
use crate::error::Result;
use crate::math::{Significand, Wide};
use crate::storage::AxisSet;

/// The elements that are converted to double precision at a time.
const BLOCK: usize = 4096;

/// Takes the plain `products` of `x` along `axes`, and finds again those in which a step left the range.
pub(crate) fn mend(products: Array<Cpu>, x: &Array<Cpu>, axes: AxisSet) -> Result<Array<Cpu>> {
    match products.dtype {
        DType::F32 => mend_as::<f32, f64>(products, x, axes),
        DType::F64 => mend_as::<f64, f64>(products, x, axes),
        DType::C64 => mend_as::<Complex<f32>, Complex<f64>>(products, x, axes),
        DType::C128 => mend_as::<Complex<f64>, Complex<f64>>(products, x, axes),
        _ => Ok(products),
    }
}

#[inline(never)]
fn mend_as<T: Element, S: Significand + Element>(
    products: Array<Cpu>,
    x: &Array<Cpu>,
    axes: AxisSet,
) -> Result<Array<Cpu>> {
    let plain = products.as_slice::<T>().expect("a result is contiguous");
    let is_finite = |product: &T| convert::<T, S>(product).size().is_finite();
    if plain.iter().all(is_finite) {
        return Ok(products);
    }
    let reader = Reader::new(x, (0..x.rank()).filter(|&axis| !axes.contains(axis)).chain(axes.iter()));
    let len = axes.len_in(x.dims());
    let units = Units { count: x.len() / len, len: 1, work: Cost::MEDIUM.of(x.len()) };
    Array::build(T::DTYPE, products.dims(), |output| {
        units.fill(output, &|lanes, output| {
            let (mut writer, mut plain, end) =
                (output.writer::<T>(), plain[lanes.clone()].iter(), lanes.end * len);
            let (mut product, mut seen) = (Wide::from(1.0), 0);
            (lanes.start * len..end).step_by(BLOCK).try_for_each(|first| {
                reader.read(first..end.min(first + BLOCK), S::DTYPE, &mut |block| {
                    for &factor in block.get::<S>() {
                        product = if seen == 0 { Wide::new(factor) } else { product * Wide::new(factor) };
                        seen += 1;
                        if seen == len {
                            let kept = plain.next().filter(|product| is_finite(product));
                            writer.push(kept.cloned().unwrap_or_else(|| convert(&product.value())));
                            seen = 0;
                        }
                    }
                    Ok(())
                })
            })
        })
    })
}

/// Element `k` gets the product before it, times `s[k] = g[k] + x[k + 1] * s[k + 1]`. Nothing is divided, so zeros
/// need no care.
pub(crate) fn cumprod_backward(inputs: &[&Array<Cpu>; 2]) -> Result<Array<Cpu>> {
    match inputs[0].dtype {
        DType::F32 => cumprod_backward_as::<f32, f64>(inputs),
        DType::F64 => cumprod_backward_as::<f64, f64>(inputs),
        DType::C64 => cumprod_backward_as::<Complex<f32>, Complex<f64>>(inputs),
        _ => cumprod_backward_as::<Complex<f64>, Complex<f64>>(inputs),
    }
}

fn cumprod_backward_as<T: Element, S: Significand + Element>(
    inputs: &[&Array<Cpu>; 2],
) -> Result<Array<Cpu>> {
    map_row_pairs::<T>(inputs, Cost::HEAVY, &|rows, writer| {
        let (wide, mut sums) = (|x: &T| Wide::new(convert::<T, S>(x)), Vec::new());
        for (g, x) in rows {
            let mut carried = Wide::from(0.0);
            sums.clear();
            sums.extend(g.iter().zip(x).rev().map(|(g, x)| {
                let sum = wide(g) + carried;
                carried = wide(x).times(sum);
                sum
            }));
            let mut before = Wide::from(1.0);
            writer.extend(sums.iter().rev().zip(x).map(|(&sum, x)| {
                let slope = before.times(sum);
                before = before.times(wide(x));
                convert(&slope.value())
            }));
        }
    })
}
