//! The region that the entries of `s![..]` give in a tensor, at run time.

use smallvec::SmallVec;

use super::Cut;
use crate::error::{Error, Result, ensure};
use crate::storage::{AxisSet, Dims, FIXED_RANK, FixedLayout, Layout, Span};

/// Where `...` and each `None` stand among the cuts.
#[derive(Clone, Copy)]
pub struct Placement {
    /// This many cuts are of the first axes, and the others are of the last.
    pub leading: usize,
    /// For each `None` in turn, the place among the source's axes at which `unsqueeze` would insert it.
    pub new_axes: &'static [isize],
}

impl Placement {
    /// The axis of the cut at `position`, out of `count` cuts, in a shape of `rank`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn axis_of(self, position: usize, count: usize, rank: usize) -> usize {
        if position < self.leading { position } else { position + rank - count }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn result_rank(self, rank: usize, dropped: AxisSet) -> usize {
        rank - dropped.bits().count_ones() as usize + self.new_axes.len()
    }

    /// The new axes, by their positions in the result.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn added(self, rank: usize, dropped: AxisSet) -> AxisSet {
        let mut added = AxisSet::EMPTY;
        for (earlier, &place) in self.new_axes.iter().enumerate() {
            let place = if place < 0 { rank + 1 - place.unsigned_abs() } else { place.unsigned_abs() };
            let dropped_before = (dropped.bits() & AxisSet::all(place).bits()).count_ones() as usize;
            added = added.with(place - dropped_before + earlier);
        }
        added
    }
}

pub enum Plan {
    Unchecked(SmallVec<[Cut; 4]>, Placement),
    /// The cuts fit a small static shape. If they are literals, nothing is left of the check at run time.
    Checked(FixedRegion),
}

impl Plan {
    pub(super) fn unchecked(cuts: &[Cut], placement: Placement) -> Self {
        Self::Unchecked(SmallVec::from_slice(cuts), placement)
    }

    /// Cuts that do not fit stay unchecked, and so give the same error as for any shape. There is at most one for each axis.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn checked(cuts: &[Cut], placement: Placement, dims: &[usize]) -> Self {
        let (mut spans, mut dropped) = ([Span::new(0, 0); FIXED_RANK], AxisSet::EMPTY);
        for (axis, &len) in dims.iter().enumerate() {
            spans[axis] = Span::new(0, len);
        }
        for (position, cut) in cuts.iter().enumerate() {
            let axis = placement.axis_of(position, cuts.len(), dims.len());
            let Ok(span) = cut.span(dims[axis]) else { return Self::unchecked(cuts, placement) };
            spans[axis] = span;
            if let Cut::Index(_) = cut {
                dropped = dropped.with(axis);
            }
        }
        if placement.result_rank(dims.len(), dropped) > FIXED_RANK {
            return Self::unchecked(cuts, placement);
        }
        Self::Checked(FixedRegion { spans, dropped, added: placement.added(dims.len(), dropped) })
    }

    /// The region of the shape that the plan was made for, whose lengths are `dims`.
    pub(crate) fn region(&self, dims: &[usize]) -> Result<Region> {
        match *self {
            Self::Unchecked(ref cuts, placement) => Region::new(cuts, placement, dims),
            Self::Checked(FixedRegion { ref spans, dropped, added }) => {
                Ok(Region { spans: SmallVec::from_slice(&spans[..dims.len()]), dropped, added })
            }
        }
    }

    /// As [`Self::region`], for a small static shape. New axes must not have made the region's shape `DynShape`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fixed_region(self, dims: &[usize]) -> Result<FixedRegion> {
        #[cold]
        fn fault(cuts: SmallVec<[Cut; 4]>, placement: Placement, dims: &[usize]) -> Error {
            Region::new(&cuts, placement, dims).err().expect("cuts that fit have been checked")
        }
        match self {
            Self::Checked(region) => Ok(region),
            Self::Unchecked(cuts, placement) => Err(fault(cuts, placement, dims)),
        }
    }
}

/// A checked region of a tensor.
pub struct Region {
    /// One for each axis of the tensor.
    pub spans: SmallVec<[Span; 6]>,
    /// The axes of the tensor that an index drops.
    dropped: AxisSet,
    /// The axes of the region that are new.
    added: AxisSet,
}

impl Region {
    fn new(cuts: &[Cut], placement: Placement, dims: &[usize]) -> Result<Self> {
        let (count, rank) = (cuts.len(), dims.len());
        ensure!(
            count <= rank || placement.leading < count,
            Shape,
            "shape {dims:?} has no axis {rank} to slice"
        );
        ensure!(
            count <= rank,
            Shape,
            "these entries need a rank of at least {count}, but the shape is {dims:?}"
        );
        let mut spans: SmallVec<_> = dims.iter().map(|&len| Span::new(0, len)).collect();
        let mut dropped = AxisSet::EMPTY;
        for (position, cut) in cuts.iter().enumerate() {
            let axis = placement.axis_of(position, count, rank);
            spans[axis] = cut.resolve(axis, dims)?;
            if let Cut::Index(_) = cut {
                dropped = dropped.with(axis);
            }
        }
        Layout::check_rank(placement.result_rank(rank, dropped))?;
        Ok(Self { spans, dropped, added: placement.added(rank, dropped) })
    }

    /// Whether the region has the tensor's own axes, with none dropped or added.
    pub fn keeps_axes(&self) -> bool {
        self.dropped == AxisSet::EMPTY && self.added == AxisSet::EMPTY
    }

    /// The region's shape.
    pub fn dims(&self) -> Dims {
        let kept = self.spans.iter().enumerate().filter(|&(axis, _)| !self.dropped.contains(axis));
        let mut dims: Dims = kept.map(|(_, span)| span.len).collect();
        self.added.iter().for_each(|axis| dims.insert(axis, 1));
        dims
    }
}

/// A [`Region`] of a small static shape. The spans past its rank mean nothing.
#[derive(Clone, Copy)]
pub struct FixedRegion {
    spans: [Span; FIXED_RANK],
    dropped: AxisSet,
    added: AxisSet,
}

impl FixedRegion {
    /// The region's layout within the layout `whole`, which has `rank` axes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn layout_in(&self, whole: &FixedLayout, rank: usize) -> FixedLayout {
        let (mut layout, mut added) = (whole.slice(&self.spans[..rank], self.dropped), self.added.bits());
        while added != 0 {
            layout = layout.unsqueeze(added.trailing_zeros() as usize);
            added &= added - 1;
        }
        layout
    }

    /// The lengths of the region's axes, and their number, in a shape of `rank`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn dims(&self, rank: usize) -> ([usize; FIXED_RANK], usize) {
        let (mut dims, mut next) = ([1; FIXED_RANK], 0);
        for axis in 0..rank {
            if !self.dropped.contains(axis) {
                next += (self.added.bits() >> next).trailing_ones() as usize;
                dims[next] = self.spans[axis].len;
                next += 1;
            }
        }
        (dims, next + (self.added.bits() >> next).trailing_ones() as usize)
    }
}
