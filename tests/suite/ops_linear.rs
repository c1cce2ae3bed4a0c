//! Linear systems, and the products and matrices that are built from vectors.

use tenshape::prelude::*;

use crate::common::assert_close;
use crate::common::layouts::{at, expect, on_each_backend, samplers, small, with};

on_each_backend!(solutions_satisfy_their_systems, singular_matrices, vectors_cross_and_spread);

/// By the first row's cofactors, which is exact for small whole numbers.
fn naive_det(rows: &[Vec<f64>]) -> f64 {
    let Some((first, rest)) = rows.split_first() else { return 1.0 };
    let minor = |k: usize| rest.iter().map(|row| [&row[..k], &row[k + 1..]].concat()).collect::<Vec<_>>();
    first.iter().enumerate().map(|(k, x)| x * (-1f64).powi(k as i32) * naive_det(&minor(k))).sum()
}

fn solutions_satisfy_their_systems(on: &impl Backend) {
    let mut solved = 0;
    for mut cases in samplers(on).take(60) {
        let (batch, n, width) = (cases.rng.usize(..3), cases.rng.usize(..6), cases.rng.usize(..3));
        let ((host, a), (b, _)) =
            (cases.pair(&[batch, n, n], small::<f64>), cases.pair(&[n, width], small::<f64>));
        let rows = |k| (0..n).map(|i| (0..n).map(|j| host[[k, i, j]]).collect()).collect::<Vec<_>>();
        let dets = Tensor::from_fn([batch], |[k]| naive_det(&rows(k)));
        assert_close(&a.det().to_cpu(), &dets, 1e-11, "det");
        if dets.equal(0).any().item() {
            continue;
        }
        let identity = Tensor::<f64, _>::eye(n).broadcast_to([batch, n, n]);
        assert_close(&a.inv().matmul(&a).to_cpu(), &identity, 1e-10, "inv");
        assert_close(&a.matmul(&a.solve(&b)).to_cpu(), &b.broadcast_to([batch, n, width]), 1e-10, "solve");
        let vector = b.sum_axis(1);
        let x = a.solve(&vector).unsqueeze(2);
        assert_close(&a.matmul(&x).squeeze(2).to_cpu(), &vector.broadcast_to([batch, n]), 1e-10, "a vector");
        solved += 1;
    }
    assert!(solved > 40);
}

fn singular_matrices(on: &impl Backend) {
    let stack = tensor![[[1.0, 0.0], [0.0, 1.0]], [[1.0, 2.0], [2.0, 4.0]], [[0.0, 1.0], [0.0, 3.0]]].to(on);
    assert_eq!(stack.det().to_cpu(), tensor![1.0, 0.0, 0.0]);
    assert_eq!(stack.try_inv().unwrap_err().to_string(), "inv: matrix [1] is singular");
    let error = stack.slice(s![2]).try_solve(&tensor![1, 2]).unwrap_err();
    assert_eq!(error.to_string(), "solve: the matrix is singular");
    let error = stack.clone().into_dyn().try_solve(&tensor![1, 2, 3]).unwrap_err();
    assert_eq!(error.to_string(), "solve: a right-hand side of shape [3] does not fit shape [3, 2, 2]");
    let error = stack.into_dyn().slice(s![.., 0]).try_det().unwrap_err();
    assert_eq!(error.to_string(), "det: shape [3, 2] is not square");
}

#[test]
fn a_tiny_first_element_is_not_the_pivot_in_any_dtype() {
    assert_eq!(tensor![[1e-30, 1.0], [1.0, 1.0]].solve(&tensor![1, 2]), tensor![1.0, 1.0]);
    assert_eq!(tensor![[0, 2], [4, 0]].inv(), tensor![[0.0, 0.25], [0.5, 0.0]]);
    assert_eq!(tensor![f16: [300, 299], [301, 300]].det().round().item(), f16::ONE);
    assert_eq!(tensor![[0.0, 2.0j], [1.0, 0.0]].solve(&tensor![2.0, 3.0]), tensor![3.0, -1.0j]);
    assert!(tensor![[1.0, f32::NAN], [1.0, 1.0]].inv().is_nan().all().item());
}

fn vectors_cross_and_spread(on: &impl Backend) {
    for mut cases in samplers(on).take(40) {
        let lead = cases.dims(0);
        let (dims, other) = ([&lead[..], &[3]].concat(), [&cases.within(&lead)[..], &[3]].concat());
        let ((a, x), (b, y)) = (cases.pair(&dims, small::<i32>), cases.pair(&other, small::<i32>));
        let last = lead.len();
        expect(x.cross(&y), &dims, &|index| {
            let part = |of, by: usize| at(of, &with(index, last, &[(index[last] + by) % 3]));
            part(&a, 1) * part(&b, 2) - part(&a, 2) * part(&b, 1)
        });
        expect(x.diagonal_matrix(), &[&dims[..], &[3]].concat(), &|index| {
            if index[last] == index[last + 1] { at(&a, &index[..=last]) } else { 0 }
        });
        let (a, b) = (a.to_vec(), b.to_vec());
        expect(x.flatten().outer(&y.flatten()).into_dyn(), &[a.len(), b.len()], &|index| {
            a[index[0]] * b[index[1]]
        });
    }
}
