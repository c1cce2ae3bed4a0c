//! Reversing and moving axes. The results share the buffer.

use crate::backend::Backend;
use crate::dtype::Element;
use crate::error::{Report, Result, fallible};
use crate::shape::{AxesOf, AxisOf, Dim, NewAxisOf, Shape, resolve_axis};
use crate::storage::{AxisSet, Dims, FixedLayout};
use crate::tensor::Tensor;

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Reverses an axis.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].flip(Axis::<1>), tensor![[2, 1], [4, 3]]);
    /// ```
    #[fallible]
    #[doc(alias("reverse"))]
    #[inline]
    pub fn flip<At>(&self, axis: impl AxisOf<S, At>) -> Result<Self> {
        let axis = axis.resolve(self.dims())?;
        if const { Self::FIXED } {
            return Ok(self.fixed_view(|layout| layout.slice_axis(axis, S::DIMS[axis].saturating_sub(1), -1)));
        }
        Self::typed(self.array().flip(axis))
    }

    #[inline]
    fn flipped(&self, axes: AxisSet) -> Result<Self> {
        if const { Self::FIXED } {
            let flip = |layout: FixedLayout, axis: usize| {
                layout.slice_axis(axis, S::DIMS[axis].saturating_sub(1), -1)
            };
            return Ok(self.fixed_view(|layout| axes.iter().fold(*layout, flip)));
        }
        Self::typed(axes.iter().fold(self.array(), |x, axis| x.flip(axis)))
    }

    /// Reverses each of a tuple or a list of axes.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[[1, 2]], [[3, 4]]].flip_axes((Axis::<0>, Axis::<2>)), tensor![[[4, 3]], [[2, 1]]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn flip_axes<At>(&self, axes: impl AxesOf<S, At>) -> Result<Self> {
        self.flipped(axes.resolve_set(self.dims())?)
    }

    /// Reverses every axis: NumPy's `flip` with no axis.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].flip_all(), tensor![[4, 3], [2, 1]]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn flip_all(&self) -> Self {
        self.flipped(AxisSet::all(self.rank())).in_op("flip_all").or_panic()
    }

    /// Moves an axis to the position `to` of the result. The other axes keep their order. To move several, use
    /// [`Self::permute`].
    ///
    /// # Panics
    ///
    /// If an axis or a position given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let image = Tensor::<u8, _>::zeros(shape![48, 64, 3]);
    /// let planes: Tensor<u8, shape![3, 48, 64]> = image.move_axis(Axis::<-1>, Axis::<0>);
    /// assert_eq!(planes.dims(), [3, 48, 64]);
    /// ```
    #[fallible]
    #[doc(alias("moveaxis", "movedim"))]
    #[inline]
    pub fn move_axis<At, D: Dim, Others, O: Shape>(
        &self,
        from: impl AxisOf<S, At, Dim = D, Splice<()> = Others>,
        to: impl NewAxisOf<Others, Output<D> = O>,
    ) -> Result<Tensor<T, O, B>> {
        let (from, to) = (from.resolve(self.dims())?, resolve_axis(to.position(), self.dims())?);
        if const { Self::has_fixed_view::<O>() } {
            let others = (0..S::DIMS.len()).filter(|&axis| axis != from);
            let order: Dims = others.clone().take(to).chain([from]).chain(others.skip(to)).collect();
            return Ok(self.fixed_view(|layout| layout.permute(&order)));
        }
        Tensor::typed(self.array().move_axis(from, to))
    }
}
