//! Other dtypes, empty and extreme inputs, result types and refusals.

use tenshape::prelude::*;
use tenshape::{Ddof, Result, meshgrid};

use crate::common::layouts::on_each_backend;

/// The same elements on an axis whose length is known only at run time.
fn loose<T: Element, N: Dim>(x: Tensor<T, (N,)>) -> Tensor<T, (Dyn,)> {
    x.into_shape()
}

on_each_backend!(nextafter_takes_one_step_in_each_dtype, narrow_integers_divide_and_shift_as_in_numpy);

fn nextafter_takes_one_step_in_each_dtype(on: &impl Backend) {
    let finite = (0..0x7c00u16).step_by(7).chain([0x400, 0x3c00, 0x7bff]);
    let halves: Tensor<f16, _> = finite.map(f16::from_bits).collect();
    let (up, down) = (halves.to(on).nextafter(f32::INFINITY), (-&halves).to(on).nextafter(1.0));
    assert_eq!(up.to_cpu(), halves.map(|x| f16::from_bits(x.to_bits() + 1)));
    assert_eq!(
        down.to_cpu(),
        halves.map(|x| f16::from_bits(x.to_bits().checked_sub(1).map_or(1, |less| less | 0x8000)))
    );

    let x = loose(tensor![1.0, -1.0, 0.0, f32::INFINITY, f32::MAX, 0.0, -1e-45]);
    let toward = loose(tensor![0.0, -9.0, -1.0, 0.0, f32::INFINITY, -0.0, 1.0]);
    let expected = [1f32.next_down(), (-1f32).next_down(), -1e-45, f32::MAX, f32::INFINITY, -0.0, -0.0]
        .map(f32::to_bits);
    assert_eq!(x.to(on).nextafter(&toward).to_cpu().map(|x| x.to_bits()).to_vec(), expected);
    assert_eq!(x.to(on).lazy().nextafter(&toward).eval().to_cpu().map(|x| x.to_bits()).to_vec(), expected);
}

fn narrow_integers_divide_and_shift_as_in_numpy(on: &impl Backend) {
    let x = loose(tensor![i32::MIN, -7, 7, 0]).to(on);
    assert_eq!(x.floor_divide(tensor![-1, 2, -2, -5]).to_cpu(), tensor![i32::MIN, -4, -4, 0]);
    assert_eq!(x.remainder(tensor![-1, 2, -2, -5]).to_cpu(), tensor![0, 1, -1, 0]);
    assert_eq!((&x >> tensor![31, 32, -1, 1]).to_cpu(), tensor![-1, -1, 0, 0]);
    assert_eq!((&x << tensor![1, 32, 28, -1]).to_cpu(), tensor![0, 0, 7 << 28, 0]);
    assert_eq!((1 << loose(tensor![u8: 7, 8]).to(on)).to_cpu(), tensor![u8: 128, 0]);
    assert_eq!(x.signbit().to_cpu(), tensor![true, true, false, false]);
}

#[test]
fn results_keep_the_lengths_and_names_that_are_known() {
    axes!(Row);
    let table = Tensor::<f32, _>::from_fn(shape![Row = 5, 3], |[i, j]| (i * i + j) as f32);
    let _: Tensor<f32, shape![3, 3]> = table.transpose().corrcoef();
    let _: Tensor<f32, shape![2, Row]> = table.quantiles_axis(Axis::<1>, [0.1, 0.9]);
    let _: Tensor<f32, shape![Dyn, 6]> = table.kron(&tensor![[1, 2], [3, 4]]);
    let _: (Tensor<i64, shape![4]>, Tensor<f32, shape![5]>) = table.histogram(Len::<4>);
    let _: Tensor<f32, shape![3, 3]> = table.slice(s![.., 0]).polyfit(&table, Len::<2>);
    let (x, _, z): (Tensor<f32, shape![Row, 3, 2]>, _, _) =
        meshgrid((&table.slice(s![0]), &table.slice(s![.., 0]), &tensor![u8: 7, 8]));
    assert_eq!((x[[4, 2, 0]], z[[4, 2, 1]]), (2.0, 8));
}

#[test]
fn generic_code_needs_no_clause() {
    fn summary<T: Float, R: Dim, C: Dim, B: Backend>(
        x: &Tensor<T, shape![R, C], B>,
    ) -> Tensor<T, shape![R], B> {
        let first = x.slice(s![0]);
        let along = x.gradient(Axis::<1>, 1.0).clip(-9, &first).trapezoid(Axis::<1>, &first);
        along + x.vecdot(&first) + x.cov().nanmean_axis(Axis::<0>) + x.average_axis(Axis::<1>, &first)
    }
    assert_close!(summary(&tensor![[1.0, 3.0]]), tensor![3.0 + 10.0 + 2.0 + 2.5]);
}

#[test]
fn complex_numbers_are_conjugated_where_numpy_does() {
    let z = tensor![[1.0 + 2.0j, 3.0j], [2.0, -1.0j]];
    assert_eq!(z.vecdot(&z), tensor![14.0 + 0.0j, 5.0]);
    assert_eq!(z.clone().into_dyn().vecdot(&z), tensor![14.0 + 0.0j, 5.0]);
    assert_eq!(z.cov(), tensor![[1.0, 0.5 - 1.5j], [0.5 + 1.5j, 2.5]]);
    assert_close!(z.clone().into_dyn().vector_norm(1.0), Tensor::scalar(6.0 + 5f32.sqrt()));
    let holed =
        Tensor::from([Complex::new(f32::NAN, 1.0), Complex::new(2.0, f32::INFINITY), Complex::new(4.0, 1.0)]);
    assert_eq!(holed.nan_to_num_with(0.0, 9.0, -9.0), tensor![1.0j, 2.0 + 9.0j, 4.0 + 1.0j]);
    assert_eq!(loose(holed.slice(s![..;2])).nanmean().item(), Complex::new(4.0, 1.0));
}

#[test]
fn steps_on_the_way_do_not_leave_the_range() {
    let huge = loose(tensor![3e38, f32::NAN, 3e38]);
    assert_close!(huge.nanmean(), Tensor::scalar(3e38f32));
    assert_close!(loose(tensor![1e20, f32::NAN, -1e20]).nanstd(Ddof(0)), Tensor::scalar(1e20f32));
    assert_close!(loose(tensor![3e30, 3e30]).vector_norm(4.0), Tensor::scalar(3e30 * 2f32.powf(0.25)));
    assert_close!(
        tensor![[1e30, 2e30, 4e30], [-1e-30, -2e-30, -4e-30]].corrcoef(),
        tensor![[1.0, -1.0], [-1.0, 1.0]]
    );
    let times = tensor![i64: 1_700_000_000, 1_700_000_001, 1_700_000_003];
    assert_eq!(tensor![0.0, 2.0, 6.0].gradient(Axis::<0>, &times), tensor![2.0, 2.0, 2.0]);
    assert_eq!(times.histogram_between(&(tensor![i64: 0, 1, 2, 3] + 1_700_000_000)), tensor![i64: 1, 1, 1]);
    assert_eq!(
        tensor![u64::MAX, 3].isin(&tensor![u64::MAX, u64::MAX - 1, u64::MAX - 2]),
        tensor![true, false]
    );
    assert_eq!(loose(tensor![f16: 6e4, 6e4]).nanmean().item(), f16::from_f32(6e4));
    assert_eq!(
        tensor![f32::INFINITY, f32::NEG_INFINITY].logaddexp(f32::NEG_INFINITY),
        tensor![f32::INFINITY, f32::NEG_INFINITY]
    );
}

#[test]
fn lanes_of_minus_infinity_and_of_nan_are_told_apart_in_long_rows() {
    let mut x = Tensor::full([3, 2, 150], f32::NAN);
    (x[[0, 1, 149]], x[[1, 0, 70]], x[[1, 1, 3]]) = (f32::NEG_INFINITY, 5.0, -2.0);
    assert_eq!(x.nanmax_axis((Axis::<1>, Axis::<2>)).nan_to_num_with(9.0, 8.0, 7.0), tensor![7.0, 5.0, 9.0]);
    assert_eq!(x.nanmin_axis((Axis::<0>, Axis::<2>)), tensor![5.0, f32::NEG_INFINITY]);
}

#[test]
fn empty_tensors_give_what_numpy_gives() {
    let (none, no_columns) = (Tensor::<f32, _>::zeros([0]), Tensor::<f32, _>::zeros([2, 0]));
    assert_eq!((none.nansum().item(), none.nanprod().item(), none.vector_norm(3.0).item()), (0.0, 1.0, 0.0));
    assert!(none.nanmean().item().is_nan() && none.quantiles([0.5])[[0]].is_nan());
    assert!(no_columns.cov().is_nan().all().item() && no_columns.corrcoef().dims() == [2, 2]);
    assert_eq!(no_columns.trapezoid(1, 1.0), tensor![0.0, 0.0]);
    assert_eq!(no_columns.vecdot(&none), tensor![0.0, 0.0]);
    assert_eq!(no_columns.cumsum_with_initial(1), tensor![[0.0], [0.0]]);
    assert_eq!(
        (no_columns.kron(&no_columns).dims(), no_columns.roll_axes([0, 1], &[1, 1]).len()),
        (&[4, 0][..], 0)
    );
    assert_eq!(none.histogram(2), (loose(tensor![i64: 0, 0]), loose(tensor![0.0, 0.5, 1.0])));
    assert_eq!(none.polyval(tensor![5.0]), tensor![0.0]);
    assert_eq!((none.unique_all().2.len(), tensor![1.0].isin(&none)), (0, tensor![false]));
    assert_eq!(none.cast::<u8>().bincount(2), tensor![i64: 0, 0]);
}

#[test]
fn writing_a_diagonal_changes_no_other_tensor() {
    let source = Tensor::<i32, _>::zeros([3, 2]);
    let mut x = source.transpose();
    x.fill_diagonal(tensor![1, 2]);
    assert!(x.try_fill_diagonal(tensor![7, 8, 9]).is_err());
    assert_eq!((x.to_vec(), source.sum().item()), (vec![1, 0, 0, 0, 2, 0], 0));
    assert_eq!(Tensor::<u8, _>::eye_at([3, 2], -2), tensor![u8: [0, 0], [0, 0], [1, 0]]);
}

#[test]
fn bad_input_is_named() {
    #[track_caller]
    fn refused<R>(result: Result<R>, message: &str) {
        assert_eq!(result.err().map(|error| error.to_string()).as_deref(), Some(message));
    }
    let (v, ints, m) =
        (loose(tensor![2.0, 1.0, f32::NAN]), loose(tensor![1, -2, 9]), Tensor::full([2, 3], f32::NAN));
    let short = v.slice(s![..2]).into_shape::<shape![Dyn]>();
    refused(ints.try_floor_divide(0), "floor_divide: integer division by zero");
    refused(v.try_clip(&short, 1.0), "clip: cannot broadcast shape [3] with [2]");
    refused(v.try_vector_norm(f64::NAN), "vector_norm: `ord` is NaN");
    refused(v.try_quantiles([0.5, 50.0]), "quantiles: `q` must be from 0 to 1, but is 50");
    refused(m.try_nanargmax_axis(1), "nanargmax_axis: every element for result [0] is NaN");
    refused(tensor![f32::NAN].try_nanargmin(), "nanargmin: every element is NaN");
    refused(
        v.try_histogram(2),
        "histogram: the tensor has NaN at position 2, so give a range to `histogram_in`",
    );
    refused(v.try_histogram_in(0, 0.0..=1.0), "histogram_in: `bins` must be at least 1");
    refused(
        v.try_histogram_between(&ints),
        "histogram_between: `edges` must ascend, but 1 at position 0 is followed by -2",
    );
    refused(ints.try_bincount(0), "bincount: the elements must not be negative, but one is -2");
    refused(v.try_interp(&short, &short), "interp: `xp` must ascend, but 2 at position 0 is followed by 1");
    refused(v.try_repeat_each(0, &ints), "repeat_each: `counts` must not be negative, but one is -2");
    refused(
        m.try_take_pairs(&tensor![0], &ints),
        "take_pairs: index 9 is out of range for axis 1 of shape [2, 3]",
    );
    refused(ints.try_unravel_index([2, 3]), "unravel_index: position -2 is out of range for shape [2, 3]");
    refused(
        m.try_tensordot(0, &v, 0),
        "tensordot: axes [0] of shape [2, 3] do not match axes [0] of shape [3]",
    );
    refused(
        m.try_average_axis(0, &v),
        "average_axis: `weights` has shape [3], which is neither [2, 3] nor that of its axis 0",
    );
    refused(
        m.try_gradient(0, &v),
        "gradient: `spacing` has shape [3], but must be one number, or as long as axis 0 of [2, 3]",
    );
    refused(v.try_polyfit(&v, 1), "polyfit: `x` has NaN at position 2");
    refused(
        short.ones_like().try_polyfit(&short, 1),
        "polyfit: the 2 points are too few or too close together for degree 1",
    );
    for error in [
        tensor![i64::MAX / 2].try_bincount(0).unwrap_err(),
        tensor![1].try_repeat_each(0, &tensor![u64::MAX / 4]).unwrap_err(),
    ] {
        assert_eq!(error.kind(), tenshape::ErrorKind::Memory);
    }
}

#[test]
fn long_lanes_give_what_a_plain_loop_does() {
    for len in [256, 4097, 20_011] {
        // Rounding makes ties, and zeros of both signs.
        let x = Tensor::from_fn([3, len], |[i, j]| ((i + j * j) as f64).sin() * 40.0).round();
        let holed = x.map(|&x| if x % 7.0 == 3.0 { f64::NAN } else { x });
        for row in 0..3 {
            let mut numbers = holed.slice(s![row]).to_vec();
            numbers.retain(|x| !x.is_nan());
            numbers.sort_by(f64::total_cmp);
            let last = numbers.len() - 1;
            assert_eq!(holed.nanmax_axis(1)[row], numbers[last]);
            assert_eq!(holed.cast::<f32>().nanmin_axis(1)[row], numbers[0] as f32);
            for q in [0.0f64, 0.25, 0.5, 1.0] {
                let place = q * last as f64;
                let (low, high) = (numbers[place as usize], numbers[place.ceil() as usize]);
                let expected = low + (high - low) * place.fract();
                assert_eq!(holed.nanquantile_axis(1, q)[row], expected, "{len} {q}");
                assert_eq!(holed.cast::<f32>().nanquantile_axis(1, q)[row], expected as f32);
                assert_eq!(Tensor::from_slice([last + 1], &numbers).unwrap().quantile(q).item(), expected);
            }
            let count = x.slice(s![row]).iter().filter(|&&x| x != 0.0).count() as i64;
            assert_eq!(holed.count_nonzero_axis(1)[row], count);
            assert_eq!(x.cast::<f16>().count_nonzero_axis(1)[row], count);
            assert_eq!(x.cast::<i32>().count_nonzero_axis(1)[row], count);
        }
        assert!(holed.median().item().is_nan());
        assert!((x * f64::NAN).nanmedian().item().is_nan());
    }
    assert_eq!(Tensor::<u8, _>::ones([70_000]).count_nonzero().item(), 70_000);
}

#[test]
fn logspace_gives_whole_powers_exactly() {
    let powers = Tensor::logspace(0.0f64, 22.0, 23).to_vec();
    assert_eq!(powers, (0..23).map(|k| 10u128.pow(k) as f64).collect::<Vec<_>>());
    let expected = Tensor::linspace(-300.0f64, 308.0, 1001).map(|&y| 10f64.powf(y));
    assert_close!(Tensor::logspace(-300.0f64, 308.0, 1001), expected, rtol = 3e-16, atol = 0.0);
    assert_eq!(Tensor::logspace(-400.0f64, 400.0, 3).to_vec(), [0.0, 1.0, f64::INFINITY]);
}

#[test]
fn long_integers_divide_alike_whether_small_or_large() {
    for scale in [1i64, (1 << 30) / 50, (1 << 31) / 50, 1 << 40] {
        let a: Tensor<i64, _> = (-50..50).map(|k| k * scale - 1).collect();
        let b = a.map(|&a| [-7, -1, 1, 3, 1 << 29][a.rem_euclid(5) as usize]);
        let floor = |a: i64, b: i64| if b > 0 { a.div_euclid(b) } else { (-a).div_euclid(-b) };
        let each = |op: &dyn Fn(i64, i64) -> i64| {
            a.iter().zip(b.iter()).map(|(&a, &b)| op(a, b)).collect::<Vec<_>>()
        };
        assert_eq!((&a / &b).to_vec(), each(&|a, b| a / b));
        assert_eq!(a.floor_divide(&b).to_vec(), each(&floor));
        assert_eq!(a.remainder(&b).to_vec(), each(&|a, b| a - floor(a, b) * b));
        for b in [7, -7] {
            assert_eq!(a.floor_divide(b), a.map(|&a| floor(a, b)));
            assert_eq!(a.cast::<i32>().floor_divide(b), a.map(|&a| floor((a as i32).into(), b) as i32));
            assert_eq!(a.cast::<i8>().floor_divide(b), a.map(|&a| floor((a as i8).into(), b) as i8));
        }
        let unsigned = a.cast::<u64>();
        assert_eq!(&unsigned / unsigned.full_like(3).copy(), unsigned.map(|a| a / 3));
    }
}

#[test]
fn a_large_covariance_is_the_product_of_the_centred_rows() {
    let x = Tensor::from_fn([401, 257], |[i, j]| Complex::from_polar(1.0f64, (i * j % 101) as f64));
    let centred = &x - x.mean_axis(Keep(1));
    assert_close!(x.cov(), centred.matmul(&centred.conj().transpose()) / 256.0, atol = 1e-13);
}

#[test]
fn large_integers_are_not_rounded_before_they_are_compared() {
    let times = tensor![i64: 1_700_000_000, 1_700_000_010, 1_700_000_030];
    assert_eq!(times.gradient(0, 1), tensor![10.0, 15.0, 20.0]);
    let error = times.try_histogram(3).unwrap_err().to_string();
    assert!(error.ends_with("too narrow for 3 bins in f32; cast the elements to `f64`"), "{error}");
    assert_eq!(times.cast::<f64>().histogram(3).0, tensor![i64: 1, 1, 1]);
}

#[test]
fn a_table_may_reach_to_infinity() {
    let (xp, fp) = (tensor![f32::NEG_INFINITY, 0.0, f32::INFINITY], tensor![1.0, 2.0, 3.0]);
    assert_eq!(tensor![-1.0, 1.0].interp(&xp, &fp), tensor![2.0, 2.0]);
}

#[test]
fn a_pattern_takes_an_axis_apart_under_a_gradient() {
    let product = value_and_grad(&tensor![2.0, 3.0], |p| {
        let [a, b] = p.unstack_array(Axis::<0>);
        a * b
    });
    assert_eq!(product.1, tensor![3.0, 2.0]);
    let parts: Result<[_; 2]> = loose(tensor![1, 2, 3]).try_unstack_array(0);
    assert_eq!(parts.unwrap_err().to_string(), "unstack_array: cannot take 2 parts from axis 0 of shape [3]");
}

#[test]
fn many_short_rows_give_what_a_few_do() {
    for width in [2, 3, 4, 7] {
        let x = Tensor::from_fn([3001, width], |[i, j]| ((i * 31 + j * 17) % 256) as f32);
        let holed = x.map(|&x| if x % 3.0 == 0.0 || x > 200.0 { f32::NAN } else { x });
        let or = |fill: f32| holed.is_nan().select(fill, &holed);
        assert_eq!(holed.nanmax_axis(0), or(-1.0).max_axis(0));
        assert_eq!(holed.nanmin_axis(1).nan_to_num_with(999.0, 0.0, 0.0), or(999.0).min_axis(1));
        assert_eq!(x.take_list(1, [-1, 0, 0]), x.transpose().take_list(0, [-1, 0, 0]).transpose());
        assert_eq!(x.try_take_list(1, [0, 9]).unwrap_err().kind(), tenshape::ErrorKind::Index);
        assert_eq!(x.cast::<u8>().histogram_in(7, 3.0..=250.0), x.histogram_in(7, 3.0..=250.0));
        assert_eq!(x.greater(9).isin(&tensor![false, false, false]), x.less_equal(9));
    }
}
