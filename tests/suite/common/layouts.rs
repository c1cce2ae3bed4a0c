//! Random tensors in awkward layouts, on any backend, and the naive reading of their elements.

use fastrand::Rng;
use tenshape::prelude::*;

use super::{Recorded, assert_close};

pub type Dynamic<T, B = Cpu> = Tensor<T, DynShape, B>;

/// Makes a test of each listed `fn(&impl Backend)`, for each backend.
macro_rules! on_each_backend {
    ($($test:ident),+ $(,)?) => {
        mod cpu {
            $(#[test]
            fn $test() {
                super::$test(&tenshape::Cpu);
            })+
        }

        // Each has a device of its own, so that it never reads another test's deferred error.
        #[cfg(feature = "gpu")]
        mod gpu {
            $(#[test]
            fn $test() {
                super::$test(&tenshape::Gpu::new().unwrap());
            })+
        }
    };
}
pub(crate) use on_each_backend;

/// A seeded source of cases. It prints its seed if one fails.
pub struct Sampler<'a, B> {
    pub rng: Rng,
    pub on: &'a B,
    seed: u64,
}

impl<B> Drop for Sampler<'_, B> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the seed was {}", self.seed);
        }
    }
}

pub fn samplers<B: Backend>(on: &B) -> impl Iterator<Item = Sampler<'_, B>> {
    (0..100).map(move |seed| Sampler { rng: Rng::with_seed(seed), on, seed })
}

/// A small whole number, so that there are ties and sums are exact.
pub fn small<T: Real>(rng: &mut Rng) -> T {
    T::from(rng.i8(-4..=4)).unwrap_or_else(T::zero)
}

/// Mostly [`small`], sometimes a NaN, an infinity or a negative zero.
pub fn wild<T: Float>(rng: &mut Rng) -> T {
    let special = [T::nan(), T::infinity(), T::neg_infinity(), T::neg_zero()];
    special.get(rng.usize(..24)).copied().unwrap_or_else(|| small(rng))
}

impl<B: Backend> Sampler<'_, B> {
    /// Up to four axes, sometimes an empty one, and sometimes one that is longer than a vector register.
    pub fn dims(&mut self, least_rank: usize) -> Vec<usize> {
        let rng = &mut self.rng;
        let mut dims: Vec<_> = (0..rng.usize(least_rank..=4)).map(|_| rng.usize(1..=3)).collect();
        if let Some(axis) = rng.choice(0..dims.len()) {
            dims[axis] = [0, 4, 5, 19, 37, dims[axis]][rng.usize(..6)];
        }
        dims
    }

    /// A shape that broadcasts to `dims`.
    pub fn within(&mut self, dims: &[usize]) -> Vec<usize> {
        let skipped = if self.rng.bool() { 0 } else { self.rng.usize(..=dims.len()) };
        dims[skipped..].iter().map(|&len| if self.rng.u8(..4) == 0 { 1 } else { len }).collect()
    }

    /// The same random elements twice: contiguous on the CPU, and on the backend with each axis perhaps
    /// transposed, stepped, offset, flipped or broadcast.
    pub fn pair<T: Element>(&mut self, dims: &[usize], draw: impl Fn(&mut Rng) -> T) -> Pair<T, B> {
        let (rng, rank) = (&mut self.rng, dims.len());
        let (mut order, plain) = ((0..rank).collect::<Vec<_>>(), rng.u8(..5) == 0);
        let mut pick = |options: [usize; 4]| options[if plain { 0 } else { rng.usize(..4) }];
        let walks: Vec<_> = (dims.iter())
            .map(|&len| {
                (pick([len, len, len, 1]), pick([0, 0, 1, 2]), pick([1, 1, 2, 3]), pick([0, 0, 0, 1]))
            })
            .collect();
        if !plain {
            rng.shuffle(&mut order);
        }
        let mut stored = vec![0; rank];
        for (&place, &(len, start, step, _)) in order.iter().zip(&walks) {
            stored[place] = start + len * step;
        }
        let base = Tensor::from_fn(stored, |_| draw(rng));
        let naive = Tensor::from_fn(dims, |index| {
            let mut at = vec![0; rank];
            for ((&place, &(len, start, step, flipped)), &i) in order.iter().zip(&walks).zip(index) {
                at[place] = start + step * if flipped == 1 { len - 1 - i % len } else { i % len };
            }
            base[&at[..]].clone()
        });
        let mut x = base.to(self.on).permute(order);
        for (axis, &(_, start, step, flipped)) in walks.iter().enumerate() {
            x = x.slice_axis(axis, start.., step);
            x = if flipped == 1 { x.flip(axis) } else { x };
        }
        (naive, x.broadcast_to(dims))
    }

    /// A [`Self::pair`] of any shape, and one of its axes.
    pub fn along<T: Element>(&mut self, draw: impl Fn(&mut Rng) -> T) -> (Pair<T, B>, usize) {
        let dims = self.dims(1);
        (self.pair(&dims, draw), self.rng.usize(..dims.len()))
    }
}

pub type Pair<T, B> = (Dynamic<T>, Dynamic<T, B>);

/// The element that `index` reads when `x` is broadcast.
pub fn at<T: Element>(x: &Dynamic<T>, index: &[usize]) -> T {
    let own = index[index.len() - x.rank()..].iter().zip(x.dims());
    x[&own.map(|(&i, &len)| if len == 1 { 0 } else { i }).collect::<Vec<_>>()[..]].clone()
}

/// The shape of an elementwise op on compatible shapes.
pub fn common_dims(a: &[usize], b: &[usize]) -> Vec<usize> {
    let len = |dims: &[usize], back| dims.len().checked_sub(back).map_or(1, |axis: usize| dims[axis]);
    (1..=a.len().max(b.len())).rev().map(|k| if len(a, k) == 1 { len(b, k) } else { len(a, k) }).collect()
}

/// A shape or an index, with `entries` in the place of `axis`.
pub fn with(list: &[usize], axis: usize, entries: &[usize]) -> Vec<usize> {
    [&list[..axis], entries, &list[axis + 1..]].concat()
}

/// The elements along `axis` that pass through `index`.
pub fn lane<T: Element>(x: &Dynamic<T>, axis: usize, index: &[usize]) -> Vec<T> {
    (0..x.dims()[axis]).map(|i| x[&with(index, axis, &[i])[..]].clone()).collect()
}

/// Asserts the shape and each element, within the tolerance of [`assert_close`].
#[track_caller]
pub fn expect_near<T: Recorded, B: Backend>(
    actual: Dynamic<T, B>,
    dims: &[usize],
    tolerance: f64,
    element: &dyn Fn(&[usize]) -> T,
) {
    assert_close(&actual.to_cpu(), &Tensor::from_fn(dims, element), tolerance, "against the naive result");
}

#[track_caller]
pub fn expect<T: Recorded, B: Backend>(
    actual: Dynamic<T, B>,
    dims: &[usize],
    element: &dyn Fn(&[usize]) -> T,
) {
    expect_near(actual, dims, 0.0, element);
}
