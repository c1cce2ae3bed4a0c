//! The implicit QR iterations on a real tridiagonal or bidiagonal matrix (Golub and Van Loan, chapter 8).

use std::ops::Range;

/// `[cos, sin]`. It replaces two neighbouring vectors by `cos * x + sin * y` and `cos * y - sin * x`.
pub(super) type Rotation = [f64; 2];

/// Is shown the rotations of each sweep, on the left and on the right, with the first vector that they turn.
pub(super) type Observer<'a> = dyn FnMut(usize, [&[Rotation]; 2]) + 'a;

/// Each value takes about two sweeps.
const MOST_SWEEPS_PER_VALUE: usize = 40;

/// Below this, a product with a negligible sine would underflow. The largest element of the matrix is near 1.
const LEAST: f64 = 1e-290;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Symmetric.
    Tridiagonal,
    /// Upper.
    Bidiagonal,
}

pub(super) struct Band {
    pub(super) kind: Kind,
    pub(super) diagonal: Vec<f64>,
    /// The elements beside the diagonal, which start out as not negative.
    pub(super) off: Vec<f64>,
}

impl Band {
    /// Leaves the eigenvalues, or the singular values with either sign, on the diagonal. Returns whether it converged.
    pub(super) fn diagonalize(&mut self, epsilon: f64, observe: &mut Observer<'_>) -> bool {
        let (mut end, mut tolerance) = (self.diagonal.len(), epsilon / 2.0);
        let [mut left, mut right] = [(); 2].map(|()| vec![[0.0; 2]; end]);
        for _ in 0..=MOST_SWEEPS_PER_VALUE * end {
            let Some((block, negligible)) = self.last_block(end, tolerance) else { return true };
            let (d, e) = (&mut self.diagonal[block.clone()], &mut self.off[block.start..block.end - 1]);
            let (left, right) = (&mut left[..e.len()], &mut right[..e.len()]);
            match self.kind {
                Kind::Tridiagonal => tridiagonal_sweep(d, e, left),
                Kind::Bidiagonal if d.iter().any(|x| x.abs() <= negligible) => {
                    unshifted_sweep(d, e, left, right)
                }
                Kind::Bidiagonal => bidiagonal_sweep(d, e, left, right),
            }
            observe(block.start, [left, right]);
            // Between nearly equal values, the shift's own rounding leaves a few epsilons that no sweep removes.
            tolerance = (epsilon / 2.0 + if block.end == end { tolerance } else { 0.0 }).min(16.0 * epsilon);
            end = block.end;
        }
        false
    }

    /// Zeroes what is negligible beside the diagonal before `end`. Returns the last block that has no such zero, and the
    /// size that is negligible in it.
    fn last_block(&mut self, mut end: usize, tolerance: f64) -> Option<(Range<usize>, f64)> {
        loop {
            end = self.off[..end - 1].iter().rposition(|&x| x != 0.0)? + 2;
            let (mut start, mut largest, mut least) = (end - 1, self.diagonal[end - 1].abs(), f64::INFINITY);
            while start > 0 && self.off[start - 1] != 0.0 {
                start -= 1;
                let (size, off) = (self.diagonal[start].abs() + self.off[start].abs(), self.off[start].abs());
                largest = if size > largest { size } else { largest };
                least = if off < least { off } else { least };
            }
            let negligible = LEAST.max(tolerance * largest);
            if least > negligible {
                return Some((start..end, negligible));
            }
            self.off[start..end - 1].iter_mut().filter(|x| x.abs() <= negligible).for_each(|x| *x = 0.0);
        }
    }
}

/// The rotation that turns `[x, y]` into `[length, 0]`, and that length.
#[inline(always)]
pub(super) fn givens(x: f64, y: f64) -> (Rotation, f64) {
    #[cold]
    fn of_tiny(x: f64, y: f64) -> (Rotation, f64) {
        let scale = x.abs().max(y.abs());
        if scale == 0.0 {
            return ([1.0, 0.0], 0.0);
        }
        let length = (x / scale).hypot(y / scale);
        ([x / scale / length, y / scale / length], length * scale)
    }

    let squares = x * x + y * y;
    if squares < LEAST {
        return of_tiny(x, y);
    }
    // The division need not wait for the root.
    let (length, inverse) = (squares.sqrt(), 1.0 / squares);
    ([x * inverse * length, y * inverse * length], length)
}

/// With Wilkinson's shift: the eigenvalue of the last two rows that is nearer to the last element.
fn tridiagonal_sweep(d: &mut [f64], e: &mut [f64], rotations: &mut [Rotation]) {
    let last = e.len();
    let (half_gap, corner) = ((d[last - 1] - d[last]) / 2.0, e[last - 1]);
    let shift = d[last] - corner * (corner / (half_gap + givens(half_gap, corner).1.copysign(half_gap)));
    let (mut x, mut bulge, mut top, mut off) = (d[0] - shift, e[0], d[0], e[0]);
    for k in 0..last {
        let ([cos, sin], length) = givens(x, bulge);
        if k > 0 {
            e[k - 1] = length;
        }
        let mix = (d[k + 1] - top) * sin + (off + off) * cos;
        (d[k], top, x) = (top + sin * mix, d[k + 1] - sin * mix, cos * mix - off);
        let next = e.get(k + 1).copied().unwrap_or(0.0);
        (bulge, off, rotations[k]) = (sin * next, cos * next, [cos, sin]);
    }
    (d[last], e[last - 1]) = (top, x);
}

/// With the smaller singular value of the last two rows as the shift. No element of `d` is negligible.
fn bidiagonal_sweep(d: &mut [f64], e: &mut [f64], left: &mut [Rotation], right: &mut [Rotation]) {
    let last = e.len();
    let (a, b, corner) = (d[last - 1].abs(), d[last].abs(), e[last - 1]);
    let shift = a * (2.0 * b / (givens(a + b, corner).1 + givens(a - b, corner).1));
    let mut x = (d[0].abs() - shift) * (d[0].signum() + shift / d[0]);
    let (mut bulge, mut top, mut off) = (e[0], d[0], e[0]);
    for k in 0..last {
        let ([cos, sin], length) = givens(x, bulge);
        if k > 0 {
            e[k - 1] = length;
        }
        let (beside, below) = (cos * off - sin * top, cos * d[k + 1]);
        right[k] = [cos, sin];
        (left[k], d[k]) = givens(cos * top + sin * off, sin * d[k + 1]);
        let ([cos, sin], next) = (left[k], e.get(k + 1).copied().unwrap_or(0.0));
        (x, top) = (cos * beside + sin * below, cos * below - sin * beside);
        (bulge, off) = (sin * next, cos * next);
    }
    (d[last], e[last - 1]) = (top, x);
}

/// Demmel and Kahan's sweep (1990), which subtracts nothing, and so carries a negligible element of `d` to the end.
fn unshifted_sweep(d: &mut [f64], e: &mut [f64], left: &mut [Rotation], right: &mut [Rotation]) {
    let (last, mut cos, mut previous) = (e.len(), 1.0, [1.0, 0.0]);
    for k in 0..last {
        let length;
        (right[k], length) = givens(d[k] * cos, e[k]);
        if k > 0 {
            e[k - 1] = previous[1] * length;
        }
        (left[k], d[k]) = givens(previous[0] * length, d[k + 1] * right[k][1]);
        (cos, previous) = (right[k][0], left[k]);
    }
    let end = d[last] * cos;
    (d[last], e[last - 1]) = (end * previous[0], end * previous[1]);
}
