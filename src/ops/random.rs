//! Seeded random tensors.
//!
//! A seed's values are public API. They come from integer arithmetic, correctly rounded float arithmetic and
//! `libm`, and so do not depend on the platform.

use std::fmt;
use std::ops::Range;

use rand::distr::{Distribution, Uniform};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::backend::Array;
use crate::cpu::traversal::convert::append;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{Convert, DType, Float, Plain, Real, Scalar, convert};
use crate::error::{Result, ensure, error, fallible};
use crate::shape::{Axis, AxisOf, Dim, IntoLength, IntoShape, LastAxis, Shape};
use crate::storage::{Output, Slice, infallible};
use crate::tensor::{Tensor, checked_dims};

/// A seeded source of random tensors. It needs the feature `rand`.
///
/// A seed gives the same values on every platform, and a clone repeats those of its original. The algorithm is
/// xoshiro256++, which is not for secrets. A generator is also a [container](crate::Tensors) of one tensor, the 32 bytes of
/// its state, so a file or a checkpoint can hold it.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let mut generator = Generator::new(7);
/// let first = Tensor::<f32, _>::normal(shape![2, 3], 0, 1, &mut generator);
/// assert_ne!(first, Tensor::<f32, _>::normal(shape![2, 3], 0, 1, &mut generator));
/// assert_eq!(first, Tensor::<f32, _>::normal(shape![2, 3], 0, 1, &mut Generator::new(7)));
/// ```
#[derive(Clone)]
pub struct Generator(Xoshiro256PlusPlus);

impl Generator {
    /// Returns the generator that `seed` starts.
    #[must_use]
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// Returns an independent generator, seeded from this one, for a thread or for a closure that must own one.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut generator = Generator::new(7);
    /// let draw = |mut own: Generator| Tensor::<f32, _>::normal(shape![4], 0, 1, &mut own);
    /// assert_ne!(draw(generator.fork()), draw(generator.fork()));
    /// ```
    #[must_use]
    #[doc(alias("split", "spawn"))]
    pub fn fork(&mut self) -> Self {
        Self::new(self.next_u64())
    }

    pub(crate) fn next_u64(&mut self) -> u64 {
        self.0.random()
    }

    pub(crate) fn state(&self) -> [u8; 32] {
        self.0.state()
    }

    pub(crate) fn from_state(state: [u8; 32]) -> Self {
        Self(Xoshiro256PlusPlus::from_seed(state))
    }

    /// A multiple of 2^-53 in `0.0..1.0`.
    #[inline]
    fn unit(&mut self) -> f64 {
        self.0.random()
    }

    /// Draws [`Self::unit`] for each slot. A copy of the state stays in registers meanwhile.
    fn fill(&mut self, units: &mut [f64]) {
        let mut local = self.clone();
        units.fill_with(|| local.unit());
        *self = local;
    }

    fn position(&mut self, weights: &[f64]) -> Result<i64> {
        if let Some(weight) = weights.iter().find(|weight| weight.is_nan() || **weight < 0.0) {
            return Err(error!(Value, "a weight must be zero or more, but one is {weight}"));
        }
        let total = weights.iter().fold(0.0, |sum, weight| sum + weight);
        ensure!(total > 0.0 && total.is_finite(), Value, "the weights of a lane add up to {total}");
        // The running sum ends at the total, so its share ends at 1.
        let (unit, mut sum) = (self.unit(), 0.0);
        let passed = weights.iter().take_while(|&weight| {
            sum += weight;
            sum / total <= unit
        });
        Ok(passed.count() as i64)
    }

    /// Fills the output with normal values, in pairs, by Marsaglia's polar method. `rand_distr` would take its
    /// logarithms from the platform.
    fn append_normal(&mut self, mean: f64, std: f64, output: &mut Output<'_>) {
        let ([mut points, mut kept], mut squares) = ([[[0.0; 2]; 128]; 2], [0.0; 128]);
        // No more points are drawn than could be used, so the generator ends where it would if they were drawn singly.
        while let len @ 1.. = output.remaining().div_ceil(2).min(points.len()) {
            self.fill(points[..len].as_flattened_mut());
            let mut count = 0;
            for point in &points[..len] {
                let [x, y] = point.map(|unit| 2.0 * unit - 1.0);
                (kept[count], squares[count]) = ([x, y], x * x + y * y);
                count += usize::from((0.0 < squares[count]) & (squares[count] < 1.0));
            }
            for (point, &square) in kept[..count].iter_mut().zip(&squares) {
                let scale = (-2.0 * libm::log(square) / square).sqrt();
                *point = point.map(|part| mean + std * (part * scale));
            }
            append(Slice::new(&kept.as_flattened()[..output.remaining().min(2 * count)]), output);
        }
    }
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator").finish_non_exhaustive()
    }
}

fn whole(scalar: Scalar) -> Option<i128> {
    match scalar {
        Scalar::Signed(value) => Some(value.into()),
        Scalar::Unsigned(value) => Some(value.into()),
        Scalar::Float(_) | Scalar::Complex(..) => None,
    }
}

/// Draws from `low..high`. `high` may be one past the dtype's range, so that its greatest value can be drawn.
fn integers<T: Real>(low: i128, high: i128, generator: &mut Generator) -> Result<impl FnMut(usize) -> T> {
    ensure!(low < high, Value, "the range {low}..{high} is empty");
    let fits = T::from(low).is_some() && T::from(high - 1).is_some();
    ensure!(fits, Value, "the range {low}..{high} does not fit the dtype, {}", T::DTYPE);
    let offsets = Uniform::new_inclusive(0, (high - 1 - low) as u64).expect("no `u64` is below zero");
    Ok(move |_| convert(&(low as u64).wrapping_add(offsets.sample(&mut generator.0))))
}

fn floats<T: Real>(low: T, high: T, generator: &mut Generator) -> Result<impl FnOnce(&mut Output<'_>)> {
    let [from, to] = [low, high].map(|bound| convert::<T, f64>(&bound));
    ensure!(
        from.is_finite() && to.is_finite(),
        Value,
        "the range {low}..{high} is not finite in {}",
        T::DTYPE
    );
    ensure!(from < to, Value, "the range {low}..{high} is empty in {}", T::DTYPE);
    Ok(move |output: &mut Output<'_>| {
        let (mut units, mut values) = ([0.0; 256], [low; 256]);
        while let len @ 1.. = output.remaining().min(units.len()) {
            generator.fill(&mut units[..len]);
            // Unlike `to - from`, neither product overflows.
            units[..len].iter_mut().for_each(|unit| *unit = from * (1.0 - *unit) + to * *unit);
            let values = &mut values[..len];
            Output::overwrite(values, |values| append(Slice::new(&units[..len]), values));
            // Rounding can reach `high`: such a value is left out, and so drawn again.
            let is_within = |value: &T| (low <= *value) & (*value < high);
            match values.iter().fold(true, |all, value| all & is_within(value)) {
                true => output.writer().extend_from_slice(values),
                false => output.writer().extend(values.iter().copied().filter(is_within)),
            }
        }
    })
}

impl<T: Real, S: Shape> Tensor<T, S> {
    /// Returns values drawn uniformly from `range`, whose end is never reached. It needs the feature `rand`.
    ///
    /// For floats, the bounds are first rounded to the dtype. For integers, the end may be one past the dtype's
    /// greatest value.
    ///
    /// # Panics
    ///
    /// If the range is empty, is not finite, or does not fit the dtype.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut generator = Generator::new(7);
    /// let noise = Tensor::<f16, _>::uniform(shape![5000], -1.0..1.0, &mut generator);
    /// assert!(noise.less(1).all().item());
    /// let pixels = Tensor::<u8, _>::uniform(shape![64, 64], 0..256, &mut generator);
    /// assert_eq!(pixels.max().item(), 255);
    /// ```
    #[fallible]
    #[doc(alias("rand", "randint"))]
    pub fn uniform<V: Plain<T> + Convert>(
        shape: impl IntoShape<Output = S>,
        range: Range<V>,
        generator: &mut Generator,
    ) -> Result<Self> {
        let (dims, Range { start, end }) = (checked_dims(&shape)?, range);
        match whole(V::to_scalar(&start)).zip(whole(V::to_scalar(&end))) {
            Some((low, high)) if T::DTYPE.is_integer() => {
                Self::from_positions(&dims, integers(low, high, generator)?)
            }
            _ => Self::filled_by(&dims, floats::<T>(start.into_element()?, end.into_element()?, generator)?),
        }
    }

    fn filled_by(dims: &[usize], fill: impl FnOnce(&mut Output<'_>)) -> Result<Self> {
        if const { !Self::INLINE } {
            return Array::build(T::DTYPE, dims, infallible(fill)).map(Self::from_array);
        }
        let mut values = Self::inline_from_fn(|_| T::default());
        Output::overwrite(values.inline_elements_mut(), fill);
        Ok(values)
    }
}

impl<D: Dim> Tensor<i64, (D,)> {
    /// Returns the numbers `0..len` in a random order. It needs the feature `rand`. To shuffle a tensor, pass the result to
    /// [`take`](Self::take).
    ///
    /// # Panics
    ///
    /// If they do not fit in memory.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let order = Tensor::permutation(Len::<5>, &mut Generator::new(7));
    /// assert_eq!(order.sort(Axis::<0>), tensor![i64: 0, 1, 2, 3, 4]);
    /// ```
    #[fallible]
    #[doc(alias("randperm", "shuffle"))]
    pub fn permutation(len: impl IntoLength<Output = D>, generator: &mut Generator) -> Result<Self> {
        let len = len.length();
        let mut order = Array::from_iter(&[len], 0i64..)?;
        // Fisher and Yates's shuffle. The high half of a product is even to within `len / 2^64`.
        let positions = order.as_mut_slice::<i64>().expect("the array is new");
        for last in (1..len).rev() {
            positions.swap(last, ((u128::from(generator.next_u64()) * (last as u128 + 1)) >> 64) as usize);
        }
        Ok(Self::from_array(order))
    }
}

impl<T: Float, S: Shape> Tensor<T, S> {
    /// Returns values drawn from the normal distribution of this mean and standard deviation. It needs the
    /// feature `rand`.
    ///
    /// # Panics
    ///
    /// If either is not finite in the dtype, or `std` is negative.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let weights = Tensor::<f32, _>::normal(shape![384, 384], 0.0, 0.02, &mut Generator::new(7));
    /// assert_close!(weights.std(0), Tensor::scalar(0.02f32), atol = 2e-4);
    /// ```
    #[fallible]
    #[doc(alias("randn"))]
    pub fn normal(
        shape: impl IntoShape<Output = S>,
        mean: impl Plain<T>,
        std: impl Plain<T>,
        generator: &mut Generator,
    ) -> Result<Self> {
        let (dims, mean, std) = (checked_dims(&shape)?, mean.into_element()?, std.into_element()?);
        ensure!(mean.is_finite(), Value, "`mean` must be finite in {}, but is {mean}", T::DTYPE);
        let valid = std.is_finite() && std >= T::zero();
        ensure!(valid, Value, "`std` must be finite in {} and not negative, but is {std}", T::DTYPE);
        let [mean, std] = [mean, std].map(|value| convert::<T, f64>(&value));
        Self::filled_by(&dims, |output| generator.append_normal(mean, std, output))
    }

    /// Draws one position along the last axis for each lane, with a chance in proportion to its element:
    /// PyTorch's `multinomial`. It needs the feature `rand`. For logits, call [`Self::softmax`] first.
    ///
    /// # Panics
    ///
    /// If an element is negative or NaN, or a lane's sum is zero or infinite.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let weights = tensor![[0.0, 5.0, 0.0], [0.0, 0.0, 0.1]];
    /// assert_eq!(weights.categorical(&mut Generator::new(7)), tensor![i64: 1, 2]);
    /// ```
    #[fallible]
    #[doc(alias("multinomial", "choice"))]
    pub fn categorical<O: Shape>(&self, generator: &mut Generator) -> Result<Tensor<i64, O>>
    where
        LastAxis: AxisOf<S, Output = O>,
    {
        let last = AxisOf::<S>::resolve(Axis::<-1>, self.dims())?;
        let (lanes, len, weights) = (&self.dims()[..last], self.dims()[last], self.array());
        Tensor::typed(Array::build(DType::I64, lanes, |output| {
            if len == 0 {
                return generator.position(&[]).map(drop);
            }
            Reader::new(&weights, 0..=last).for_each_rows(
                0..output.remaining(),
                len,
                DType::F64,
                &mut |_, lanes| {
                    lanes
                        .get()
                        .chunks_exact(len)
                        .try_for_each(|lane| generator.position(lane).map(|at| output.writer().push(at)))
                },
            )
        })?)
    }
}
