//! Right programs that must compile as written, with no clause and no annotation beyond those shown.

use tenshape::One;
use tenshape::prelude::*;

axes!(Batch, Seq);

#[test]
fn the_overview_infers_its_types() {
    let a = tensor![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let b: Tensor<i32, shape![3]> = tensor![10, 20, 30];
    let c: Tensor<f32, shape![2, 3]> = (&a + &b).tanh() * 0.5;
    let g: Tensor<f32, shape![2, 2]> = a.matmul(&a.transpose());
    assert_eq!(c, Tensor::full(shape![2, 3], 0.5));
    assert_eq!(g, tensor![[14.0, 32.0], [32.0, 77.0]]);
}

#[test]
fn generic_code_at_a_known_rank_needs_no_clause() {
    fn standardize<T: Float, R: Dim, C: Dim, B: Backend>(
        x: &Tensor<T, shape![R, C], B>,
    ) -> Tensor<T, shape![R, C], B> {
        let centred = x - x.mean_axis(Keep(Axis::<0>));
        &centred / (centred.square().mean_axis(Keep(Axis::<0>)) + 1e-5).sqrt()
    }
    fn affine<T: Float, N: Dim, I: Dim, O: Dim, B: Backend>(
        x: &Tensor<T, shape![N, I], B>,
        w: &Tensor<T, shape![O, I], B>,
        b: &Tensor<T, shape![O], B>,
    ) -> Tensor<T, shape![N, O], B> {
        let mut y = x.matmul(&w.transpose()) + b;
        y += b;
        y -= y.max_axis(Keep(Axis::<1>));
        y *= 2;
        y
    }
    assert_close!(standardize(&tensor![[1.0], [3.0]]), tensor![[-1.0], [1.0]]);
    let y = affine(&tensor![f64: [1, 2]], &tensor![f64: [1, 0], [0, 1]], &tensor![f64: 0, 1]);
    assert_eq!(y, tensor![f64: [-6, 0]]);
}

#[test]
fn generic_code_over_any_shape_meets_numbers_masks_and_rank_0() {
    fn mix<T: Float, S: Shape, B: Backend>(x: &Tensor<T, S, B>, k: T, n: usize, f: f32) -> Tensor<T, S, B> {
        let mask = x.greater(0);
        let counts = mask.cast::<i32>();
        let y = (x * 0.5 + 1) / n * f * k + x.sum() + &mask * x + x * &counts + Tensor::scalar(k);
        let y = 1 - (x.mean() - y).clamp(-100.0, 100).maximum(x).pow(2);
        mask.select(y, 0.0).reshape(to![_]).reshape_dyn(x.dims()).into_shape()
    }
    assert_eq!(mix(&tensor![2.0, -2.0], 1.0, 2, 1.0), tensor![-3.0, 0.0]);
    assert_eq!(mix(&tensor![bf16: 2, -2].into_dyn(), bf16::ONE, 2, 1.0), tensor![bf16: -3, 0]);
}

#[test]
fn a_number_on_the_left_chains() {
    assert_eq!((2.0 * &tensor![1.0, 2.0]).sum().item(), 6.0f32);
    assert_eq!((1 - &tensor![1.0, 2.0]).sum().item(), -1.0f32);
    assert_eq!((2.0 * tensor![f64: 1, 2]).sum().item(), 6.0f64);
    assert_eq!((0.5 + &tensor![f16: 1, 2]).sum().item(), f16::from_f32(4.0));
    assert_eq!((10 - &tensor![u8: 1, 2]).sum().item(), 17i64);
    assert_eq!((7 / &tensor![1, 2]).sum().item(), 10i32);
    assert_eq!((7 % tensor![i64: 4, 2]).sum().item(), 4i64);
    assert_eq!((2.0 * &tensor![1.0 + 2.0j]).sum().item(), Complex::new(2.0f32, 4.0));
    assert_eq!((1 - &tensor![1.0 + 2.0j]).sum().item(), Complex::new(0.0f32, -2.0));
    assert!((true ^ tensor![false]).all().item());
}

#[test]
fn an_open_element_type_is_inferred_through_an_operator() {
    let zeros = Tensor::zeros(shape![3]);
    let scaled: Tensor<f32, _> = &zeros * 1.5f32;
    assert_eq!(scaled, tensor![0.0, 0.0, 0.0]);
}

#[test]
fn results_keep_all_that_the_compiler_knew() {
    let x = Tensor::<f32, _>::ones(shape![Batch = 2, Seq = 3, 8]);
    let loose = Tensor::<f32, _>::ones([3, 8]);
    let a: Tensor<f32, shape![Batch, Seq, 8]> = &loose + &x;
    let b: Tensor<f32, shape![Batch, 8]> = a.mean_axis(Seq);
    let c: Tensor<f32, shape![1, Seq, 1]> = a.sum_axis(Keep((Batch, Axis::<-1>)));
    let d: Tensor<f32, shape![Seq]> = a.sum_axis((Axis::<2>, Batch));
    let e: Tensor<f32, shape![Dyn]> = a.sum_axis((0, 2)).exp().ln();
    let f: Tensor<f32, shape![8, Batch, Seq]> = a.permute((Axis::<-1>, Batch, Seq));
    let g: Tensor<f32, shape![Batch, Seq, 2, 4]> = a.reshape(to![Batch, Seq, 2, 4]);
    let h: Tensor<f32, shape![Batch, Dyn, 3]> = a.slice(s![.., 1.., 1..7;2]);
    let i: Tensor<f32, shape![Seq, 7]> = a.slice(s![-1, .., ..-1]);
    let j: Tensor<f32, shape![Batch, Seq, 16]> = a.concat(Axis::<2>, &a);
    let k: Tensor<f32, shape![Batch, Dyn, 8]> = a.concat(Seq, &b.unsqueeze(Axis::<1>));
    let l: Tensor<f32, shape![Batch, Seq, Seq]> = a.matmul(&a.transpose());
    let m: Tensor<f32, shape![Batch, 2, 1, 8]> = a.take(Seq, &tensor![[0], [-1]]);
    let n: Tensor<f32, shape![Batch, Seq, 2, 8]> = a.stack(Axis::<-2>, &a);
    let ranks = [b.rank(), c.rank(), d.rank(), e.rank(), f.rank(), g.rank(), m.rank(), n.rank()];
    assert_eq!(ranks, [2, 3, 1, 1, 3, 4, 4, 4]);
    let dims = [h.dims(), i.dims(), j.dims(), k.dims(), l.dims()];
    assert_eq!(dims, [&[2, 2, 3][..], &[3, 7], &[2, 3, 16], &[2, 4, 8], &[2, 3, 3]]);
}

#[test]
fn lengths_on_the_table_are_computed_and_the_rest_are_dyn() {
    let image = Tensor::<u8, _>::zeros(shape![3, 224, 224]);
    let on: Tensor<u8, shape![150528]> = image.flatten();
    let off: Tensor<u8, shape![Dyn]> = Tensor::<u8, _>::zeros(shape![1001, 3]).flatten();
    let one: Tensor<u8, (One,)> = tensor![u8: 1, 2].slice(s![1..]);
    let logits = Tensor::<u8, _>::zeros(shape![2, 70001]);
    let tail: Tensor<u8, shape![2, Dyn]> = logits.slice(s![.., 1..]);
    let head: Tensor<u8, shape![2, 70000]> = logits.slice(s![.., ..70000]);
    let flat: Tensor<u8, shape![140002]> = logits.reshape(to![140002]);
    assert_eq!(
        [on.len(), off.len(), one.len(), tail.len(), head.len(), flat.len()],
        [150528, 3003, 1, 140000, 140000, 140002]
    );
}

#[test]
fn reshape_and_slice_take_generic_lengths_with_no_bound() {
    fn swap<const R: usize, const C: usize>(
        x: &Tensor<i32, shape![{ R }, { C }]>,
    ) -> Tensor<i32, shape![{ C }, { R }]> {
        x.reshape(to![{ C }, { R }])
    }
    fn heads<R: Dim, C: Dim>(x: &Tensor<i32, shape![R, C]>) -> Tensor<i32, shape![R, 1, Dyn]> {
        let (r, c) = (x.dim(Axis::<0>), x.dim(Axis::<1>));
        let same: Tensor<i32, shape![R, C]> = x.reshape(to![c, r]).reshape(to![R = r, c]);
        same.slice(s![.., 1..]).reshape(to![R, 1, _])
    }
    let x = tensor![[1, 2, 3], [4, 5, 6]];
    assert_eq!(swap(&x), tensor![[1, 2], [3, 4], [5, 6]]);
    assert_eq!(heads(&x), tensor![[[2, 3]], [[5, 6]]]);
}

#[test]
fn one_short_bound_serves_axis_ops_on_any_shape() {
    fn entropy<S: Shape>(x: &Tensor<f32, S>) -> Tensor<f32, <Axis<-1> as AxisOf<S>>::Output>
    where
        Axis<-1>: AxisOf<S>,
    {
        -(x.softmax(Axis::<-1>) * x.log_softmax(Axis::<-1>)).sum_axis(Axis::<-1>)
    }
    fn total<S: Shape, At, A: AxisOf<S, At>>(x: &Tensor<i32, S>, axis: A) -> Tensor<i32, A::Output> {
        x.flip(axis).sum_axis(axis)
    }
    assert_close!(entropy(&tensor![[1.0, 1.0]]), tensor![std::f32::consts::LN_2]);
    assert_eq!(total(&tensor![[1, 2]], Keep(Axis::<1>)), tensor![[3]]);
}

#[test]
fn len_1_meets_one_but_never_stretches() {
    let row = Tensor::from([[1, 2]]);
    assert_eq!(&row + tensor![[1, 1]], tensor![[2, 3]]);
    assert_eq!(tensor![[5]].matmul(&row), tensor![[5, 10]]);
    let error = row.try_add(Tensor::<i32, _>::ones([3, 2])).unwrap_err();
    assert_eq!(
        error.to_string(),
        "add: cannot broadcast shape [1, 2] with [3, 2]: `Len<1>` does not stretch"
    );
}

#[test]
fn a_name_never_stretches_and_dyn_does() {
    let (one, three) = (Tensor::<i32, _>::ones(shape![Batch = 1]), Tensor::<i32, _>::ones(shape![Batch = 3]));
    let error = one.try_mul(&three).unwrap_err();
    assert_eq!(
        error.to_string(),
        "mul: cannot broadcast shape [1] with [3]: the named axis `Batch` does not stretch"
    );
    let stretched: Tensor<i32, shape![Batch]> = Tensor::<i32, _>::ones([1]) + three;
    assert_eq!(stretched.to_vec(), [2, 2, 2]);
}

#[test]
fn integer_axes_chain() {
    let x = tensor![[1.0, 2.0], [3.0, 6.0]];
    assert_eq!(x.sum_axis(0).slice(s![1..2]).sum_axis(-1).item().cbrt(), 2.0);
    assert_eq!(x.mean_axis(Keep(1)).unsqueeze(0).permute((2, 0, 1)).squeeze(0)[[0, 1]], 4.5);
    assert_eq!((x.sum_axis([0, 1]) + x.max_axis(Keep(&[1, 0]))).item(), 18.0);
}

#[test]
fn generic_lookups_and_norms_need_no_clause() {
    fn pool<T: Float, R: Dim, C: Dim, K: Dim, B: Backend>(
        x: &Tensor<T, shape![R, C], B>,
        table: &Tensor<T, shape![K, C], B>,
        eps: T,
    ) -> Tensor<T, shape![K, C], B> {
        let nearest = (x.unsqueeze(Axis::<1>) - table).norm_axis(Axis::<2>).argmin_axis(Axis::<1>);
        let counts = nearest.one_hot(table.dim(Axis::<0>)).sum_axis(Keep(Axis::<0>)).transpose();
        let means = table.zeros_like().index_add(Axis::<0>, &nearest, x) / counts;
        let ones = x.slice(s![0]).ones_like();
        means.layer_norm(&ones, &ones, eps)
    }
    let pooled = pool(&tensor![[0.0, 4.0], [0.0, 8.0], [9.0, 3.0]], &tensor![[0.0, 5.0], [9.0, 0.0]], 7.0);
    assert_close!(pooled, tensor![[0.25, 1.75], [1.75, 0.25]]);
}

#[test]
fn arguments_come_as_programs_hold_them() {
    let (x, index, wanted) = (tensor![1, 2, 3].into_dyn(), vec![2], String::from("b"));
    assert_eq!([2, 3].iter().fold(x.clone(), |x, factor| x * factor), tensor![6, 12, 18]);
    assert_eq!((x[0], x[&index], x.split(0, vec![1, 2]).len()), (1, 3, 2));
    let found: Tensor<i64, shape![Dyn, 1]> = tensor!["a", "b"].equal(&wanted).nonzero();
    assert_eq!(found.item(), 1);
}

// `Keep` goes around a tuple. Inside one it would have no effect.
static_assertions::assert_not_impl_any!((Keep<Axis<0>>, Axis<1>): tenshape::bounds::OrderOf<shape![2, 3], ((), ())>);
static_assertions::assert_impl_all!((Axis<0>, Axis<1>): tenshape::bounds::OrderOf<shape![2, 3], ((), ())>);
