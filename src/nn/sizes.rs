//! The sizes of layers as types, and the shapes of the inputs that fit them.

use crate::error::{Result, ensure, error};
use crate::seal::Seal;
use crate::shape::{Dim, Dyn, DynShape, SameDim, Shape};

/// The sizes of a layer that has `N` of them: a `shape![..]` of `N` axes. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "this layer has {N} sizes, but they are given as `{Self}`",
    label = "expected a `shape![..]` of {N} axes, in the order of PyTorch's constructor"
)]
pub trait LayerSizes<const N: usize>: Shape {
    /// The first size.
    type First: Dim;
    /// The second size, or `Dyn` if there is none.
    type Second: Dim;
    /// The third size, or `Dyn` if there is none.
    type Third: Dim;
    /// The fourth size, or `Dyn` if there is none.
    type Fourth: Dim;

    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! layer_sizes {
    ($($n:literal [$($size:ident)+] => $second:ty, $third:ty, $fourth:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($size: Dim),+> LayerSizes<$n> for ($($size,)+) {
            type First = W;
            type Second = $second;
            type Third = $third;
            type Fourth = $fourth;
            const SEAL: Seal = Seal;
        }
    )+};
}

layer_sizes! {
    1 [W] => Dyn, Dyn, Dyn;
    2 [W X] => X, Dyn, Dyn;
    3 [W X Y] => X, Y, Dyn;
    4 [W X Y Z] => X, Y, Z;
}

/// The shape of a batch of sequences, `[batch, length, features]`, for a layer that takes `Features`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a layer that takes `{Features}` features does not fit an input of shape `{Self}`",
    label = "expected `[batch, length, features]`"
)]
pub trait Sequences<Features>: Shape {
    /// The first axis.
    type Batch: Dim;
    /// The second axis.
    type Length: Dim;

    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<N: Dim, L: Dim, F: Dim + SameDim<Features>, Features> Sequences<Features> for (N, L, F) {
    type Batch = N;
    type Length = L;
    const SEAL: Seal = Seal;
}

#[diagnostic::do_not_recommend]
impl<Features> Sequences<Features> for DynShape {
    type Batch = Dyn;
    type Length = Dyn;
    const SEAL: Seal = Seal;
}

/// The run-time part of [`Sequences`]. Returns the batch and the length.
pub fn check_sequences(name: &str, dims: &[usize], features: usize) -> Result<[usize; 2]> {
    match *dims {
        [batch, length, last] if last == features => Ok([batch, length]),
        _ => Err(error!(
            Shape,
            "the {name} has shape {dims:?}, but the layer takes [batch, length, {features}]"
        )),
    }
}

/// The shape of the values of a [`MultiheadAttention`](crate::nn::MultiheadAttention) with this `Width` and these `Heads`,
/// beside queries of shape `Q` and keys of shape `K`. The trait is sealed.
// The values are the last argument, so by the time rustc checks this it knows all three shapes, and can print them.
#[diagnostic::on_unimplemented(
    message = "attention of width `{Width}` does not fit queries `{Q}`, keys `{K}` and values `{Self}`",
    label = "each must be `[batch, length, width]`, with the same batch, and as many values as keys"
)]
pub trait MultiheadShape<Q, K, Width, Heads>: Shape {
    /// The shape that a mask broadcasts to: `[batch, heads, queries, keys]`.
    type Scores: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<Q, K, V, Width, Heads: Dim> MultiheadShape<Q, K, Width, Heads> for V
where
    Q: Sequences<Width, Batch: SameDim<K::Batch>>,
    K: Sequences<Width, Batch: SameDim<V::Batch>, Length: SameDim<V::Length>>,
    V: Sequences<Width>,
{
    type Scores = (Q::Batch, Heads, Q::Length, K::Length);
    const SEAL: Seal = Seal;
}

/// Checks a field of a layer. With run-time sizes, a file or an assignment can have given it any lengths.
pub fn check_field(name: &str, dims: &[usize], expected: &[usize]) -> Result<()> {
    ensure!(
        dims == expected,
        Shape,
        "`{name}` has shape {dims:?}, but the layer's other tensors need {expected:?}"
    );
    Ok(())
}

/// The number of equal parts, such as heads, that a layer splits an axis into. No tensor has it as a length, so it comes from
/// the layer's type `D`, or else is the number that the constructor `stored`.
pub fn parts_of<D: Dim>(stored: Option<usize>, parts: &str, len: usize, whole: &str) -> Result<usize> {
    let count = D::KIND.len().or(stored).ok_or_else(|| {
        error!(
            Value,
            "the number of {parts} is not in the file that this layer came from; give it in the layer's type, or load into \
             a layer made by `new`"
        )
    })?;
    ensure!(
        count > 0 && len.is_multiple_of(count),
        Shape,
        "{len} {whole} do not divide into {count} {parts}"
    );
    Ok(count)
}
