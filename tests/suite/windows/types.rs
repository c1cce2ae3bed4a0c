//! The shape types that `window![..]` gives. Each annotation is an assertion, and a static result is checked against the
//! run-time lengths.

use tenshape::bounds::{ConvTransposeWindow, ConvWindow};
use tenshape::prelude::*;
use tenshape::{Activation, One, Result, window};

axes!(Batch, Channels, Time);

macro_rules! ones {
    ($($axes:tt)*) => { Tensor::<f32, _>::ones(shape![$($axes)*]) };
}

/// Asserts the type and the lengths of a result.
macro_rules! gives {
    ($result:expr, [$($axes:tt)*], $dims:expr) => {{
        let result: Tensor<f32, shape![$($axes)*]> = $result;
        assert_eq!(result.dims(), $dims);
    }};
}

#[test]
fn literal_settings_give_static_lengths() {
    let (x, w) = (ones![Batch = 0, 3, 224, 224], ones![64, 3, 7, 7]);
    gives!(x.conv2d(&w, window![stride = 2, pad = 3]), [Batch, 64, 112, 112], [0, 64, 112, 112]);
    let (x, w) = (ones![3, 11, 7], ones![4, 3, 3, 2]);
    gives!(x.conv2d(&w, window![]), [4, 9, 6], [4, 9, 6]);
    gives!(x.conv2d(&w, window![stride = [3, 1], pad = [(1, 2), 0],]), [4, 4, 6], [4, 4, 6]);
    gives!(x.conv2d(&w, window![dilation = [5, 6]]), [4, 1, 1], [4, 1, 1]);
    gives!(x.conv2d(&w, window![stride = 2, pad = same]), [4, 6, 4], [4, 6, 4]);
    gives!(x.conv1d(&ones![2, 11, 4], window![stride = 3]), [3, 2, 2], [3, 2, 2]);
    gives!(
        ones![1, 4, 5, 6].conv3d(&ones![2, 1, 1, 2, 3], window![pad = [1, 0, 2]]),
        [2, 6, 4, 8],
        [2, 6, 4, 8]
    );
}

#[test]
fn transposed_convolutions_undo_the_lengths() {
    let (x, w) = (ones![1, 4, 5, 3], ones![4, 3, 3, 4]);
    gives!(x.conv_transpose2d(&w, window![]), [1, 3, 7, 6], [1, 3, 7, 6]);
    gives!(
        x.conv_transpose2d(&w, window![stride = 2, pad = 1, output_pad = [1, 0]]),
        [1, 3, 10, 6],
        [1, 3, 10, 6]
    );
    gives!(
        x.conv_transpose2d(&w, window![stride = [5, 2], pad = same, groups = 2]),
        [1, 6, 25, 6],
        [1, 6, 25, 6]
    );
    let y = x.conv_transpose2d_with(&w, &ones![12], Activation::Relu, window![groups = 4, dilation = 2]);
    gives!(y, [1, 12, 9, 9], [1, 12, 9, 9]);
}

#[test]
fn a_pools_stride_is_its_size() {
    let (x, flag) = (ones![Batch = 1, Channels = 2, 7, 6], true);
    gives!(x.max_pool2d(window![size = [2, 3]]), [Batch, Channels, 3, 2], [1, 2, 3, 2]);
    gives!(
        x.avg_pool2d(window![size = 3, stride = 2, pad = 1, exclude_pad]),
        [Batch, Channels, 4, 3],
        [1, 2, 4, 3]
    );
    gives!(x.avg_pool2d(window![size = 4, pad = same]), [Batch, Channels, 2, 2], [1, 2, 2, 2]);
    gives!(x.max_pool3d(window![size = 2, dilation = [1, 3, 2]]), [Batch, Dyn, 2, 2], [1, 1, 2, 2]);
    gives!(x.max_pool2d(window![size = 2, ceil = flag]), [Batch, Channels, Dyn, Dyn], [1, 2, 4, 3]);
}

#[test]
fn ceil_adds_a_window_unless_it_would_start_in_the_padding() {
    gives!(ones![1, 7, 6].max_pool2d(window![size = 2, ceil]), [1, 4, 3], [1, 4, 3]);
    gives!(ones![1, 5, 6].max_pool2d(window![size = 2, pad = 1, ceil]), [1, 3, 4], [1, 3, 4]);
    gives!(ones![1, 2].avg_pool1d(window![size = 3, stride = 2, ceil]), [1, 1], [1, 1]);
    gives!(ones![1, 2].avg_pool1d(window![size = 2, pad = [(0, 5)], ceil]), [1, 3], [1, 3]);
}

#[test]
fn the_longest_lengths_of_the_table_are_computed_and_others_are_dyn() {
    let w = ones![1, 1, 4];
    gives!(ones![0, 1, 1048576].conv1d(&w, window![stride = 2, pad = 1]), [0, 1, 524288], [0, 1, 524288]);
    gives!(ones![0, 1, 4096].conv1d(&w, window![]), [0, 1, Dyn], [0, 1, 4093]);
    gives!(ones![0, 1, 3001].conv1d(&w, window![stride = 4]), [0, 1, Dyn], [0, 1, 750]);
    gives!(ones![0, 1, 3001].conv1d(&w, window![pad = same]), [0, 1, 3001], [0, 1, 3001]);
}

#[test]
fn a_run_time_number_makes_only_what_depends_on_it_dyn() {
    const TWO: usize = 2;
    let (x, w, two) = (ones![4, 8, 8], ones![6, 2, 3, 3], 2);
    gives!(x.conv2d(&w, window![groups = two, stride = [two, { TWO }]]), [6, Dyn, 3], [6, 3, 3]);
    gives!(x.conv2d(&w, window![groups = { TWO }, pad = [0, (0, two)]]), [6, 6, Dyn], [6, 6, 8]);
    gives!(x.conv2d(&w, window![groups = 2, dilation = two, pad = same, stride = 2]), [6, 4, 4], [6, 4, 4]);
    gives!(x.conv_transpose2d(&ones![4, 3, 1, 1], window![groups = two]), [Dyn, 8, 8], [6, 8, 8]);
}

#[test]
fn names_pass_through() {
    let (x, w) = (ones![Batch = 2, 3, Time = 9], ones![Channels = 5, 3, 3]);
    gives!(x.conv1d(&w, window![pad = same]), [Batch, Channels, Time], [2, 5, 9]);
    gives!(x.conv1d(&w, window![pad = same, stride = { 1 }]), [Batch, Channels, Time], [2, 5, 9]);
    gives!(x.conv1d(&w, window![pad = 1]), [Batch, Channels, Dyn], [2, 5, 9]);
    gives!(x.conv1d(&w, window![pad = same, stride = 2]), [Batch, Channels, Dyn], [2, 5, 5]);

    let w = ones![3, Channels = 5, 1];
    gives!(x.conv_transpose1d(&w, window![groups = { 1 }]), [Batch, Channels, Dyn], [2, 5, 9]);
    gives!(x.conv_transpose1d(&w, window![groups = { 3 }]), [Batch, Dyn, Dyn], [2, 15, 9]);
}

#[test]
fn either_operand_may_have_a_dynamic_rank() {
    let (x, w) = (ones![2, 3, 9], ones![5, 3, 3]);
    gives!(x.conv1d(&w.clone().into_dyn(), window![]), [2, Dyn, Dyn], [2, 5, 7]);
    let y: Tensor<f32, DynShape> =
        x.into_dyn().conv1d_with(&w, &ones![5], Activation::Tanh, window![stride = [2]]);
    assert_eq!(y.dims(), [2, 5, 4]);
}

#[test]
fn generic_code_needs_no_clause() {
    fn block<N: Dim, In: Dim, Out: Dim, H: Dim, W: Dim, T: Float, B: Backend>(
        x: &Tensor<T, shape![N, In, H, W], B>,
        w: &Tensor<T, shape![Out, In, 3, 3], B>,
        bias: &Tensor<T, shape![Out], B>,
    ) -> Tensor<T, shape![N, Out, H, Dyn], B> {
        x.conv2d_with(w, bias, Activation::Relu, window![pad = [same, 1]])
    }
    fn depthwise<const C: usize, const STRIDE: usize>(
        x: &Tensor<f32, shape![{ C }, 8]>,
    ) -> Tensor<f32, shape![{ C }, Dyn]> {
        x.conv1d(&ones![{ C }, 1, 3], window![groups = { C }, stride = { STRIDE }])
    }
    fn halve<In: Dim, Out: Dim, B: Backend>(
        x: &Tensor<f32, shape![In, 8], B>,
        w: &Tensor<f32, shape![Out, In, 3]>,
    ) -> Tensor<f32, shape![Out, 4], B> {
        x.conv1d(w, window![pad = 1]).max_pool1d(window![size = 2])
    }
    gives!(block(&ones![1, 2, 5, 4], &ones![3, 2, 3, 3], &ones![3]), [1, 3, 5, Dyn], [1, 3, 5, 4]);
    gives!(depthwise::<4, 2>(&ones![4, 8]), [4, Dyn], [4, 3]);
    gives!(halve(&ones![2, 8], &ones![3, 2, 3]), [3, 4], [3, 4]);
}

#[test]
fn a_layer_passes_its_window_on_with_one_bound() {
    struct Layer<In: Dim, Out: Dim, K: Dim, B: Backend> {
        weight: Tensor<f32, (Out, In, K, K), B>,
        bias: Option<Tensor<f32, (Out,), B>>,
    }
    impl<In: Dim, Out: Dim, K: Dim, B: Backend> Layer<In, Out, K, B> {
        fn forward<S: Shape, O: Shape>(
            &self,
            x: &Tensor<f32, S, B>,
            window: impl ConvWindow<2, S, (Out, In, K, K), O>,
        ) -> Tensor<f32, O, B> {
            match &self.bias {
                Some(bias) => x.conv2d_with(&self.weight, bias, Activation::Identity, window),
                None => x.conv2d(&self.weight, window),
            }
        }
    }
    fn enlarge<S: Shape, C: Dim, L: Dim>(
        x: &Tensor<f32, S>,
        bias: &Tensor<f32, (C,)>,
        window: impl ConvTransposeWindow<1, S, (One, One, Len<2>), (C, L)>,
    ) -> Tensor<f32, (C, L)> {
        x.conv_transpose1d_with(&ones![1, 1, 2], bias, Activation::Identity, window)
    }
    let layer = Layer { weight: ones![4, 2, 3, 3], bias: None };
    gives!(layer.forward(&ones![1, 2, 9, 9], window![stride = 2]), [1, 4, 4, 4], [1, 4, 4, 4]);
    gives!(enlarge(&ones![1, 3], &ones![1], window![stride = 2]), [1, 6], [1, 6]);
}

#[test]
fn settings_are_evaluated_once_in_order_and_outside_the_closure() {
    fn run(log: &mut Vec<usize>) -> Result<Vec<usize>> {
        let mut note = |n| -> Result<usize> {
            log.push(n);
            Ok(n)
        };
        let y = ones![1, 6, 6].try_conv2d(&ones![1, 1, 2, 2], window![pad = note(1)?, stride = note(3)?])?;
        Ok(y.dims().to_vec())
    }
    let mut log = Vec::new();
    assert_eq!((run(&mut log).unwrap(), log), (vec![1, 3, 3], vec![1, 3]));
}

#[test]
fn another_macros_fragments_keep_their_meaning() {
    macro_rules! doubled {
        ($name:ident, $stride:expr, $pad:expr) => {
            ones![1, 13].conv1d(&ones![1, 1, 1], window![$name = $stride * 2, pad = $pad])
        };
    }
    macro_rules! passed {
        ($stride:expr, $pad:expr) => {
            ones![1, 13].conv1d(&ones![1, 1, 1], window![stride = $stride, pad = $pad])
        };
    }
    let (__probe, __number0) = (1, 0);
    gives!(doubled!(stride, __probe + 1, __number0), [1, Dyn], [1, 4]);
    gives!(passed!(2, [(1, 2)]), [1, 8], [1, 8]);
    gives!(passed!({ 1 + 2 }, same), [1, 5], [1, 5]);
}
