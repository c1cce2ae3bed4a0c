//! Elements in host memory, and the layouts that give them a shape.

mod buffer;
mod layout;
mod view;

pub(crate) use buffer::Buffer;
pub(crate) use layout::{AxisSet, Dims, Layout, MAX_RANK, Offsets, Strides, count};
pub(crate) use view::{Span, View};
