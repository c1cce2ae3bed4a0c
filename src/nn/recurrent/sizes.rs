//! The sizes of a recurrent layer as types.

use crate::seal::Seal;
use crate::shape::{Dim, Dyn, Len, One, Shape};

/// The sizes of an [`Lstm`](crate::nn::Lstm) or a [`Gru`](crate::nn::Gru): `shape![inputs, hidden]`, then optionally the number of
/// layers, and then optionally the number of directions. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` are not the sizes of a recurrent layer",
    label = "expected `shape![inputs, hidden]`, then optionally the layers, and then 1 or 2 directions"
)]
pub trait RecurrentSizes: Shape {
    /// The features of the input.
    type Inputs: Dim;
    /// The features of a state.
    type Hidden: Dim;
    /// The number of layers.
    type Layers: Dim;
    /// The number of directions.
    type Directions: Dim;
    /// The features of the output: `Hidden` with one direction, and otherwise `Dyn`.
    type Outputs: Dim;
    /// The number of states: `Layers` with one direction, and otherwise `Dyn`.
    type States: Dim;

    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! recurrent_sizes {
    ($([$($L:ident)?] $sizes:ty => $layers:ty, $directions:ty, $outputs:ty, $states:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<I: Dim, H: Dim, $($L: Dim)?> RecurrentSizes for $sizes {
            type Inputs = I;
            type Hidden = H;
            type Layers = $layers;
            type Directions = $directions;
            type Outputs = $outputs;
            type States = $states;
            const SEAL: Seal = Seal;
        }
    )+};
}

recurrent_sizes! {
    [] (I, H) => One, One, H, One;
    [L] (I, H, L) => L, One, H, L;
    [L] (I, H, L, One) => L, One, H, L;
    [L] (I, H, L, Len<2>) => L, Len<2>, Dyn, Dyn;
    [L] (I, H, L, Dyn) => L, Dyn, Dyn, Dyn;
}
