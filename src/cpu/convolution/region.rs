//! Cutting the positions of a batch of images into boxes that fit the cache.

use std::ops::Range;

use crate::cpu::linalg::gemm::part_len;

/// Some images, and some positions along their depth, height and width.
pub(super) type Region = [Range<usize>; 4];

pub(super) fn lens(region: &Region) -> [usize; 4] {
    [region[0].len(), region[1].len(), region[2].len(), region[3].len()]
}

/// The lengths of nearly equal regions of about `positions` or fewer. An axis is cut only if those before it are as short as
/// they may be, which for the height and the width is `unit`.
pub(super) fn cut(whole: [usize; 4], positions: usize, unit: usize) -> [usize; 4] {
    let units = [1, 1, unit, unit];
    let mut lens = [0, 1, 2, 3].map(|axis| units[axis].min(whole[axis]));
    for axis in (0..4).rev() {
        let others = lens.iter().product::<usize>() / lens[axis];
        let most = (positions / others / units[axis]).max(1) * units[axis];
        lens[axis] = part_len(whole[axis], most, units[axis]).min(whole[axis]);
        if lens[axis] < whole[axis] {
            break;
        }
    }
    lens
}

/// The parts of a region, in row-major order.
#[derive(Clone)]
pub(super) struct Regions {
    pub(super) whole: Region,
    /// The most that a part has of each axis.
    pub(super) lens: [usize; 4],
}

impl Regions {
    pub(super) fn len(&self) -> usize {
        (0..4).map(|axis| self.whole[axis].len().div_ceil(self.lens[axis])).product()
    }

    pub(super) fn get(&self, mut index: usize) -> Region {
        let mut part = self.whole.clone();
        for (range, &len) in part.iter_mut().zip(&self.lens).rev() {
            let count = range.len().div_ceil(len);
            range.start += index % count * len;
            range.end = range.end.min(range.start + len);
            index /= count;
        }
        part
    }
}

/// The fewest regions that cover some row-major `positions` of `images`, whose planes have these lengths.
pub(super) fn boxes(
    images: Range<usize>,
    mut positions: Range<usize>,
    [height, width]: [usize; 2],
) -> impl Iterator<Item = Region> {
    std::iter::from_fn(move || {
        let (start, left, plane) = (positions.start, positions.len(), height * width);
        let [d, h, w] = [start / plane, start % plane / width, start % width];
        let [d, h, w] = if [h, w] == [0, 0] && left >= plane {
            [d..d + left / plane, 0..height, 0..width]
        } else if w == 0 && left >= width {
            [d..d + 1, h..height.min(h + left / width), 0..width]
        } else {
            [d..d + 1, h..h + 1, w..width.min(w + left)]
        };
        positions.start += d.len() * h.len() * w.len();
        (left > 0).then(|| [images.clone(), d, h, w])
    })
}
