//! Fitting evenly spaced levels to a few values, for the K formats.
//!
//! Several spacings near the plain one are tried. Each rounds the values to numbers, to which the levels are then fitted by least
//! squares. The one with the least squared error wins.

/// Sums are kept in this many lanes, so that the loops vectorise and have the same bits everywhere.
const LANES: usize = 8;

/// The sums of the `K` terms of each value.
#[inline(always)]
fn sums<const K: usize>(values: &[f32], terms: impl Fn(f32) -> [f32; K]) -> [f32; K] {
    let mut lanes = [[0.0; LANES]; K];
    for chunk in values.as_chunks::<LANES>().0 {
        for (lane, &value) in chunk.iter().enumerate() {
            for (sum, term) in lanes.iter_mut().zip(terms(value)) {
                sum[lane] += term;
            }
        }
    }
    lanes.map(|[a, b, c, d, e, f, g, h]| ((a + e) + (c + g)) + ((b + f) + (d + h)))
}

/// The reciprocal, or zero if there is none.
#[inline(always)]
pub(super) fn inverse(x: f32) -> f32 {
    if (1.0 / x).is_finite() { 1.0 / x } else { 0.0 }
}

/// The first value of the greatest size.
pub(super) fn extreme(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |found, &value| if value.abs() > found.abs() { value } else { found })
}

/// The least value and the greatest.
pub(super) fn range(values: &[f32]) -> [f32; 2] {
    values.iter().fold([f32::MAX, f32::MIN], |[least, most], &value| [least.min(value), most.max(value)])
}

/// The integer from `least` to `most` that is nearest to `x`.
#[inline(always)]
pub(super) fn nearest(x: f32, [least, most]: [f32; 2]) -> f32 {
    /// Adding this leaves no bits for a fraction.
    const SHIFT: f32 = 12_582_912.0;
    let x = if x > least { x } else { least };
    (if x < most { x } else { most } + SHIFT) - SHIFT
}

/// The values `scale * number - depth`, for the integers within `numbers`.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    pub(super) scale: f32,
    pub(super) depth: f32,
    pub(super) numbers: [f32; 2],
}

impl Levels {
    /// Gives the number of the level that is nearest to a value.
    #[inline(always)]
    pub(super) fn rounding(self) -> impl Fn(f32) -> f32 {
        let factor = inverse(self.scale);
        move |value| nearest((value + self.depth) * factor, self.numbers)
    }

    #[inline(always)]
    fn error(self, values: &[f32]) -> f32 {
        let round = self.rounding();
        sums(values, |value| {
            let miss = self.scale * round(value) - self.depth - value;
            [miss * miss]
        })[0]
    }

    /// The first of `candidates` whose levels have the least error.
    #[inline(always)]
    pub(super) fn best<C: Copy>(
        values: &[f32],
        candidates: impl IntoIterator<Item = C>,
        levels: impl Fn(C) -> Self,
    ) -> C {
        let scored = candidates.into_iter().map(|candidate| (candidate, levels(candidate).error(values)));
        scored.reduce(|best, next| if next.1 < best.1 { next } else { best }).expect("there are candidates").0
    }

    /// Levels around zero, for the numbers from `-half` to `half - 1`.
    pub(super) fn centred(values: &[f32], half: f32) -> Self {
        let extreme = extreme(values);
        let refined = |step: i8| {
            let guess = Self {
                scale: -extreme / (half + 0.25 * f32::from(step)),
                depth: 0.0,
                numbers: [-half, half - 1.0],
            };
            let round = guess.rounding();
            let [products, squares] =
                sums(values, |value| [round(value) * value, round(value) * round(value)]);
            if squares > 0.0 { Self { scale: products / squares, ..guess } } else { guess }
        };
        Self::best(values, (-12..=4).map(refined), |levels| levels)
    }

    /// Levels that start at or below zero, for the numbers from 0 to `top`.
    pub(super) fn rising(values: &[f32], top: f32) -> Self {
        let ([least, most], len, [total]) =
            (range(values), values.len() as f32, sums(values, |value| [value]));
        let depth = -least.min(0.0);
        let refined = |step: i8| {
            let guess =
                Self { scale: (most + depth) / (top + 0.125 * f32::from(step)), depth, numbers: [0.0, top] };
            let round = guess.rounding();
            let [numbers, products, squares] =
                sums(values, |value| [round(value), round(value) * value, round(value) * round(value)]);
            let spread = len * squares - numbers * numbers;
            let scale = (len * products - numbers * total) / spread;
            match (scale * numbers - total) / len {
                _ if spread == 0.0 => guess,
                depth @ 0.0.. => Self { scale, depth, ..guess },
                _ => Self { scale: products / squares, depth: 0.0, ..guess },
            }
        };
        Self::best(values, (-8..=8).map(refined), |levels| levels)
    }
}
