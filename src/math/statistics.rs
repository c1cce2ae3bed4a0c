//! The steps of a statistic that are taken once for each result, in `f64`.

/// A power of two, by which scaling is exact. It brings the square of the greatest `f64` within range, and its
/// reciprocal that of the least.
pub(crate) const SHRINK: f64 = power_of_two(-600);

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The sum of the squares of some distances, each of which is measured in `unit`, a power of two.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    squares: f64,
    unit: f64,
}

impl Spread {
    /// Takes the totals of `count` distances from any centre, each times `scale`, and of their squares. Moves the
    /// centre to the mean. With an infinite count, the centre stays.
    #[inline]
    pub(crate) fn new(sum: f64, squares: f64, count: f64, scale: f64) -> Self {
        let squares = if count.is_finite() { squares - sum * (sum / count) } else { squares };
        Self { squares: if squares < 0.0 { 0.0 } else { squares }, unit: scale.recip() }
    }

    #[inline]
    pub(crate) fn variance(self, count: usize, ddof: usize) -> f64 {
        self.squares / count.saturating_sub(ddof) as f64 * self.unit * self.unit
    }

    #[inline]
    pub(crate) fn deviation(self, count: usize, ddof: usize) -> f64 {
        (self.squares / count.saturating_sub(ddof) as f64).sqrt() * self.unit
    }

    #[inline]
    pub(crate) fn norm(self) -> f64 {
        self.squares.sqrt() * self.unit
    }
}

/// The scale with which to find a spread again, because its squares may have left the range of `f64`; or else 1.
#[inline]
pub(crate) fn rescaling(spread: Spread, centre: f64) -> f64 {
    if !spread.squares.is_finite() {
        SHRINK
    // The least distance from a greater centre has a square that is in range.
    } else if spread.squares < power_of_two(-900) && centre.abs() < power_of_two(-390) {
        SHRINK.recip()
    } else {
        1.0
    }
}

/// The value at the fraction `share` of the way from `low` to `high`. It never lies outside them.
#[inline]
pub(crate) fn interpolate(low: f64, high: f64, share: f64) -> f64 {
    match high - low {
        _ if share == 0.0 => low,
        gap if !gap.is_finite() => low * (1.0 - share) + high * share,
        gap if share < 0.5 => low + gap * share,
        gap => high - gap * (1.0 - share),
    }
}
