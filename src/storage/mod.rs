//! Elements in host memory, and the layouts that give them a shape.

mod allocate;
mod buffer;
mod carrier;
pub(crate) mod fixed;
mod footprint;
mod layout;
pub(crate) mod nest;
mod output;
mod scratch;
mod slice;
mod stack;
mod view;

pub(crate) use allocate::{Fresh, expect_reuse, out_of_memory};
pub(crate) use buffer::Buffer;
pub(crate) use carrier::with_carrier;
pub(crate) use fixed::{FIXED_LEN, FIXED_RANK, FixedLayout, Slabs};
pub(crate) use footprint::Footprint;
pub(crate) use layout::{AxisSet, Dims, Layout, Offsets, Strides, count, index_at};
pub(crate) use output::{Output, Writer, infallible};
pub(crate) use scratch::Scratch;
pub(crate) use slice::{Slice, parts_mut};
pub(crate) use stack::Stack;
pub(crate) use view::{Span, View};
