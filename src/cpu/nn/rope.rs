//! `rope`: one pass over rows that may lie anywhere.

use std::ops::Range;

use super::rows::append;
use crate::backend::rope::{Pairing, Rotation};
use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Lane, Register, Vector};
use crate::storage::Output;
use crate::storage::nest::Nest;

pub(crate) fn rotate(rotation: Rotation, &[x, table]: &[&Array<Cpu>; 2]) -> Result<Array<Cpu>> {
    let last = x.rank() - 1;
    let x = &if x.layout.strides[last] == 1 { x.clone() } else { x.clone().contiguous()? };
    let (nest, len) = (Nest::new(&[&x.layout, &table.layout], 0..last), x.dims()[last]);
    Array::build(x.dtype, x.dims(), |output| {
        Units { count: x.len() / len, len, work: Cost(2).of(x.len()) }.fill(output, &|rows, output| {
            with_dtype!(x.dtype, T in [F32 F64] => rotate_rows::<T>(rotation, [x, table], &nest, rows, output));
            Ok(())
        })
    })
}

fn rotate_rows<T: Lane>(
    rotation: Rotation,
    operands: [&Array<Cpu>; 2],
    nest: &Nest,
    rows: Range<usize>,
    output: &mut Output<'_>,
) {
    let [len, table_len] = operands.map(|x| x.dims()[x.rank() - 1]);
    let ([x, table], sign) = (operands.map(|x| x.buffer.as_slice::<T>()), rotation.sign());
    dispatch!(isa => {
        let mut writer = output.writer();
        for [start, table_start, _] in nest.positions(rows) {
            let (cosines, sines) = table[table_start..][..table_len].split_at(table_len / 2);
            let (turned, rest) = x[start..][..len].split_at(cosines.len());
            if rotation.pairing == Pairing::Neighbours {
                append(isa, [turned, cosines, sines], &mut writer, #[inline(always)] |[x, cosine, sine]| {
                    x.mul_add(cosine, x.exchange(1) * sine * sign)
                });
            } else {
                let half = turned.len() / 2;
                for (own, other) in [(0, half), (half, 0)] {
                    let operands = [&turned[own..][..half], &turned[other..], &cosines[own..], &sines[own..]];
                    append(isa, operands, &mut writer, #[inline(always)] |[x, partner, cosine, sine]| {
                        x.mul_add(cosine, partner * sine * sign)
                    });
                }
            }
            if !rest.is_empty() {
                writer.extend_from_slice(rest);
            }
        }
    });
}
