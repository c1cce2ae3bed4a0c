//! Matrices that have no result.

use tenshape::prelude::*;
use tenshape::{ErrorKind, Result};

#[track_caller]
fn message<T>(outcome: Result<T>) -> String {
    let error = outcome.err().expect("the op should fail");
    assert!(matches!(error.kind(), ErrorKind::Value | ErrorKind::Shape));
    error.to_string()
}

/// Identities, but for one element on the diagonal of matrix `[1, 4]`.
fn batch(n: usize, element: f64) -> Tensor<f64, shape![Dyn, Dyn, Dyn, Dyn]> {
    let mut a = Tensor::<f64, _>::eye(n).broadcast_to([2, 5, n, n]).contiguous();
    a[[1, 4, n - 2, n - 2]] = element;
    a
}

#[test]
fn errors_name_the_matrix_and_the_cause() {
    for n in [3, 20, 70] {
        let (singular, b) = (batch(n, 0.0), Tensor::<f64, _>::ones([n]));
        assert_eq!(message(singular.try_lu()), "lu: matrix [1, 4] is singular");
        assert_eq!(message(singular.try_solve_lower(&b)), "solve_lower: matrix [1, 4] is singular");
        assert_eq!(message(singular.try_solve_upper(&b)), "solve_upper: matrix [1, 4] is singular");
        assert_eq!(message(singular.try_solve_cholesky(&b)), "solve_cholesky: matrix [1, 4] is singular");
        assert_eq!(message(singular.try_matrix_power(-1)), "matrix_power: matrix [1, 4] is singular");
        let (sign, ln_abs) = singular.slogdet();
        assert_eq!(
            (sign[[1, 4]], ln_abs[[1, 4]], sign[[1, 3]], singular.det()[[1, 4]]),
            (0.0, f64::NEG_INFINITY, 1.0, 0.0)
        );
        for pivot in [0.0, -1.0] {
            let expected =
                format!("cholesky: matrix [1, 4] is not positive definite: pivot {} is not positive", n - 2);
            assert_eq!(message(batch(n, pivot).try_cholesky()), expected);
        }
    }
    let stack = tensor![[[1.0, 0.0], [0.0, 1.0]], [[1.0, 2.0], [2.0, 4.0]]];
    assert_eq!(message(stack.try_inv()), "inv: matrix [1] is singular");
    assert_eq!(
        message(Tensor::<f32, _>::ones([2, 3]).try_cholesky()),
        "cholesky: shape [2, 3] is not square"
    );
    assert_eq!(
        message(Tensor::<f32, _>::ones(vec![3]).try_qr()),
        "qr: expected at least two axes, but the shape is [3]"
    );
}

#[test]
fn nan_and_infinity_give_an_error_or_spread_within_their_own_matrix() {
    for (n, element) in [(3, f64::NAN), (3, f64::INFINITY), (20, f64::NAN), (20, f64::NEG_INFINITY)] {
        let a = batch(n, element);
        #[allow(unused_mut, reason = "a feature adds more")]
        let mut errors = vec![("cholesky", message(a.try_cholesky()))];
        #[cfg(feature = "linalg")]
        errors.extend([
            ("eigh", message(a.try_eigh())),
            ("eig", message(a.try_eig())),
            ("svd", message(a.try_svd())),
            ("pinv", message(a.try_pinv())),
            ("lstsq", message(a.try_lstsq(&Tensor::<f64, _>::ones([n])))),
            ("matrix_rank", message(a.try_matrix_rank())),
            ("cond", message(a.try_cond())),
        ]);
        for (op, error) in errors {
            assert_eq!(error, format!("{op}: matrix [1, 4] holds NaN or infinity"));
        }
        let systems = [a.inv(), a.det().unsqueeze(2).unsqueeze(3), a.slogdet().1.unsqueeze(2).unsqueeze(3)];
        for result in
            [a.matrix_exp(), a.qr().1].into_iter().chain(systems.into_iter().filter(|_| element.is_nan()))
        {
            let is_finite = result.is_finite().all_axis((2, 3));
            assert_eq!((is_finite.sum().item(), is_finite[[1, 4]]), (9, false));
        }
    }
}

#[test]
fn repeated_rows_are_singular_at_any_size() {
    let mut rng = fastrand::Rng::with_seed(0);
    for (n, factor) in [(3, 1.0), (16, -2.0), (40, 1.0), (90, -0.5)] {
        let mut a = Tensor::from_fn([n, n], |_| rng.f64() * 98.0);
        a.assign(s![n - 2], a.slice(s![0]) * factor);
        assert_eq!(
            (message(a.try_inv()), a.det().item()),
            ("inv: the matrix is singular".to_owned(), 0.0),
            "{n}"
        );
        a[[0, 1]] += 1e-9;
        assert!(a.try_inv().is_ok());
    }
}

#[cfg(feature = "linalg")]
#[test]
fn a_cut_off_must_be_a_fraction() {
    let a = tensor![[1.0, 0.0], [0.0, 0.0]];
    assert_eq!(message(a.try_pinv_with(-1.0)), "pinv_with: `rtol` must be 0 or more, but is -1");
    assert_eq!(
        message(a.try_matrix_rank_with(f64::NAN)),
        "matrix_rank_with: `rtol` must be 0 or more, but is NaN"
    );
    assert_eq!(
        (a.cond().item(), a.zeros_like().into_dyn().cond().to_vec()[0]),
        (f32::INFINITY, f32::INFINITY)
    );
}

#[test]
fn extreme_elements_are_not_taken_for_a_fault_of_another_kind() {
    let indefinite = tensor![[1.0, 1e20], [1e20, 1.0]];
    assert_eq!(
        message(indefinite.try_cholesky()),
        "cholesky: the matrix is not positive definite: pivot 1 is not positive"
    );
    let mut regular = Tensor::<f32, _>::eye(17);
    regular.assign(s![..2, ..2], tensor![[1e-20, 1e20], [1e-20, 2e20]]);
    assert_close!(regular.slogdet().1, Tensor::scalar(0f32));
    let (a, b) = (tensor![f16: [4e4, 4e4], [-4e4, 4e4]].into_dyn(), tensor![f16: 0, 4e4].into_dyn());
    assert_eq!(a.lu().solve(&b), tensor![f16: -0.5, 0.5]);
}

#[cfg(feature = "linalg")]
#[test]
fn a_badly_conditioned_fit_in_single_precision_keeps_its_rank() {
    let a = Tensor::from_fn([25, 2], |[year, power]| (2000.0 + year as f32).powi(power as i32)).into_dyn();
    let b = Tensor::from_fn([25], |[year]| 3.0 + 2.0 * year as f32).into_dyn();
    assert_close!(a.lstsq(&b), tensor![-3997.0, 2.0]);
}

#[cfg(feature = "linalg")]
#[test]
fn a_defective_matrix_has_a_small_residual() {
    fn residual<T: Float + tenshape::bounds::ToComplex>(a: &Tensor<T, DynShape>) -> f64 {
        let (values, vectors) = a.eig();
        let [values, vectors] = [values, vectors].map(|x| AnyTensor::from(x).cast::<Complex<f64>>());
        (a.cast::<f64>().matmul(&vectors) - &vectors * values).norm().item()
    }
    let a = tensor![f64: [0, 0, 0, 0], [-1, 0, 1, 0], [0, 1, 0, 1], [1, 0, -1, 0]].into_dyn();
    assert!(residual(&a) < 1e-14, "{}", residual(&a));
}
