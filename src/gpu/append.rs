//! `append`, by the rule of `backend/growth.rs`.

use super::device::Gpu;
use super::elementwise::assign;
use crate::backend::Array;
use crate::error::Result;

/// The device has the dtype.
pub(super) fn append(target: &mut Array<Gpu>, axis: usize, value: &Array<Gpu>) -> Result<()> {
    let (gpu, len, extra) = (target.backend(), target.dims()[axis], value.dims()[axis]);
    let grown = match target.grown_in_place(axis, extra).filter(|_| target.is_sole_user()) {
        Some(layout) => Array { layout, ..target.clone() },
        None => {
            let mut dims = target.capacity_for(axis, extra);
            // Spare capacity must not take a tensor that the device can hold past its limit.
            dims[axis] =
                dims[axis].min(gpu.most_elements(target.dtype) / (value.len() / extra)).max(len + extra);
            let room = gpu.blank(target.dtype, &dims)?;
            assign(&room.clone().narrow(axis, 0, len), target)?;
            room.narrow(axis, 0, len + extra)
        }
    };
    assign(&grown.clone().narrow(axis, len, extra), value).map(|()| *target = grown)
}
