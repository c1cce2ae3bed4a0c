//! Resizing and sampling, and their gradients.

pub mod taps;

use self::taps::Taps;
use crate::error::Result;

/// Every op is linear in its first operand, which has any strides and is not empty. Nor is the result, which has that
/// operand's dtype and keeps channels innermost if they were.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResampleOp {
    /// `[x]`, of any real dtype, gives `[y]`. Integers are rounded, and held within their range.
    Resize(Resizing),
    /// `[y]`, of floats, gives `[x]`: the transpose of `Resize`, and so its gradient.
    ResizeBackward(Resizing),
    /// `[x, grid]` gives `[y]`. All are `f32` or all `f64`.
    Sample(Sampling),
    /// `[y, grid]` gives `[x]`, whose axes after the channels have these lengths: the transpose of `Sample`.
    SampleBackward(Sampling, [usize; 3]),
}

/// A change in the lengths of `axis` and of the axis after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resizing {
    pub method: Method,
    pub axis: usize,
    pub from: [usize; 2],
    pub to: [usize; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Resizing {
    /// The lengths of the two axes in the result.
    pub fn result(&self, direction: Direction) -> [usize; 2] {
        if direction == Direction::Forward { self.to } else { self.from }
    }

    /// The taps of the first axis or of the second.
    pub fn taps(&self, which: usize, direction: Direction) -> Result<Taps> {
        let taps = Taps::new(self.method, self.from[which], self.to[which])?;
        if direction == Direction::Forward { Ok(taps) } else { taps.transposed(self.from[which]) }
    }
}

/// How the elements along one axis are weighted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Method {
    pub filter: Filter,
    pub antialias: bool,
    pub align_corners: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    Nearest,
    /// Takes the element under each result's leading edge, not under its centre.
    LegacyNearest,
    Linear,
    Cubic,
    Area,
}

/// A reading of `x: [batch, channels, lengths..]` at the points of `grid: [batch, points.., axes]`, which gives
/// `y: [batch, channels, points..]`. There are two or three axes, and a point's first coordinate is along the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub interpolation: Interpolation,
    pub outside: Outside,
    pub align_corners: bool,
    /// How many times the result is differentiated by each coordinate. With these, the derivatives of every order are
    /// samplings too.
    pub derivatives: [u8; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    Nearest,
    Linear,
    Cubic,
}

impl Interpolation {
    /// The weight of each neighbour of a point, as a polynomial in the point's distance past the last element at or
    /// before it, lowest power first. The cubic is Keys's, with PyTorch's `a = -0.75`.
    pub fn polynomials(self) -> &'static [[f64; 4]] {
        const A: f64 = -0.75;
        match self {
            Self::Nearest => &[[1.0, 0.0, 0.0, 0.0]],
            Self::Linear => &[[1.0, -1.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]],
            Self::Cubic => &[
                [0.0, A, -2.0 * A, A],
                [1.0, 0.0, -(A + 3.0), A + 2.0],
                [0.0, -A, 2.0 * A + 3.0, -(A + 2.0)],
                [0.0, 0.0, A, -A],
            ],
        }
    }

    /// How many of the neighbours lie before that element.
    pub fn lead(self) -> usize {
        usize::from(self == Self::Cubic)
    }
}

/// What a point beyond the edge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outside {
    Zeros,
    Border,
    Reflection,
}
