//! The shapes of attention.

use super::rank::Then;
use super::{Broadcast, Dim, Dyn, DynShape, Matrix, One, SameDim, Shape};
use crate::seal::Seal;

/// The shape of queries that can attend to keys of shape `K` and values of shape `V`.
///
/// Each is `[.., heads, length, dim]`, or a matrix for a single head. Keys have the last axis of the queries, values have
/// the heads and the length of the keys, and the axes before the heads broadcast.
#[diagnostic::on_unimplemented(
    message = "queries `{Self}` cannot attend to keys `{K}` and values `{V}`",
    label = "expected [.., H, L, D], [.., G, M, D] and [.., G, M, E], whose leading axes broadcast"
)]
pub trait Attend<K, V> {
    /// The result's shape.
    type Output: Shape;
    /// The shape of the scores, to which a mask broadcasts.
    type Scores: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<Q, K, V, Keys: Dim, Shared, Leading: Shape> Attend<K, V> for Q
where
    Q: Matrix<Columns: SameDim<K::Columns>, Batch: Broadcast<Shared, Output = Leading>>,
    K: Matrix<
            Rows: SameDim<V::Rows, Output = Keys>,
            Batch: Heads<Count: SameDim<<V::Batch as Heads>::Count>>,
        >,
    V: Matrix<Batch: Heads>,
    <K::Batch as Heads>::Shared: Broadcast<<V::Batch as Heads>::Shared, Output = Shared>,
{
    type Output = Then<Leading, (Q::Rows, V::Columns)>;
    type Scores = Then<Leading, (Q::Rows, Keys)>;
    const SEAL: Seal = Seal;
}

/// The axes before a matrix, of which the last counts heads.
pub trait Heads {
    type Count: Dim;
    /// These axes with one head, which fits any number.
    type Shared: Shape;
}

impl Heads for () {
    type Count = One;
    type Shared = ();
}

impl Heads for DynShape {
    type Count = Dyn;
    type Shared = Self;
}

macro_rules! heads {
    ($([$($batch:ident)*])+) => {$(
        impl<$($batch: Dim,)* H: Dim> Heads for ($($batch,)* H,) {
            type Count = H;
            type Shared = ($($batch,)* One,);
        }
    )+};
}
heads!([] [X] [X Y] [X Y Z]);
