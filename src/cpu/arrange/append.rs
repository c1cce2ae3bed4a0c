//! `append`, by the rule of `backend/growth.rs`.

use crate::backend::{Array, Cpu};
use crate::cpu::traversal::strided;
use crate::error::Result;
use crate::storage::nest::Nest;
use crate::storage::{Buffer, Layout, Span, View, with_carrier};

pub(crate) fn append(target: &mut Array<Cpu>, axis: usize, value: &Array<Cpu>) -> Result<()> {
    let (len, extra) = (target.dims()[axis], value.dims()[axis]);
    let part = |whole: &Layout, span: Span| whole.view(View::Slice(&span.along(axis, &whole.dims)));
    match target.grown_in_place(axis, extra).filter(|_| target.buffer.is_writable()) {
        Some(grown) => target.layout = grown,
        None => {
            let (mut buffer, room) = Buffer::sparse(target.dtype, &target.capacity_for(axis, extra))?;
            if len != 0 {
                write(&mut buffer, &part(&room, Span::new(0, len)), target);
            }
            (target.buffer, target.layout) = (buffer, part(&room, Span::new(0, len + extra)));
        }
    }
    write(&mut target.buffer, &part(&target.layout, Span::new(len, extra)), value);
    Ok(())
}

fn write(buffer: &mut Buffer, region: &Layout, value: &Array<Cpu>) {
    let nest = Nest::new(&[&value.layout, region], 0..value.rank());
    with_carrier!(value.dtype, T => {
        let elements = buffer.as_mut_carrier::<T>().expect("the buffer is writable");
        strided::copy(value.buffer.values(), elements, &nest.axes, nest.origin);
    });
}
