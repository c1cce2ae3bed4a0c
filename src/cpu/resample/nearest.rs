//! Resizing that copies elements, whatever their dtype.

use super::planes::Planes;
use crate::backend::resample::Resizing;
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::{Element, with_dtype};
use crate::error::Result;
use crate::storage::{Output, Writer};

pub(super) fn append(planes: &Planes, of: &Resizing, output: &mut Output<'_>) -> Result<()> {
    let picks = |which: usize| -> Vec<usize> {
        of.method.picks(of.from[which], of.to[which]).expect("the filter picks").collect()
    };
    let (rows, pixels) = (picks(0), picks(1));
    let (count, len) = (planes.count * rows.len(), pixels.len() * planes.channels);
    Units { count, len, work: Cost(2).of(count * len) }.fill(output, &|range, output| {
        with_dtype!(output.dtype().carrier(), T in [U8 U16 U32 U64] => {
            let (values, mut writer) = (planes.x.buffer.values().get::<T>(), output.writer::<T>());
            for plane in range.start / rows.len()..range.end.div_ceil(rows.len()) {
                let (first, start) = (plane * rows.len(), planes.plane_start(plane));
                let wanted = &rows[range.start.saturating_sub(first)..rows.len().min(range.end - first)];
                for copies in wanted.chunk_by(usize::eq) {
                    let row = &values[start.wrapping_add_signed(copies[0] as isize * planes.row_stride())..];
                    append_row(&row[..planes.pixels * planes.channels], &pixels, planes.channels, &mut writer);
                    for _ in 1..copies.len() {
                        writer.slots(len);
                        let written = writer.written();
                        let last = written.len() - len;
                        written.copy_within(last - len..last, last);
                    }
                }
            }
        });
        Ok(())
    })
}

fn append_row<T: Element + Copy>(row: &[T], picks: &[usize], channels: usize, writer: &mut Writer<'_, T>) {
    match channels {
        1 if picks.len() == 2 * row.len() => writer.extend_arrays(row.len(), |at| [row[at]; 2]),
        1 => writer.map(picks, |&at| row[at]),
        3 => writer.extend_arrays(picks.len(), |at| row.as_chunks::<3>().0[picks[at]]),
        4 => writer.extend_arrays(picks.len(), |at| row.as_chunks::<4>().0[picks[at]]),
        _ => picks.iter().for_each(|&at| writer.extend_from_slice(&row[at * channels..][..channels])),
    }
}
