//! Functions made of correctly rounded operations, whose bits are the same on every instruction set.

use super::vector::Vector;

inline! {
    pub(crate) fn neg<V: Vector>(x: V) -> V { -x }
    pub(crate) fn abs<V: Vector>(x: V) -> V { x.abs() }
    pub(crate) fn re<V: Vector>(x: V) -> V { x }
    pub(crate) fn im<V: Vector>(x: V) -> V { x.constant(0.0) }
    pub(crate) fn conj<V: Vector>(x: V) -> V { x }
    pub(crate) fn square<V: Vector>(x: V) -> V { x * x }
    pub(crate) fn sqrt<V: Vector>(x: V) -> V { x.sqrt() }
    pub(crate) fn recip<V: Vector>(x: V) -> V { x.constant(1.0) / x }
    pub(crate) fn rsqrt<V: Vector>(x: V) -> V { recip(x.sqrt()) }
    pub(crate) fn floor<V: Vector>(x: V) -> V { x.floor() }
    pub(crate) fn ceil<V: Vector>(x: V) -> V { x.ceil() }
    pub(crate) fn trunc<V: Vector>(x: V) -> V { x.trunc() }
    pub(crate) fn round<V: Vector>(x: V) -> V { x.round_ties_even() }

    pub(crate) fn sign<V: Vector>(x: V) -> V {
        x.constant(1.0).times_sign(x).when(x.abs().above(0.0), x.abs())
    }

    pub(crate) fn clamp<V: Vector>(x: V, min: V::Lane, max: V::Lane) -> V {
        x.at_least(x.splat(min)).at_most(x.splat(max))
    }

    pub(crate) fn relu<V: Vector>(x: V) -> V {
        x.only(!x.le(x.constant(0.0)))
    }

    pub(crate) fn relu6<V: Vector>(x: V) -> V {
        relu(x).at_most(x.constant(6.0))
    }

    pub(crate) fn leaky_relu<V: Vector>(x: V, alpha: V::Lane) -> V {
        (x * x.splat(alpha)).when(x.below(0.0), x)
    }

    pub(crate) fn step<V: Vector>(x: V, alpha: V::Lane) -> V {
        x.constant(1.0).when(x.above(0.0), x.splat(alpha).when(x.le(x.constant(0.0)), x))
    }
}
