use tenshape::prelude::*;

use crate::counter::tally;

#[test]
fn factorisations_of_up_to_16_elements_never_allocate() {
    let a = Tensor::from_fn(shape![4, 4], |[i, j]| 1.0 / (1 + i + j) as f64);
    let (b, singular) = (tensor![1, 2, 3, 4], Tensor::<f32, _>::ones(shape![3, 3]));
    let solutions = || (a.solve(&b), a.lu().solve(&b), a.cholesky().solve_cholesky(&b), a.solve_upper(&b));
    let others =
        || (a.inv(), a.det(), singular.det(), a.slogdet(), a.qr(), a.matrix_power(-3), a.matrix_exp());
    assert_eq!(tally(|| (solutions(), others(), a.lu().lower(), a.lu().upper())).1.allocations, 0);
    #[cfg(feature = "linalg")]
    {
        let spectra =
            || (a.eigh(), a.svd(), a.eig(), a.lstsq(&b), singular.pinv(), a.matrix_rank(), a.cond());
        assert_eq!(tally(spectra).1.allocations, 0);
    }
}

#[test]
fn larger_static_factorisations_allocate_only_their_results() {
    let a =
        Tensor::from_fn(shape![16, 16], |[i, j]| f64::from(i == j) + 1.0 / (1 + i + j) as f64).transpose();
    assert_eq!(tally(|| (a.inv(), a.cholesky(), a.matrix_exp(), a.qr(), a.det())).1.allocations, 5);
    #[cfg(feature = "linalg")]
    assert_eq!(tally(|| (a.eigh(), a.svd(), a.pinv())).1.allocations, 4);
}

#[test]
fn a_matrix_that_a_batch_shares_has_one_gradient() {
    let (a, b) = (Tensor::<f32, _>::eye(64).unsqueeze(0), Tensor::<f32, _>::ones([200, 64, 1]));
    let (_, tally) = tally(|| value_and_grad(&a, |a| a.solve(&b).sum()));
    assert!(tally.peak_bytes < 200 * 64 * 64, "{tally:?}");
}
