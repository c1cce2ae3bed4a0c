//! Stretching several tensors to one shape: `meshgrid` and `broadcast_with`. The results share their buffers.

use crate::backend::{Array, Backend};
use crate::dtype::Element;
use crate::error::{Report, Result, attempt, fallible};
use crate::seal::Seal;
use crate::shape::{Broadcast, Shape, Vector, broadcast_dims, check_vector};
use crate::storage::Dims;
use crate::tensor::Tensor;

/// Gives a vector the rank `rank`, with its elements along `axis`.
pub(in crate::ops) fn along<B: Backend>(vector: Array<B>, axis: usize, rank: usize) -> Result<Array<B>> {
    let mut dims = Dims::from_elem(1, rank);
    dims[axis] = vector.len();
    vector.reshape(&dims)
}

/// The argument of [`meshgrid`]: a tuple of two to six references to vectors. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a grid is made from a tuple of two to six vectors, each by reference",
    label = "write `(&x, &y)`, where each has one axis"
)]
pub trait GridVectors {
    /// The results of [`meshgrid`].
    type Xy;
    /// The results of [`meshgrid_ij`].
    type Ij;

    #[doc(hidden)]
    const SEAL: Seal;

    #[doc(hidden)]
    fn into_xy(self) -> Result<Self::Xy>;

    #[doc(hidden)]
    fn into_ij(self) -> Result<Self::Ij>;
}

macro_rules! grids {
    (@impl $xy:ty, $ij:ty; $(($T:ident $S:ident $B:ident $position:tt $swapped:tt))+) => {
        #[diagnostic::do_not_recommend]
        impl<$($T: Element, $S: Vector, $B: Backend),+> GridVectors for ($(&Tensor<$T, $S, $B>,)+) {
            type Xy = ($(Tensor<$T, $xy, $B>,)+);
            type Ij = ($(Tensor<$T, $ij, $B>,)+);

            const SEAL: Seal = Seal;

            fn into_xy(self) -> Result<Self::Xy> {
                $(check_vector(self.$position.dims())?;)+
                let dims = [$(self.$swapped.len()),+];
                Ok(($(Tensor::typed(along(self.$position.array(), $swapped, dims.len())?.broadcast(&dims)?)?,)+))
            }

            fn into_ij(self) -> Result<Self::Ij> {
                $(check_vector(self.$position.dims())?;)+
                let dims = [$(self.$position.len()),+];
                Ok(($(Tensor::typed(along(self.$position.array(), $position, dims.len())?.broadcast(&dims)?)?,)+))
            }
        }
    };
    ($([$(($T:ident $S:ident $B:ident $position:tt))*])+) => {$(
        grids!(
            @impl (S1::Dim, S0::Dim, $($S::Dim),*), (S0::Dim, S1::Dim, $($S::Dim),*);
            (T0 S0 B0 0 1) (T1 S1 B1 1 0) $(($T $S $B $position $position))*
        );
    )+};
}

grids! {
    []
    [(T2 S2 B2 2)]
    [(T2 S2 B2 2) (T3 S3 B3 3)]
    [(T2 S2 B2 2) (T3 S3 B3 3) (T4 S4 B4 4)]
    [(T2 S2 B2 2) (T3 S3 B3 3) (T4 S4 B4 4) (T5 S5 B5 5)]
}

/// Returns the coordinates of every point of a grid, given those along each axis. As in NumPy, the first vector runs
/// along the columns and the second along the rows; [`meshgrid_ij`] keeps their order. Nothing is copied.
///
/// # Panics
///
/// If a `DynShape` is not a vector. [`try_meshgrid`] returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::{meshgrid, prelude::*};
///
/// let (x, y) = meshgrid((&tensor![1, 2, 3], &tensor![10, 20]));
/// assert_eq!(x + y, tensor![[11, 12, 13], [21, 22, 23]]);
/// ```
#[must_use]
#[track_caller]
pub fn meshgrid<V: GridVectors<Xy = O>, O>(vectors: V) -> O {
    try_meshgrid(vectors).or_panic()
}

/// As [`meshgrid`], but returns an error where that panics.
pub fn try_meshgrid<V: GridVectors<Xy = O>, O>(vectors: V) -> Result<O> {
    attempt("meshgrid", || vectors.into_xy())
}

/// As [`meshgrid`], with each vector along the axis at its own position: NumPy's `indexing="ij"`, and PyTorch's default.
///
/// # Panics
///
/// If a `DynShape` is not a vector. [`try_meshgrid_ij`] returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::{meshgrid_ij, prelude::*};
///
/// let (i, j) = meshgrid_ij((&tensor![1, 2, 3], &tensor![10, 20]));
/// assert_eq!(i + j, tensor![[11, 21], [12, 22], [13, 23]]);
/// ```
#[must_use]
#[track_caller]
#[doc(alias("mgrid"))]
pub fn meshgrid_ij<V: GridVectors<Ij = O>, O>(vectors: V) -> O {
    try_meshgrid_ij(vectors).or_panic()
}

/// As [`meshgrid_ij`], but returns an error where that panics.
pub fn try_meshgrid_ij<V: GridVectors<Ij = O>, O>(vectors: V) -> Result<O> {
    attempt("meshgrid_ij", || vectors.into_ij())
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// This tensor at the lengths `dims` of the shape `O`, to which it is known to broadcast.
    #[inline]
    fn stretched_to<O: Shape>(&self, dims: &[usize]) -> Result<Tensor<T, O, B>> {
        if const { Self::has_fixed_view::<O>() } {
            return Ok(self.fixed_view(|layout| layout.broadcast(S::DIMS, O::DIMS.len())));
        }
        Tensor::typed(self.array().broadcast(dims)?)
    }

    /// Returns both tensors stretched to their common shape, without a copy.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not broadcast.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (a, b) = tensor![1, 2].broadcast_with(&tensor![[0.5], [1.5]]);
    /// assert_eq!((a, b), (tensor![[1, 2], [1, 2]], tensor![[0.5, 0.5], [1.5, 1.5]]));
    /// ```
    #[fallible]
    #[allow(clippy::type_complexity, reason = "a pair of tensors")]
    #[doc(alias("broadcast_arrays", "broadcast_tensors"))]
    #[inline]
    pub fn broadcast_with<V: Element, Z: Shape, D: Backend, O: Shape>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<(Tensor<T, O, B>, Tensor<V, O, D>)>
    where
        S: Broadcast<Z, Output = O>,
    {
        let dims = broadcast_dims((self.dims(), S::PATTERN), (other.dims(), Z::PATTERN))?;
        Ok((self.stretched_to(&dims)?, other.stretched_to(&dims)?))
    }
}
