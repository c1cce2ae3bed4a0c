//! `add_assign_at` and its kin, and expressions on the right of `+=`, against a slice, an op and `assign`.

use tenshape::prelude::*;

use crate::common::layouts::{on_each_backend, samplers, small};

on_each_backend!(a_region_of_any_layout_is_updated, a_stencil_reads_the_old_values, updates_have_gradients);

type Matrix<B = Cpu> = Tensor<f32, shape![Dyn, Dyn], B>;

fn a_region_of_any_layout_is_updated<B: Backend>(on: &B) {
    for mut sampler in samplers(on) {
        let rng = &mut sampler.rng;
        let dims = [rng.usize(1..9), [1, 3, 40, 70, 1100][rng.usize(..5)]];
        let [(top, down), (left, across)] =
            dims.map(|len| (rng.usize(..=len.min(2)), [1, 1, 1, -1, 2, -3][rng.usize(..6)]));
        let (right, is_shared) = ((dims[1] - rng.usize(..2)).max(left), rng.bool());
        let (naive, x) = sampler.pair(&dims, small::<f32>);
        let (naive, x): (Matrix, Matrix<B>) = (naive.into_shape(), x.into_shape());
        let old = naive.slice(s![top..;down, left..right;across]);
        let within = sampler.within(old.dims());
        let (naive_value, value) = sampler.pair(&within, small::<f32>);

        let (mut expected, mut found) = (naive.clone(), if is_shared { x.clone() } else { x.copy() });
        let mut fused = if is_shared { x.clone() } else { x.copy() };
        expected.assign(s![top..;down, left..right;across], &old - &naive_value);
        found.sub_assign_at(s![top..;down, left..right;across], &value);
        fused.sub_assign_at(s![top..;down, left..right;across], value.lazy() * 2 - &value);
        assert_eq!([found.to_cpu(), fused.to_cpu(), x.to_cpu()], [expected.clone(), expected, naive]);
    }
}

/// The larger grid is shared among threads.
fn a_stencil_reads_the_old_values<B: Backend>(on: &B) {
    for len in [5, 50, 700] {
        let start = Tensor::from_fn([len, len], |[i, j]| ((i * 7 + j * j) % 16) as f32);
        let expected = Tensor::from_fn([len, len], |[i, j]| match i.min(j) == 0 || i.max(j) == len - 1 {
            true => start[[i, j]],
            false => (start[[i - 1, j]] + start[[i + 1, j]] + start[[i, j - 1]] + start[[i, j + 1]]) / 4.0,
        });
        let mut u = start.to(on).copy();
        u.add_assign_at(
            s![1..-1, 1..-1],
            0.25 * (u.slice(s![..-2, 1..-1]).lazy()
                + u.slice(s![2.., 1..-1])
                + u.slice(s![1..-1, ..-2])
                + u.slice(s![1..-1, 2..])
                - u.slice(s![1..-1, 1..-1]).lazy() * 4),
        );
        assert!(u.to_cpu() == expected, "{len} rows");

        u.mul_assign_at(s![1..-1, 1..-1], 4);
        u.div_assign_at(s![1..-1, 1..-1;2], 4);
        u.div_assign_at(s![1..-1, 2..-1;2], 4);
        u -= expected.lazy() * 2;
        assert!(u.to_cpu() == -expected, "{len} rows");
    }
}

fn updates_have_gradients<B: Backend>(on: &B) {
    let (loss, gradient) = value_and_grad(&tensor![2.0, 3.0, 5.0].to(on), |x| {
        let mut y = x.clone();
        y.mul_assign_at(s![1..], y.slice(s![..-1]));
        y.add_assign_at(s![0], x.slice(s![2]).lazy().square());
        y += x.lazy() * 10;
        y.sum()
    });
    // The loss is a + c² + ab + bc + 10 (a + b + c).
    assert_eq!((loss.to_cpu().item(), gradient.to_cpu()), (148.0, tensor![14.0, 17.0, 23.0]));
}

#[test]
fn small_static_tensors_and_other_dtypes_agree_with_the_operators() {
    let mut x = tensor![[1, 2, 3], [4, 5, 6]];
    x.add_assign_at(s![.., 1..;-1], [10, 20]);
    x.mul_assign_at(s![-1], tensor![u8: 2, 1, 0]);
    x.sub_assign_at(s![.., 3..], 1);
    x %= tensor![3, 4, 5].lazy() + 4;
    assert_eq!(x, tensor![[1, 6, 4], [1, 1, 0]]);

    let mut wide = Tensor::<f64, _>::ones([3]);
    wide.add_assign_at(s![1..], tensor![1, 2].into_dyn());
    wide.add_assign_at(s![0], 0.5);
    assert_eq!(wide, tensor![f64: 1.5, 2, 3]);

    let mut inline = tensor![f16: 0.25, 0.25];
    let mut buffered = inline.clone().into_dyn();
    inline.mul_assign_at(s![1], 1e5);
    buffered.mul_assign_at(s![1], 1e5);
    assert!(inline == tensor![f16: 0.25, 24992] && buffered == inline);
}

#[test]
fn a_refused_update_changes_nothing() {
    let (mut fixed, mut loose) = (tensor![4, 6, 8], tensor![4, 6, 8].into_dyn());
    let errors = [fixed.try_div_assign_at(s![1..], [2, 0]), loose.try_div_assign_at(s![1..], [2, 0])];
    let expected = tensor![1].try_div(0).unwrap_err().to_string().replacen("div", "div_assign_at", 1);
    assert_eq!(errors.map(|error| error.unwrap_err().to_string()), [&*expected; 2]);
    assert!(fixed == tensor![4, 6, 8] && loose == fixed);

    let mut x = Tensor::<f32, _>::ones([40]);
    let error = x.try_add_assign_at(s![1..], x.clone().lazy() * 2).unwrap_err();
    assert_eq!(error.to_string(), "add_assign_at: cannot broadcast shape [40] to [39]");
    assert_eq!(x.sum(), 40.0);
}
