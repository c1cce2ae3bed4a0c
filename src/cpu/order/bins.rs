//! Sorting values into the bins of a histogram, and counting them.

use super::scratch;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::convert::through;
use crate::cpu::traversal::driver;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::storage::{Output, Slice};

/// The intervals between two or more edges in ascending order. Each holds its lower edge, and the last its upper too.
pub(crate) struct Bins<'a> {
    pub(crate) edges: &'a [f64],
    /// Whether the edges are evenly spaced but for rounding, so that a product finds a value's bin or its neighbour.
    pub(crate) is_even: bool,
}

impl Bins<'_> {
    fn len(&self) -> usize {
        self.edges.len() - 1
    }

    /// Shows `visit` the bin of each value, or the number of bins for one that is in none.
    #[inline(always)]
    fn for_each(&self, values: &[f64], mut visit: impl FnMut(usize)) {
        let (edges, len) = (self.edges, self.len());
        let (low, high) = (edges[0], edges[len]);
        let (inner, density) = (&edges[1..len], len as f64 / (high - low));
        for &x in values {
            if !(low <= x && x <= high) {
                visit(len);
                continue;
            }
            let guess = (((x - low) * density) as i64 as usize).min(len - 1);
            let is_right = self.is_even && edges[guess] <= x && x < edges[guess + 1];
            visit(if is_right { guess } else { inner.partition_point(|&edge| edge <= x) });
        }
    }

    /// The `i64` count of each bin.
    pub(crate) fn counts(&self, x: &Array<Cpu>) -> Result<Array<Cpu>> {
        let counts = if x.dtype == DType::U8 && x.len() > 1024 {
            // Each of the 256 values of an image is put into its bin once.
            let (often, mut counts) = (occurrences(x, 256)?, zeros::<i64>(self.len() + 1)?);
            for (value, count) in often.elements::<i64>().enumerate() {
                self.for_each(&[value as f64], |bin| counts[bin] += count);
            }
            Array::from_vec(&[counts.len()], counts)?
        } else {
            tally(x, self.len() + 1, &|values, counts| self.for_each(values, |bin| counts[bin] += 1))?
        };
        Ok(counts.narrow(0, 0, self.len()))
    }

    /// The `i64` bin of each value, as [`Self::for_each`] gives it.
    pub(crate) fn positions(&self, x: &Array<Cpu>) -> Result<Array<Cpu>> {
        let kernel = &|values: &[Slice<'_>], output: &mut Output<'_>| {
            let mut writer = output.writer();
            self.for_each(values[0].get(), |bin| writer.push(bin as i64));
        };
        driver::map(&[x], DType::I64, Cost(16), &|values, output| {
            through(DType::F64, DType::I64, kernel, values, output)
        })
    }
}

/// How often each of the integers below `len` occurs. There are no others.
pub(crate) fn occurrences(x: &Array<Cpu>, len: usize) -> Result<Array<Cpu>> {
    tally(x, len, &|values: &[i64], counts| values.iter().for_each(|&value| counts[value as usize] += 1))
}

/// The sum of the weights at each of `len` positions, which has every one of `positions`. Returns `None` unless both
/// are contiguous, and are `i64` and `f64`.
pub(crate) fn weigh(positions: &Array<Cpu>, weights: &Array<Cpu>, len: usize) -> Option<Result<Array<Cpu>>> {
    if (positions.dtype, weights.dtype) != (DType::I64, DType::F64) {
        return None;
    }
    let pairs = positions.as_slice::<i64>()?.iter().zip(weights.as_slice::<f64>()?);
    Some(zeros(len).and_then(|mut totals: Vec<f64>| {
        pairs.for_each(|(&position, weight)| totals[position as usize] += weight);
        Array::from_vec(&[len], totals)
    }))
}

fn zeros<T: Element + Default>(len: usize) -> Result<Vec<T>> {
    let mut zeros = scratch(len).map_err(|_| crate::storage::out_of_memory(T::DTYPE, &[len]))?;
    zeros.resize(len, T::default());
    Ok(zeros)
}

/// Lets `count` add some of the elements at a time, converted to `T`, to `len` counts.
fn tally<T: Element>(x: &Array<Cpu>, len: usize, count: &dyn Fn(&[T], &mut [i64])) -> Result<Array<Cpu>> {
    let mut counts = zeros(len)?;
    if x.len() != 0 {
        Reader::new(x, x.layout.memory_order()).for_each_rows(
            0..x.len(),
            1,
            T::DTYPE,
            &mut |_, values| {
                count(values.get(), &mut counts);
                Ok(())
            },
        )?;
    }
    Array::from_vec(&[len], counts)
}
