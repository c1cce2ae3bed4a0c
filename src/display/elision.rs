//! Chooses the positions of each axis that are printed.

use smallvec::SmallVec;

/// TensorFlow.js shows only [`EDGES`] of an axis that is longer than this.
const LONGEST_WHOLE: usize = 20;
const EDGES: Ends = Ends { head: 3, tail: 3 };

/// `Debug` and the HTML table never show more elements than this.
const LIMIT: usize = 1000;

/// Where shortening the long axes is not enough, the others are shortened too, down to this many elements.
const SUMMARY: usize = 400;

/// How many positions of an axis are shown at its start and at its end.
#[derive(Clone, Copy)]
struct Ends {
    head: usize,
    tail: usize,
}

/// Each axis's length, and the positions of it that are shown.
pub(super) struct Elision(SmallVec<[(usize, Ends); 6]>);

impl Elision {
    /// Shows every element.
    pub(super) fn none(dims: &[usize]) -> Self {
        Self(dims.iter().map(|&len| (len, Ends { head: len, tail: 0 })).collect())
    }

    /// Leaves out the middle of each long axis, as TensorFlow.js does.
    pub(super) fn long_axes(dims: &[usize]) -> Self {
        let mut elision = Self::none(dims);
        elision.0.iter_mut().filter(|(len, _)| *len > LONGEST_WHOLE).for_each(|(_, ends)| *ends = EDGES);
        elision
    }

    /// Shows a small tensor whole, and a bounded part of any other.
    pub(super) fn past_limit(dims: &[usize]) -> Self {
        let whole = Self::none(dims);
        if whole.cells() <= LIMIT { whole } else { Self::long_axes(dims).bounded() }
    }

    /// If too much is still shown, shortens the axes in rounds, the outer ones first.
    pub(super) fn bounded(mut self) -> Self {
        if self.cells() <= LIMIT {
            return self;
        }
        for (head, tail) in [(3, 3), (2, 2), (1, 1), (1, 0)] {
            for axis in 0..self.0.len() {
                if self.cells() > SUMMARY && self.count(axis) > head + tail {
                    self.0[axis].1 = Ends { head, tail };
                }
            }
        }
        self
    }

    /// The positions along `axis` that are shown, with `None` for the gap.
    pub(super) fn shown(&self, axis: usize) -> impl Iterator<Item = Option<usize>> + use<> {
        let (len, Ends { head, tail }) = self.0[axis];
        (0..head).map(Some).chain((head + tail < len).then_some(None)).chain((len - tail..len).map(Some))
    }

    fn count(&self, axis: usize) -> usize {
        let (_, Ends { head, tail }) = self.0[axis];
        head + tail
    }

    /// The number of elements shown, or of empty rows, of which an empty tensor can have any number.
    fn cells(&self) -> usize {
        let counts = (0..self.0.len()).map(|axis| self.count(axis));
        counts.take_while(|&count| count != 0).fold(1, usize::saturating_mul)
    }
}
