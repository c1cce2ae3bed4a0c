//! Each op as a function of two matrices of three rows. `scripts/record_scientific.py` has the same in NumPy and PyTorch.

use tenshape::prelude::*;
use tenshape::{Ddof, meshgrid, meshgrid_ij};

pub type X<T, B = Cpu> = Tensor<T, DynShape, B>;

const FIRST: Axis<0> = Axis;
const SECOND: Axis<1> = Axis;

fn ints<T: Float, S: Shape, B: Backend>(x: &Tensor<T, S, B>) -> Tensor<i64, S, B> {
    (x * 64).cast()
}

fn changed<V: Clone>(x: &V, change: impl FnOnce(&mut V)) -> V {
    let mut x = x.clone();
    change(&mut x);
    x
}

/// Compiles the list twice: for any backend on `DynShape`, and for a small static shape.
macro_rules! ops {
    (|$a:ident, $b:ident, $knots:ident, $edges:ident| $($name:ident => [$($result:expr),+ $(,)?];)+) => {
        pub fn results<T: Float, B: Backend>(name: &str, $a: &X<T, B>, $b: &X<T, B>) -> Vec<X<T, B>> {
            ops!(@body name, $b, $knots, $edges, $($name [$($result),+])+)
        }

        pub fn fixed_results(name: &str, $a: &Tensor<f64, shape![3, 4]>, $b: &Tensor<f64, shape![3, 4]>) -> Vec<X<f64>> {
            type T = f64;
            ops!(@body name, $b, $knots, $edges, $($name [$($result),+])+)
        }
    };
    (@body $wanted:ident, $b:ident, $knots:ident, $edges:ident, $($name:ident [$($result:expr),+])+) => {{
        let $knots = || ($b.slice(s![0]).square() + 0.25).cumsum(FIRST);
        let $edges = tensor![-1.0, 0.0, 0.25, 2.0];
        let op: &dyn Fn() -> Vec<X<T, _>> = match $wanted {
            $(stringify!($name) => &|| vec![$($result.into_dyn().cast::<T>()),+],)+
            _ => panic!("no op is named {}", $wanted),
        };
        op()
    }};
}

ops! { |a, b, knots, edges|
    floor_divide => [a.floor_divide(b)];
    remainder => [a.remainder(b)];
    logaddexp => [a.logaddexp(b)];
    copysign => [a.copysign(b)];
    signbit => [a.signbit()];
    clip => [a.clip(b.slice(s![0]), b + 1), a.clip(-1, 0.5)];
    nan_to_num => [a.nan_to_num_with(7.0, 8.0, 9.0)];
    degrees => [a.to_degrees(), b.to_radians(), a.angle()];
    reorder => [a.flip_all(), a.flip_axes((SECOND,)), a.unsqueeze(FIRST).move_axis(FIRST, Axis::<-1>)];
    roll => [a.roll_axes((FIRST, SECOND), &[1, -5]), a.roll_flat(7)];
    repeat_each => [a.repeat_each(FIRST, &tensor![2, 0, 3])];
    grids => [
        meshgrid((&a.slice(s![0]), &b.slice(s![.., 0]))).0,
        meshgrid((&a.slice(s![0]), &b.slice(s![.., 0]))).1,
        a.slice(s![0]).broadcast_with(&b.slice(s![.., ..1])).0,
        a.slice(s![0]).broadcast_with(&b.slice(s![.., ..1])).1,
    ];
    grid_ij => [meshgrid_ij((&a.slice(s![0]), &b.slice(s![.., 0]))).0, meshgrid_ij((&a.slice(s![0]), &b.slice(s![.., 0]))).1];
    trace_at => [a.trace_at(1), a.trace_at(-1), a.trace_at(99)];
    fill_diagonal => [changed(a, |a| a.fill_diagonal(b.slice(s![.., 0])))];
    take_pairs => [
        a.take_pairs(&tensor![[2], [-3]], &tensor![[0, -1, 2]]),
        a.transpose().take_pairs(&tensor![[0, -1, 2]], &tensor![[2], [-3]]),
    ];
    put_pairs => [a.put_pairs(&tensor![2, 0], &tensor![-1, 1], b.slice(s![0, ..2]))];
    diff_n => [a.diff_n(SECOND, 2), a.diff_n(FIRST, 5)];
    initial => [a.cumsum_with_initial(SECOND), a.cumprod_with_initial(FIRST)];
    count_nonzero => [a.count_nonzero(), a.count_nonzero_axis(FIRST)];
    vector_norm => [
        a.vector_norm_axis(FIRST, 0.0),
        a.vector_norm_axis(FIRST, 1.0),
        a.vector_norm_axis(FIRST, 2.0),
        a.vector_norm_axis(FIRST, 2.5),
        a.vector_norm_axis(FIRST, -1.0),
        a.vector_norm_axis(FIRST, f64::INFINITY),
        a.vector_norm_axis(FIRST, f64::NEG_INFINITY),
        b.vector_norm(3.0),
    ];
    unique_all => [a.unique_all().0, a.unique_all().1, a.unique_inverse().1, a.unique_all().3];
    isin => [a.isin(b), a.isin(&b.slice(s![0, ..3]))];
    nansum => [a.nansum(), a.nansum_axis(FIRST), a.nanprod_axis(FIRST)];
    nanmean => [b.nanmean(), a.nanmean_axis(FIRST)];
    nanvar => [a.nanvar_axis(FIRST, Ddof(1)), b.nanstd_axis(SECOND, Ddof(0)), b.nanstd(Ddof(0))];
    nanmax => [a.nanmax_axis(FIRST), a.nanmin_axis(SECOND), b.nanmax()];
    nanargmax => [b.nanargmax_axis(SECOND), b.nanargmin()];
    nanquantile => [b.nanmedian_axis(SECOND), b.nanquantile_axis(FIRST, 0.3)];
    quantiles => [b.quantiles_axis(Keep(FIRST), [0.0, 0.3, 1.0]), b.quantiles([0.9, 0.45])];
    histogram_in => [a.histogram_in(8, -1.0..=1.0).0, a.histogram_in(8, -1.0..=1.0).1, a.histogram_between(&edges)];
    interp => [a.interp(&edges, &b.slice(s![1, ..4])), a.interp_with(&edges, &b.slice(s![1, ..4]), -7.0, 7.0)];
    integer_division => [
        ints(a).floor_divide((b * 4).cast::<i64>() | 1),
        ints(a).remainder((b * 4).cast::<i64>() | 1),
        ints(a).floor_divide(-7),
        ints(a).remainder(7),
    ];
    shifts => [ints(a) << (ints(b) & 7), ints(a) >> ints(b), ints(a) << 70, ints(a) >> 2];
    integer_isin => [ints(a).isin(&ints(b))];
    bincount => [ints(a).slice(s![0]).abs().bincount(0), (ints(a).slice(s![0]) & 7).bincount_weighted(&b.slice(s![0]), 12)];
    unravel_index => [ints(a).abs().unravel_index([30, 4, 5])];
    histogram => [a.histogram(4).0, a.histogram(4).1, a.histogram_weighted(&edges, b)];
    vecdot => [a.vecdot(b), a.transpose().vecdot(&b.slice(s![.., 0]))];
    tensordot => [a.tensordot(SECOND, b, SECOND), a.tensordot((SECOND, FIRST), &b.transpose(), (FIRST, SECOND))];
    kron => [a.kron(&b.slice(s![..2, ..2])), a.slice(s![.., 0]).kron(&b.slice(s![0]))];
    average => [a.average(&b.square()), a.average_axis(FIRST, &b.slice(s![.., 0]).square()), a.average_axis(Keep(SECOND), &b.square())];
    cov => [a.cov(), b.slice(s![.., ..4]).transpose().cov_with(Ddof(0)), a.corrcoef()];
    gradient => [a.gradient(FIRST, 0.5), a.gradient(SECOND, knots())];
    trapezoid => [a.trapezoid(FIRST, 0.5), a.trapezoid(SECOND, knots())];
    interp_knots => [(a + 2.01).interp(&knots(), &b.slice(s![1]))];
    polyval => [b.slice(s![.., 0]).polyval(a)];
    polyfit => [a.slice(s![0]).polyfit(&b.slice(s![0]), 2), a.slice(s![1]).polyfit(&b.transpose(), Len::<1>)];
}
