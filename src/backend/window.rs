//! How a sliding window passes over an input, for convolution and pooling.

/// A window's passage along one axis. Output `o` meets tap `k` at input position `o * stride + k * dilation - pad`.
///
/// A position outside `0..input` is padding. The size, the stride and the dilation are at least 1, and
/// `output * stride + size * dilation + pad` fits an `isize`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WindowAxis {
    pub input: usize,
    pub output: usize,
    /// The number of taps.
    pub size: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding before the input. That after it follows from `output`.
    pub pad: usize,
}

impl WindowAxis {
    /// Stands for an axis that the user's tensor lacks.
    pub const UNIT: Self = Self { input: 1, output: 1, size: 1, stride: 1, dilation: 1, pad: 0 };
}

/// The depth, the height and the width. A window of fewer axes has [`WindowAxis::UNIT`] for the leading ones.
pub type WindowAxes = [WindowAxis; 3];
