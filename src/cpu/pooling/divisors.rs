//! Turns the sums of windows into means.

use std::ops::Range;

use super::slide::Slide;
use crate::backend::pooling::Counted;
use crate::backend::window::WindowAxes;
use crate::cpu::machine::isa::vectorized;
use crate::math::Lane;

pub(super) struct Divisors {
    /// The passage along each axis, over the input together with the padding that counts.
    slides: [Slide; 3],
    /// Along the last axis, the windows all of whose taps count.
    full: Range<usize>,
    /// The divisor, if every window has the same one.
    common: Option<f64>,
    inner: usize,
}

impl Divisors {
    pub fn new(axes: &WindowAxes, counted: &Counted, inner: usize) -> Self {
        let slides: [Slide; 3] = std::array::from_fn(|axis| {
            let (slide, (before, after)) = (Slide::of(axes[axis]), counted[axis]);
            Slide { input: before + slide.input + after, start: slide.start + before as isize, ..slide }
        });
        let is_common = slides.iter().all(|slide| slide.interior().len() == slide.output);
        let common = is_common.then(|| slides.iter().map(|slide| slide.size as f64).product());
        Self { slides, full: slides[2].interior(), common, inner }
    }

    /// Divides the values of whole windows, the first of which is element number `first` of all the planes.
    pub fn divide<T: Lane>(&self, first: usize, mut values: &mut [T]) {
        let [depth, height, width] = &self.slides;
        let (row, mut window) = (first / self.inner / width.output, first / self.inner % width.output);
        let (mut z, mut y) = (row / height.output % depth.output, row % height.output);
        vectorized::<256, _>(
            #[inline(always)]
            || {
                while !values.is_empty() {
                    // The next windows that share a divisor.
                    let end = if self.full.contains(&window) { self.full.end } else { window + 1 };
                    let (divisor, len) = match self.common {
                        Some(divisor) => (divisor, values.len()),
                        None => {
                            let taps = depth.taps(z).1 as f64
                                * height.taps(y).1 as f64
                                * width.taps(window).1 as f64;
                            (taps.max(1.0), values.len().min((end - window) * self.inner))
                        }
                    };
                    let ((run, rest), divisor) =
                        (std::mem::take(&mut values).split_at_mut(len), T::narrow(divisor));
                    run.iter_mut().for_each(|value| *value /= divisor);
                    (values, window) = (rest, end);
                    if window == width.output {
                        (window, y) = (0, y + 1);
                    }
                    if y == height.output {
                        (y, z) = (0, if z + 1 == depth.output { 0 } else { z + 1 });
                    }
                }
            },
        );
    }
}
