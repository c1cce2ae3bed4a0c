//! The ops of the sweep, each with the dtypes that it takes. A new op of the library gets a line here.

use tenshape::prelude::*;
use tenshape::{CrossEntropy, Ddof};

use super::operands::Operands;

/// The methods that are not timed: views, which the layouts stand for; accessors; the `try_` forms of operators;
/// files, gradients, factorisations, images, signals and language models, which have suites of their own; and ops whose work is not in proportion to a matrix's elements.
pub const NOT_TIMED: &str = "as_mut_slice as_slice backend broadcast_to contiguous detach diagonal diagonal_at dim dims \
    dtype evcxr_display flip from_owner from_vec into_dyn into_shape into_vec is_empty item len permute rank rename \
    reshape reshape_dyn scalar shape slice slice_axis split squeeze swap_axes to to_cpu trace transpose unsqueeze \
    unstack unstack_array upcast_with windows \
    add add_assign bitand bitand_assign bitor bitor_assign bitxor bitxor_assign div div_assign mul mul_assign rem \
    rem_assign sub sub_assign index index_mut from_all \
    load_npy read_npy save_npy write_npy value_and_grad value_and_grad_with \
    cholesky cond det eig eigh eigvals eigvalsh inv lstsq lstsq_with lu matrix_exp matrix_norm matrix_power \
    matrix_rank matrix_rank_with pinv pinv_with qr qr_full slogdet solve solve_cholesky solve_lower solve_upper svd \
    svd_full svdvals \
    apply arange concat_all cross diagonal_matrix eye from_slice linspace stack_all \
    broadcast_with flip_all flip_axes move_axis trace_at shl shl_assign shr shr_assign \
    cov cov_with corrcoef eye_at fill_diagonal linspace_exclusive logspace polyfit \
    sub_assign_at div_assign_at at dims_array to_array identity from_indices loadtxt loadtxt_with read_txt savetxt savetxt_with write_txt \
    conv1d conv2d conv3d conv1d_with conv2d_with conv3d_with conv_transpose1d conv_transpose2d conv_transpose3d \
    conv_transpose1d_with conv_transpose2d_with conv_transpose3d_with max_pool1d max_pool2d max_pool3d avg_pool1d avg_pool2d \
    avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d resize grid_sample batch_norm batch_norm_training \
    group_norm fft ifft rfft irfft fftshift ifftshift fftfreq rfftfreq dct idct dct_ortho idct_ortho stft stft_with istft istft_with \
    hann_window hann_window_symmetric hamming_window hamming_window_symmetric \
    linear quantize attention attention_scaled rope append";

/// Runs an op, and returns the bytes of its result.
pub type Op<T> = fn(&Operands<T>) -> usize;

/// Is shown the ops of each dtype, with their expressions.
pub trait Visitor {
    fn visit<T: Element>(&mut self, ops: &[(&'static str, Op<T>)]);
}

trait Bytes {
    fn bytes(&self) -> usize;
}

impl<T: Element, S: Shape> Bytes for Tensor<T, S> {
    fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }
}

impl<T> Bytes for Vec<T> {
    fn bytes(&self) -> usize {
        size_of_val(&self[..])
    }
}

impl<A: Bytes, B: Bytes> Bytes for (A, B) {
    fn bytes(&self) -> usize {
        self.0.bytes() + self.1.bytes()
    }
}

impl Bytes for bool {
    fn bytes(&self) -> usize {
        1
    }
}

fn changed<X>(mut x: X, change: impl FnOnce(&mut X)) -> X {
    change(&mut x);
    x
}

/// Defines a function for each class of dtypes, whose ops see the fields of [`Operands`] by name.
macro_rules! classes {
    ($fields:tt $($class:ident [$($T:ty),+] $ops:tt)+) => {
        pub fn for_each(visitor: &mut impl Visitor) {
            $($(classes!(@visit visitor $fields $T $ops);)+)+
        }
    };
    (@visit $visitor:ident $fields:tt $T:ty { $($op:expr;)+ }) => {{
        #[allow(dead_code, reason = "only some ops name their dtype")]
        type T = $T;
        #[allow(unused_variables, reason = "each op takes only some operands")]
        let ops: &[(_, Op<T>)] = &[$((stringify!($op), |Operands $fields| std::hint::black_box(&$op).bytes())),+];
        $visitor.visit(ops);
    }};
}

classes! {
    { x, y, mask, floats, order, rows, columns, row, column, weights, number }

    any [bool, u8, i16, i32, i64, f16, bf16, f32, f64, Complex<f32>, Complex<f64>] {
        x.copy();
        x.to_vec();
        x.flatten().copy();
        x.map(|&x| x);
        x.iter().copied().collect::<Vec<_>>();
        (x.zeros_like(), x.ones_like());
        (x.full_like(*number), Tensor::full([x.len()], *number));
        (Tensor::<T, _>::zeros([x.len()]), Tensor::<T, _>::ones([x.len()]));
        Tensor::from_fn([rows.len(), columns.len()], |_| *number);
        x.cast::<Complex<f32>>();
        x + y;
        x * y;
        x * *number;
        x + row;
        x * column.unsqueeze(1);
        x + floats;
        x.equal(y);
        x.not_equal(*number);
        mask.select(x, y);
        mask.select(x, *number);
        x.concat(0, y);
        x.concat(1, y);
        x.stack(2, y);
        x.pad(&[(1, 1), (1, 1)], Pad::Constant(*number));
        x.pad_axes((Axis::<0>, Axis::<1>), &[(1, 1), (0, 2)], Pad::Edge);
        x.pad_axis(1, (1, 1), Pad::Edge);
        x.pad_axis(1, (1, 1), Pad::Reflect);
        x.roll(0, 1);
        x.roll(1, 1);
        x.roll_axes([0, 1], &[1, 1]);
        x.roll_flat(1);
        x.tile(&[1, 2]);
        x.repeat_each(0, &(rows & 1));
        x.kron(&weights.slice(s![..1, ..2]));
        x.take_pairs(&rows.unsqueeze(1), order);
        x.put_pairs(&rows.unsqueeze(1), order, y);
        x.count_nonzero();
        x.count_nonzero_axis(1);
        x.cumsum_with_initial(1);
        y.cumprod_with_initial(0);
        x.repeat(0, 2);
        x.repeat(1, 2);
        x.tril(0);
        x.triu(0);
        x.take(0, rows);
        x.take(1, columns);
        x.take_list(1, [2, 0, 1, 2]);
        x.take_along(1, order);
        x.put_along(1, order, y);
        changed(y.copy(), |y| y.assign(s![.., 1..], x.slice(s![.., 1..])));
        x.filter(mask);
        x.filter_axis(0, &rows.less(rows.len() / 2));
        x.nonzero();
        x.sum();
        x.sum_axis(0);
        x.sum_axis(1);
        y.prod();
        y.prod_axis(0);
        y.prod_axis(1);
        x.cumsum(0);
        x.cumsum(1);
        y.cumprod(0);
        y.cumprod(1);
    }

    ordered [bool, u8, i16, i32, i64, f16, bf16, f32, f64] {
        x.cast::<bool>();
        x.cast::<u8>();
        x.cast::<i16>();
        x.cast::<i32>();
        x.cast::<i64>();
        x.cast::<f16>();
        x.cast::<bf16>();
        x.cast::<f32>();
        x.cast::<f64>();
        x.less(y);
        x.less_equal(y);
        x.greater(*number);
        x.greater_equal(row);
        x.maximum(y);
        x.minimum(*number);
        x.max();
        x.min();
        x.max_axis(0);
        x.min_axis(1);
        x.argmax();
        x.argmin();
        x.argmax_axis(0);
        x.argmin_axis(1);
        x.sort(0);
        x.sort_descending(1);
        x.argsort(1);
        x.argsort_descending(0);
        x.top_k(1, 2);
        x.unique();
        x.unique_counts();
        x.unique_inverse();
        x.unique_all().2;
        x.isin(row);
        row.sort(0).searchsorted(x);
        row.sort(0).searchsorted_right(x);
    }

    masks [bool] {
        x.any();
        x.all();
        x.any_axis(0);
        x.all_axis(1);
    }

    bits [bool, u8, i16, i32, i64] {
        x & y;
        x | y;
        x ^ y;
        !x;
    }

    integers [u8, i16, i32, i64] {
        (y % 2).one_hot(2);
        x << y;
        x >> 3;
        y.bincount(0);
        y.bincount_weighted(floats, 0);
        y.unravel_index([10, 20]);
    }

    numbers [u8, i16, i32, i64, f16, bf16, f32, f64, Complex<f32>, Complex<f64>] {
        x - y;
        x / y;
        x / *number;
        changed(y.copy(), |y| *y += x);
        changed(y.copy(), |y| y.add_assign_at(s![.., 1..], x.slice(s![.., 1..])));
        changed(y.copy(), |y| y.mul_assign_at(s![1..], *number));
        x.pow(y);
        x.pow(3);
        -x;
        x.abs();
        x.sign();
        x.re();
        x.im();
        x.conj();
        x.is_nan();
        x.is_infinite();
        x.is_finite();
        x.square();
        x.sqrt();
        x.rsqrt();
        x.recip();
        y.exp();
        y.exp_m1();
        x.ln();
        x.ln_1p();
        x.log2();
        x.log10();
        x.sin();
        x.cos();
        x.tan();
        x.asin();
        x.acos();
        x.atan();
        y.sinh();
        y.cosh();
        x.tanh();
        x.asinh();
        y.acosh();
        x.atanh();
        x.sigmoid();
        (x.lazy() * y + x).eval();
        x.is_close(y, 1e-3, 1e-5);
        x.all_close(y, 1e-3, 1e-5);
        x.diff(0);
        x.diff(1);
        x.diff_n(0, 2);
        x.angle();
        x.vector_norm(1.0);
        x.vector_norm_axis(1, f64::INFINITY);
        x.average(y);
        x.average_axis(0, column);
        x.gradient(0, 1.0);
        x.trapezoid(1, 1.0);
        x.vecdot(y);
        x.tensordot(0, column, 0);
        row.slice(s![..3]).polyval(x);
        x.index_add(0, rows, y);
        x.index_add(1, columns, y);
        x.mean();
        x.mean_axis(0);
        x.mean_axis(1);
        x.norm();
        x.norm_axis(0);
        x.norm_axis(1);
        x.matmul(row);
        column.matmul(x);
        x.matmul(weights);
        x.flatten().dot(&y.flatten());
        column.outer(row);
        einsum!("ij,ij->i", x, y);
        einsum!("ij,ij->j", x, y);
    }

    real [u8, i16, i32, i64, f16, bf16, f32, f64] {
        x % y;
        x.rem_euclid(*number);
        x.floor_divide(y);
        x.remainder(*number);
        x.copysign(y);
        y.logaddexp(row);
        x.signbit();
        x.clip(row, y);
        x.to_degrees();
        x.to_radians();
        x.quantiles([0.1, 0.9]);
        x.quantiles_axis(0, [0.1, 0.9]);
        x.histogram(10);
        x.histogram_in(10, 0.0..=100.0);
        x.histogram_between(&row.sort(0));
        x.histogram_weighted(&row.sort(0), floats);
        x.interp(&row.sort(0), row);
        x.interp_with(&row.sort(0), row, 0.0, 0.0);
        x.atan2(y);
        x.hypot(y);
        x.floor();
        x.ceil();
        x.round();
        x.trunc();
        x.clamp(0, 1);
        x.erf();
        x.relu();
        x.relu6();
        x.leaky_relu(0.1);
        x.step(0);
        y.softplus();
        y.silu();
        y.gelu();
        y.gelu_tanh();
        y.elu(1.0);
        y.selu();
        x.var(0);
        x.std(0);
        x.var_axis(0, 0);
        x.std_axis(1, 0);
        y.logsumexp();
        y.logsumexp_axis(0);
        y.logsumexp_axis(1);
        x.median();
        x.quantile(0.9);
        x.median_axis(0);
        x.quantile_axis(1, 0.9);
        y.softmax(0);
        y.softmax(1);
        y.log_softmax(1);
        Tensor::<T, _>::uniform([x.len()], 0..100, &mut Generator::new(0));
    }

    floats [f16, bf16, f32, f64] {
        x.pow(2.5);
        x.nextafter(y);
        x.nan_to_num();
        x.nan_to_num_with(0.0, 1.0, -1.0);
        x.nansum();
        x.nansum_axis(0);
        y.nanprod();
        y.nanprod_axis(1);
        x.nanmean();
        x.nanmean_axis(1);
        x.nanvar(Ddof(0));
        x.nanvar_axis(0, Ddof(0));
        x.nanstd(Ddof(0));
        x.nanstd_axis(1, Ddof(0));
        x.nanmax();
        x.nanmax_axis(0);
        x.nanmin();
        x.nanmin_axis(1);
        x.nanargmax();
        x.nanargmax_axis(0);
        x.nanargmin();
        x.nanargmin_axis(1);
        x.nanmedian();
        x.nanmedian_axis(0);
        x.nanquantile(0.9);
        x.nanquantile_axis(1, 0.9);
        x.layer_norm(row, row, 1e-5);
        x.rms_norm(row, 1e-5);
        x.dropout(0.1, &mut Generator::new(0));
        x.cross_entropy(&order.slice(s![.., 0]));
        x.cross_entropy_with(&order.slice(s![.., 0]), &CrossEntropy::new().smoothing(0.1).weights(row));
        x.cross_entropy_each(&order.slice(s![.., 0]), &CrossEntropy::new().ignore(0));
        x.binary_cross_entropy_with_logits(y);
        x.binary_cross_entropy_with_logits_each(y, row);
        x.mse_loss(y);
        x.mse_loss_each(y);
        x.huber_loss(y, 1.0);
        x.huber_loss_each(y, 1.0);
        x.categorical(&mut Generator::new(0));
        Tensor::permutation(x.len(), &mut Generator::new(0));
        Tensor::<T, _>::normal([x.len()], 0, 1, &mut Generator::new(0));
    }
}
