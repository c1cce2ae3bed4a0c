//! Between the ranks that users write and the rank 5 of the kernels.

use crate::backend::window::WindowAxis;
use crate::backend::{Array, Backend};
use crate::error::{Result, ensure};
use crate::shape::window::{AxisSettings, Passage};
use crate::storage::Dims;

/// Which of the kernels' five axes an input has.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    spatial: usize,
    is_batched: bool,
}

impl Frame {
    pub fn of(dims: &[usize], spatial: usize) -> Result<Self> {
        let (unbatched, batched) = (spatial + 1, spatial + 2);
        ensure!(
            (unbatched..=batched).contains(&dims.len()),
            Shape,
            "the input has shape {dims:?}, but needs {batched} axes, or {unbatched} without a batch"
        );
        Ok(Self { spatial, is_batched: dims.len() == batched })
    }

    /// The frame of a weight, which always has two leading axes.
    pub fn batched(self) -> Self {
        Self { is_batched: true, ..self }
    }

    pub fn channel_axis(self) -> usize {
        usize::from(self.is_batched)
    }

    /// For each spatial axis, its position in the input and its place among the kernels' three.
    pub fn spatial_axes(self) -> impl Iterator<Item = (usize, usize)> {
        (self.channel_axis() + 1..).zip(3 - self.spatial..3)
    }

    /// The kernels' axes that the input has.
    fn present(self) -> impl Iterator<Item = usize> {
        (1 - self.channel_axis()..2).chain(5 - self.spatial..5)
    }

    pub fn widen<B: Backend>(self, x: Array<B>) -> Result<Array<B>> {
        let mut dims = [1; 5];
        self.present().zip(x.dims()).for_each(|(axis, &len)| dims[axis] = len);
        x.reshape(&dims)
    }

    pub fn narrow<B: Backend>(self, y: Array<B>) -> Result<Array<B>> {
        let dims: Dims = self.present().map(|axis| y.dims()[axis]).collect();
        y.reshape(&dims)
    }
}

/// A step that is never taken is given as 1, so that the kernels see the simplest case and no product overflows.
pub(super) fn window_axis(settings: &AxisSettings, passage: &Passage) -> WindowAxis {
    let (&AxisSettings { size, stride, dilation, .. }, &Passage { input, output, before, .. }) =
        (settings, passage);
    let (stride, dilation) = (if output > 1 { stride } else { 1 }, if size > 1 { dilation } else { 1 });
    WindowAxis { input, output, size, stride, dilation, pad: before }
}
