//! Settings that are chosen at run time, for any number of axes.

use fastrand::Rng;
use tenshape::prelude::*;
use tenshape::{Activation, window};

use crate::common::layouts::Dynamic;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub size: Vec<usize>,
    pub stride: Vec<usize>,
    pub dilation: Vec<usize>,
    pub pad: Vec<(usize, usize)>,
    pub output_pad: Vec<usize>,
    pub groups: usize,
    pub same: bool,
    pub ceil: bool,
    pub exclude_pad: bool,
}

/// Calls the method for the settings' number of axes. The settings in brackets have a value for each axis.
macro_rules! call {
    ($s:ident, $x:ident.[$one:ident $two:ident $three:ident] $arguments:tt, $listed:tt $padded:tt $($single:ident)*) => {
        match $s.size.len() {
            1 => call!(@ $s, $x.$one $arguments, [0], $listed $padded $($single)*),
            2 => call!(@ $s, $x.$two $arguments, [0 1], $listed $padded $($single)*),
            _ => call!(@ $s, $x.$three $arguments, [0 1 2], $listed $padded $($single)*),
        }
    };
    (@ $s:ident, $x:ident.$method:ident($($argument:expr),*), $axes:tt, [$($listed:ident)*] [$($padded:ident)?] $($single:ident)*) => {
        if $s.same {
            $x.$method($($argument,)* call!(@window $s, $axes, [$($listed)*] [pad = same, $($single = $s.$single,)*]))
        } else {
            $x.$method($($argument,)* call!(@padded $s, $axes, [$($listed)* $($padded)?] [$($single = $s.$single,)*]))
        }
    };
    (@padded $s:ident, [$($axis:tt)+], $listed:tt [$($done:tt)*]) => {
        call!(@window $s, [$($axis)+], $listed [pad = [$(($s.pad[$axis].0, $s.pad[$axis].1)),+], $($done)*])
    };
    (@window $s:ident, [$($axis:tt)+], [$next:ident $($listed:ident)*] [$($done:tt)*]) => {
        call!(@window $s, [$($axis)+], [$($listed)*] [$next = [$($s.$next[$axis]),+], $($done)*])
    };
    (@window $s:ident, $axes:tt, [] [$($done:tt)*]) => { window![$($done)*] };
}

impl Settings {
    /// Settings without `same`, whose windows fit the lengths.
    pub fn draw(rng: &mut Rng, lengths: &[usize], largest: usize) -> Self {
        let mut settings = Self { groups: 1, ceil: rng.bool(), exclude_pad: rng.bool(), ..Self::default() };
        for &len in lengths {
            let (dilation, reach) = ([1, 1, 1, 2, 3][rng.usize(..5)], [0, 1, 2, largest][rng.usize(..4)]);
            let pad = (rng.usize(..=reach), rng.usize(..=reach));
            let fitting = (len + pad.0 + pad.1 - 1) / dilation + 1;
            let longest = if rng.bool() { 3 } else { largest };
            settings.size.push(rng.usize(1..=longest).min(fitting));
            settings.stride.push([1, 1, 2, 2, 3, rng.usize(1..=largest)][rng.usize(..6)]);
            settings.dilation.push(dilation);
            settings.pad.push(pad);
            settings.output_pad.push(0);
        }
        settings
    }

    pub fn conv<T: Float, B: Backend>(
        &self,
        x: &Dynamic<T, B>,
        [w, bias]: [&Dynamic<T, B>; 2],
        activation: Activation,
    ) -> Dynamic<T, B> {
        call!(self, x.[conv1d_with conv2d_with conv3d_with](w, bias, activation), [stride dilation] [] groups)
    }

    pub fn conv_transpose<T: Float, B: Backend>(
        &self,
        x: &Dynamic<T, B>,
        [w, bias]: [&Dynamic<T, B>; 2],
        activation: Activation,
    ) -> Dynamic<T, B> {
        call!(
            self,
            x.[conv_transpose1d_with conv_transpose2d_with conv_transpose3d_with](w, bias, activation),
            [stride dilation] [output_pad] groups
        )
    }

    pub fn max_pool<T: Real, B: Backend>(&self, x: &Dynamic<T, B>) -> Dynamic<T, B> {
        call!(self, x.[max_pool1d max_pool2d max_pool3d](), [size stride dilation] [] ceil)
    }

    pub fn avg_pool<T: Float, B: Backend>(&self, x: &Dynamic<T, B>) -> Dynamic<T, B> {
        call!(self, x.[avg_pool1d avg_pool2d avg_pool3d](), [size stride dilation] [] ceil exclude_pad)
    }
}

/// The same elements, with the axis `channels` innermost in memory.
pub fn channels_last<T: Element, B: Backend>(x: &Dynamic<T, B>, channels: usize) -> Dynamic<T, B> {
    let last = x.rank() - 1;
    let there: Vec<_> = (0..=last).filter(|&axis| axis != channels).chain([channels]).collect();
    let back: Vec<_> = (0..channels).chain([last]).chain(channels..last).collect();
    let moved = x.to_cpu().permute(there);
    Tensor::from_vec(moved.dims(), moved.to_vec()).unwrap().to(x.backend()).permute(back)
}
