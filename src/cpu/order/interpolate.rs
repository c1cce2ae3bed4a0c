//! Linear interpolation between points that are in order.

use crate::storage::{Output, Slice};

/// A piecewise linear function through one or more points.
pub(crate) struct Polyline<'a> {
    pub(crate) xs: &'a [f64],
    pub(crate) ys: &'a [f64],
    /// The values before the first point and after the last.
    pub(crate) outside: [f64; 2],
}

impl Polyline<'_> {
    /// Appends the function of each `f64`.
    pub(crate) fn append(&self, inputs: &[Slice<'_>], output: &mut Output<'_>) {
        let (xs, ys, last) = (self.xs, &self.ys[..self.xs.len()], self.xs.len() - 1);
        let mut segment = 0;
        output.writer().map(inputs[0].get(), |&x: &f64| {
            // Values often come in order, so each tends to lie in the segment of the one before, or in the next.
            let holds = |segment: usize| segment < last && (xs[segment] <= x) & (x < xs[segment + 1]);
            if !holds(segment) {
                if !(xs[0] <= x && x < xs[last]) {
                    return self.beyond(x);
                }
                segment =
                    if holds(segment + 1) { segment + 1 } else { xs.partition_point(|&knot| knot <= x) - 1 };
            }
            let (share, low, high) =
                ((x - xs[segment]) / (xs[segment + 1] - xs[segment]), ys[segment], ys[segment + 1]);
            let y = low + share * (high - low);
            if y.is_finite() {
                y
            } else {
                between_extremes(low, high, if xs[segment] == f64::NEG_INFINITY { 1.0 } else { share })
            }
        });
    }

    fn beyond(&self, x: f64) -> f64 {
        match self.xs.len() - 1 {
            _ if x.is_nan() => x,
            last if x == self.xs[last] => self.ys[last],
            _ => self.outside[usize::from(x > self.xs[0])],
        }
    }
}

/// Interpolates between values, or places, whose difference is not finite.
#[cold]
fn between_extremes(low: f64, high: f64, share: f64) -> f64 {
    if share == 0.0 { low } else { low * (1.0 - share) + high * share }
}
