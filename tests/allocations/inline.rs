use tenshape::prelude::*;

use crate::counter::tally;

#[test]
fn building_and_indexing_small_tensors_never_allocates() {
    let (sum, tally) = tally(|| {
        let mut a = Tensor::from_fn(shape![4, 4], |[i, j]| (i * j) as f32);
        a[[0, 1]] = 5.0;
        let b = Tensor::<f32, _>::eye(Len::<4>);
        let c = Tensor::from([[1.0f32, 2.0], [3.0, 4.0]]).cast::<f64>().clone();
        let d = Tensor::<f32, _>::ones(shape![3]).zeros_like();
        let e = Tensor::from_slice(shape![2], &[1.0, 2.0]).unwrap();
        let f = Tensor::linspace(0.0, 1.0, Len::<3>);
        a[[0, 1]] + b[[2, 2]] + c[[1, 0]] as f32 + d[1] + e[1] + f[1] + a.iter().sum::<f32>()
    });
    assert_eq!((sum, tally.allocations), (52.5, 0));
}

#[test]
fn a_seventeenth_element_moves_to_the_heap() {
    assert_eq!(tally(|| Tensor::<u8, _>::zeros(shape![16])).1.allocations, 0);
    assert_ne!(tally(|| Tensor::<u8, _>::zeros(shape![17])).1.allocations, 0);
}

#[test]
fn arithmetic_on_small_tensors_never_allocates() {
    let (a, v) = (tensor![[1.0, 2.0], [3.0, 4.0]], tensor![1, -1]);
    let (result, tally) = tally(|| {
        let mut b = (2.0 * &a - &v) / 2 % 100.0 + -&a;
        b *= &v;
        let c = b.transpose().matmul(&a).maximum(0) + a.matmul(&v).dot(&v) + (a.less(2) ^ true);
        c.sum().item()
    });
    assert_eq!((result, tally.allocations), (3.0, 0));
}

#[test]
fn cross_and_outer_products_of_small_vectors_never_allocate() {
    let (x, y) = (tensor![1.0, 2.0, 3.0], tensor![0, 1, 0]);
    let (result, tally) = tally(|| x.cross(&y).outer(&x).sum().item());
    assert_eq!((result, tally.allocations), (-12.0, 0));
}

#[test]
fn whole_reductions_of_small_tensors_never_allocate() {
    fn totals<S: Shape>(x: &Tensor<f32, S>) -> impl Sized {
        let truths = (x.less(0).any(), x.less(0).all(), x.less(0).sum());
        ([x.sum(), x.prod(), x.mean(), x.var(1), x.std(0), x.norm(), x.logsumexp(), x.median()], truths)
    }
    let (x, empty) = (Tensor::<f32, _>::ones(shape![4, 4]), tensor![[], []]);
    assert_eq!(tally(|| (totals(&x), x.max(), x.min(), x.argmax(), x.argmin())).1.allocations, 0);
    assert_eq!(tally(|| totals(&empty)).1.allocations, 0);
}
