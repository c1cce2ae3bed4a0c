use tenshape::prelude::*;

use crate::counter::tally;

const LEN: usize = 10_000;
const BYTES: isize = 4 * LEN as isize;

#[test]
fn ops_whose_rules_need_no_values_keep_none() {
    let ((_, kept), _) = value_and_grad_with(&Tensor::<f32, _>::ones([LEN]), |x| {
        let (y, tally) = tally(|| (0..20).fold(x.clone(), |y, _| (&y * 0.5 + x).flip(0).contiguous()));
        (y.sum(), tally.live_bytes())
    });
    assert!(kept < 2 * BYTES, "{kept}");
}

#[test]
fn the_backward_pass_frees_as_it_goes() {
    // Each layer saves one activation and has a weight of that size, whose gradient takes the activation's room.
    const LAYERS: usize = 20;
    let params = vec![(Tensor::<f32, _>::ones([LEN]), Tensor::scalar(0.1f32)); LAYERS];
    let (_, tally) = tally(|| {
        value_and_grad(&params, |layers| {
            layers.iter().fold(layers[0].0.zeros_like(), |y, (weight, bias)| (y * weight + bias).tanh()).sum()
        })
    });
    assert!((LAYERS as isize..LAYERS as isize + 7).contains(&(tally.peak_bytes / BYTES)), "{tally:?}");
}

#[test]
fn a_step_leaves_nothing_behind() {
    let w = Tensor::<f32, _>::ones([50, 50]);
    let step = || drop(value_and_grad(&w, |w| w.matmul(w).softmax(1).square().mean()));
    step();
    assert_eq!(tally(step).1.live_bytes(), 0);
}

type Traced<T> = Tensor<T, DynShape, Grad>;

/// Asserts that ten times the rows allocate about ten times the bytes, where `parts` makes a tensor of each row.
#[track_caller]
fn assert_linear<T: Float>(parts: impl Fn(&Traced<T>) -> Vec<Traced<T>>) {
    let [few, many] = [100, 1000].map(|rows| {
        let x = Tensor::<T, _>::ones(vec![rows, 64]);
        let loss =
            |x: &Traced<T>| parts(x).iter().map(|row| row.square().sum()).reduce(|a, b| a + b).unwrap();
        tally(|| value_and_grad(&x, loss)).1.allocated_bytes
    });
    assert!(many < 13 * few, "{few} bytes, and then {many}");
}

fn each_row<T: Float>(x: &Traced<T>, part: impl FnMut(usize) -> Traced<T>) -> Vec<Traced<T>> {
    (0..x.dims()[0]).map(part).collect()
}

#[test]
fn a_loop_over_the_parts_of_a_tensor_is_linear() {
    assert_linear::<f32>(|x| x.unstack(0));
    assert_linear::<f16>(|x| x.unstack(0));
    assert_linear::<f32>(|x| x.exp().transpose().unstack(1));
    assert_linear::<f32>(|x| x.split(0, vec![1; x.dims()[0]]));
    assert_linear::<f32>(|x| each_row(x, |i| x.slice(s![i])));
    assert_linear::<f32>(|x| each_row(x, |i| x.flip(0).transpose().slice(s![..;2, i])));
    assert_linear::<f32>(|x| each_row(x, |i| x.reshape_dyn([x.len() / 8, 8]).slice(s![i])));
    assert_linear::<f32>(|x| each_row(x, |i| x.windows(1, 3, 1).slice(s![i])));
    assert_linear::<f32>(|x| each_row(x, |i| x.take(0, &tensor![i as i64])));
    assert_linear::<f32>(|x| each_row(x, |i| x.transpose().take_along(1, &tensor![[i as i64]])));
}

#[test]
fn a_loop_that_writes_each_row_from_the_last_is_linear() {
    assert_linear::<f32>(|x| {
        let mut states = x * 1.0;
        for i in 1..x.dims()[0] {
            states.assign(s![i], (states.slice(s![i - 1]) * x.slice(s![i])).tanh());
        }
        vec![states]
    });
    assert_linear::<f32>(|x| {
        let mut copies = x * 1.0;
        (1..x.dims()[0]).for_each(|i| copies.assign(s![i], copies.slice(s![i - 1])));
        vec![copies]
    });
}

#[test]
fn a_broadcast_operand_gets_one_gradient_for_the_whole_batch() {
    let w = Tensor::<f32, _>::ones(vec![64, 64]);
    let (columns, indices) =
        (Tensor::<f32, _>::ones(vec![200, 64, 1]), Tensor::<i64, _>::zeros(vec![200, 64, 1]));
    type Op<'a> = &'a dyn Fn(&Traced<f32>) -> Traced<f32>;
    let losses: [Op<'_>; 4] = [
        &|w| w.matmul(&columns),
        &|w| columns.transpose().matmul(&w.broadcast_to(vec![200, 64, 64])),
        &|w| w.reshape_dyn([2, 1, 32, 64]).matmul(&columns),
        &|w| w.unsqueeze(0).take_along(2, &indices),
    ];
    for (case, loss) in losses.iter().enumerate() {
        let (_, tally) = tally(|| value_and_grad(&w, |w| loss(w).square().sum()));
        // A gradient for each entry would be 64 times the size of `columns`.
        assert!(tally.peak_bytes < 10 * 4 * columns.len() as isize, "case {case}: {tally:?}");
    }
}

#[test]
fn the_gradient_of_sliding_means_never_holds_the_windows() {
    let x = Tensor::<f32, _>::ones([LEN]);
    let (_, line) = tally(|| value_and_grad(&x, |x| x.windows(0, 100, 1).mean_axis(1).sum()));
    let image = x.reshape_dyn([100, 100]);
    let (_, plane) = tally(|| {
        value_and_grad(&image, |x| x.windows(0, 9, 1).windows(1, 9, 1).mean_axis(3).mean_axis(2).sum())
    });
    assert!(line.peak_bytes <= 4 * BYTES, "{line:?}");
    // The first mean's result is nine times the image.
    assert!(plane.peak_bytes <= 2 * (1 + 9) * BYTES, "{plane:?}");
}

#[test]
fn the_gradient_of_sliding_reductions_never_holds_the_windows() {
    let x = Tensor::from_fn(vec![10 * LEN], |at| (at[0] as f32).sin());
    let reductions: [fn(Traced<f32>) -> Traced<f32>; 3] =
        [|x| x.max_axis(1), |x| x.prod_axis(1), |x| x.std_axis(1, 0)];
    for reduce in reductions {
        let (_, tally) = tally(|| value_and_grad(&x, |x| reduce(x.windows(0, 20, 1)).sum()));
        assert!(tally.peak_bytes <= 4 * 10 * BYTES, "{tally:?}");
    }
}

#[test]
fn a_second_derivative_through_a_loop_over_rows_is_linear() {
    assert_linear::<f32>(|x| {
        let cubes = |x: &Tensor<f32, DynShape, Grad<Grad>>| {
            x.unstack(0).iter().map(|row| row.pow(3).sum()).reduce(|a, b| a + b).unwrap()
        };
        vec![value_and_grad(x, cubes).1]
    });
}
