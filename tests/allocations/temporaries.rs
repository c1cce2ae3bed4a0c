//! No op holds more than twice its input and its result together.

use tenshape::prelude::*;

use crate::counter::tally;

const LEN: usize = 60_000;

fn bytes<T: Element, S: Shape>(x: &Tensor<T, S>) -> usize {
    x.len() * size_of::<T>()
}

/// `op` returns the size of its results.
#[track_caller]
fn assert_lean(input_bytes: usize, name: &str, op: impl FnOnce() -> usize) {
    let (result_bytes, cost) = tally(op);
    let most = 2 * (input_bytes + result_bytes);
    assert!(
        cost.peak_bytes as usize <= most + result_bytes,
        "{name} holds {} bytes beside {input_bytes}",
        cost.peak_bytes
    );
}

macro_rules! check {
    ($T:ty) => {{
        let x = Tensor::from_fn([LEN], |[i]| (i * 7919 % 251) as u8).cast::<$T>();
        let (mask, columns) = (x.greater_equal(0), x.reshape(to![LEN / 3, 3]));
        let lean = |name: &str, op: &dyn Fn() -> usize| {
            assert_lean(bytes(&x), &format!("{name} of {}", stringify!($T)), op)
        };
        lean("sort", &|| bytes(&x.sort(0)));
        lean("sort of columns", &|| bytes(&columns.sort_descending(0)));
        lean("argsort", &|| bytes(&x.argsort(0)));
        lean("unique", &|| bytes(&x.unique()));
        lean("unique of a view", &|| bytes(&x.flip(0).unique()));
        lean("unique_counts", &|| {
            Some(x.unique_counts()).map_or(0, |(values, counts)| bytes(&values) + bytes(&counts))
        });
        for k in [5, LEN / 3, LEN] {
            lean("top_k", &|| {
                Some(x.top_k(0, k)).map_or(0, |(values, positions)| bytes(&values) + bytes(&positions))
            });
        }
        lean("median", &|| bytes(&x.median()));
        lean("medians of rows", &|| bytes(&columns.median_axis(1)));
        lean("filter", &|| bytes(&x.filter(&mask)));
        lean("nonzero", &|| bytes(&x.nonzero()));
        lean("mean", &|| bytes(&x.mean()));
        lean("variance", &|| bytes(&x.var(0)));
        lean("variances of rows", &|| bytes(&columns.var_axis(1, 0)));
        lean("norm", &|| bytes(&x.norm()));
        lean("logsumexp", &|| bytes(&x.logsumexp()));
    }};
}

#[test]
fn ordering_and_reducing() {
    check!(u8);
    check!(f16);
    check!(i32);
    check!(f64);
}

#[test]
fn a_half_precision_weight_is_not_widened_whole() {
    let weight = Tensor::from_fn([700, 700], |[i, j]| bf16::from_f32((i % 3 + j % 5) as f32));
    let (single, half) = (Tensor::<f32, _>::ones([1, 700]), Tensor::<bf16, _>::ones([1, 700]));
    let products: [&dyn Fn() -> f32; 4] = [
        &|| single.matmul(&weight)[[0, 0]],
        &|| half.matmul(&weight.transpose()).cast::<f32>()[[0, 0]],
        &|| einsum!("ik,jk->ij", &single, &weight)[[0, 0]],
        &|| einsum!("ik,kj->ij", &half, &weight).cast::<f32>()[[0, 0]],
    ];
    for (product, expected) in products.into_iter().zip([699.0, 1400.0, 1400.0, 700.0]) {
        let (first, cost) = tally(product);
        assert_eq!(first, expected);
        assert!((cost.peak_bytes as usize) < bytes(&weight) / 2, "{} bytes", cost.peak_bytes);
    }
}

#[test]
fn one_matrix_is_eliminated_once_for_a_whole_batch() {
    let a = Tensor::from_fn([32, 32], |[i, j]| if i == j { 2.0f32 } else { 0.0 });
    let b = Tensor::from_fn([50, 32, 2], |[i, j, k]| (i * 64 + j * 2 + k) as f32);
    let (solved, cost) = tally(|| a.solve(&b));
    assert_eq!(solved, &b / 2);
    assert!((cost.peak_bytes as usize) < 50 * bytes(&a), "{} bytes", cost.peak_bytes);
}

#[test]
fn a_small_op_allocates_once_or_not_at_all() {
    let x = &Tensor::from_fn([100], |[i]| i as f32);
    _ = x.exp();
    let counts = [
        tally(|| x + x).1,
        tally(|| 1 - x).1,
        tally(|| x.exp()).1,
        tally(|| x.less(3)).1,
        tally(|| (x * 2 + x).sum()).1,
        tally(|| x.max()).1,
    ];
    assert_eq!(counts.map(|cost| cost.allocations), [1, 1, 1, 1, 1, 0]);
}

#[test]
fn an_operand_of_another_dtype_is_not_converted_whole() {
    let (counts, floats) = (Tensor::from_fn([LEN], |[i]| i as i32), Tensor::from_fn([LEN], |[i]| i as f32));
    let (equal, cost) = tally(|| counts.equal(&floats));
    assert!(
        equal.all().item() && (cost.peak_bytes as usize) < bytes(&floats) / 2,
        "{} bytes",
        cost.peak_bytes
    );
}
