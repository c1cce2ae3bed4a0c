//! Statistics of a few elements each, for a whole row of results at a time.

use super::group::{Group, PerResult, zeros};
use crate::backend::Statistic;
use crate::cpu::machine::isa::vectorized;
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::Lane;

/// The results that are found together.
const ABREAST: usize = 16;

/// Any statistic but `logsumexp`. It is NaN where `f64` elements may have overflowed or underflowed on the way.
pub(super) fn of_group(of: Statistic, group: &Group<'_>) -> Result<PerResult> {
    let (width, height) = (group.len(), group.height());
    let (mut results, whole) = (zeros(width.next_multiple_of(ABREAST)), width / ABREAST * ABREAST);
    group.read_whole(&mut |elements| {
        with_dtype!(group.operand, T in [F32 F64] => {
            statistics::<T>(of, elements.get(), [height, width], &mut results[..whole]);
            if whole < width {
                let mut padded = vec![0.0; height * ABREAST];
                for (padded, line) in padded.chunks_mut(ABREAST).zip(elements.get().chunks(width)) {
                    padded[..width - whole].copy_from_slice(&line[whole..]);
                }
                statistics::<T>(of, &padded, [height, ABREAST], &mut results[whole..]);
            }
        });
        Ok(())
    })?;
    results.truncate(width);
    Ok(results)
}

/// Of the first columns of `height` lines, which start `width` apart.
#[inline(never)]
fn statistics<T: Lane>(of: Statistic, elements: &[T], [height, width]: [usize; 2], results: &mut [f64]) {
    let divisor = match of {
        Statistic::Var { ddof } | Statistic::Std { ddof } => height.saturating_sub(ddof) as f64,
        _ => 1.0,
    };
    let (count, share) = (height as f64, divisor.recip());
    vectorized::<256, _>(
        #[inline(always)]
        move || {
            for (group, results) in results.as_chunks_mut::<ABREAST>().0.iter_mut().enumerate() {
                let line = |index: usize| &elements[index * width + group * ABREAST..][..ABREAST];
                // Adding `-0.0` changes nothing, not even a zero's sign.
                let [mut means, mut sums, mut squares] = [[-0.0; ABREAST]; 3];
                if of != Statistic::Norm {
                    for line in (0..height).map(line) {
                        for k in 0..ABREAST {
                            means[k] += line[k].widen();
                        }
                    }
                    // The sum of so few equal `f32` is exact, so their mean is too, and their spread is zero.
                    for mean in &mut means {
                        *mean /= count;
                    }
                }
                if of == Statistic::Mean {
                    for k in 0..ABREAST {
                        results[k] = if T::DOUBLE && means[k].is_infinite() { f64::NAN } else { means[k] };
                    }
                    continue;
                }
                for line in (0..height).map(line) {
                    for k in 0..ABREAST {
                        let distance = line[k].widen() - means[k];
                        (sums[k], squares[k]) = (sums[k] + distance, squares[k] + distance * distance);
                    }
                }
                let correction = if of == Statistic::Norm { 0.0 } else { count.recip() };
                for k in 0..ABREAST {
                    // The distances' own sum makes up for the rounding of the mean, unless that is most of them.
                    let spread = squares[k] - sums[k] * sums[k] * correction;
                    let is_safe = (spread > 1e-270) & (spread > squares[k] / 2.0) & (squares[k] < 1e300);
                    results[k] = match T::DOUBLE {
                        true if is_safe => spread / divisor,
                        true => f64::NAN,
                        false => squares[k] * share,
                    };
                }
                if !matches!(of, Statistic::Var { .. }) {
                    for result in results {
                        *result = result.sqrt();
                    }
                }
            }
        },
    );
}
