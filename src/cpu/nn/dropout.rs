//! `dropout`, in one pass that computes the mask as it goes.

use crate::backend::dropout::Dropout;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::reader::Reader;
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Output;

/// The most elements that are read at a time. It is a power of two, so no run crosses a multiple of 2^32.
const RUN: usize = 1 << 12;

pub(crate) fn apply(dropout: Dropout, &[x]: &[&Array<Cpu>; 1]) -> Result<Array<Cpu>> {
    let reader = Reader::new(x, 0..x.rank());
    Array::build(x.dtype, x.dims(), |output| {
        Units { count: x.len(), len: 1, work: Cost(2).of(x.len()) }.fill(output, &|mut range, output| {
            while !range.is_empty() {
                let end = range.end.min((range.start + 1).next_multiple_of(RUN));
                let start = std::mem::replace(&mut range.start, end);
                reader.read(start..end, x.dtype, &mut |x| {
                    with_dtype!(x.dtype(), T in [F32 F64] => append::<T>(dropout.skip(start), x.get(), output));
                    Ok(())
                })?;
            }
            Ok(())
        })
    })
}

fn append<T: Lane>(dropout: Dropout, x: &[T], output: &mut Output<'_>) {
    dispatch!(_ => {
        let (dropout, scale, mut position) = (dropout, T::narrow(dropout.scale), 0);
        output.writer().map(x, #[inline(always)] |&x| {
            let keeps = dropout.keeps(position);
            position += 1;
            if keeps { x * scale } else { T::default() }
        });
    });
}
