//! What the compiler knows of a loss.

use tenshape::CrossEntropy;
use tenshape::prelude::*;

axes!(Batch);

/// Generic code at a known rank needs no clause.
fn total<T: Float, N: Dim, K: Dim, B: Backend>(
    logits: &Tensor<T, (N, K), B>,
    labels: &Tensor<u8, (N,)>,
    weights: &Tensor<f32, (K,)>,
) -> Tensor<T, (), B> {
    let plain: Tensor<T, (N,), B> = logits.cross_entropy_each(labels, &CrossEntropy::new());
    plain.sum()
        + logits.cross_entropy_with(labels, &CrossEntropy::new().weights(weights))
        + logits.mse_loss(logits)
}

#[test]
fn generic_code_takes_the_losses() {
    let found = total(&tensor![f64: [0, 0], [3, 3]], &tensor![u8: 0, 1], &tensor![1.0, 5.0]);
    assert_close!(found, Tensor::scalar(3.0 * 2f64.ln()));
}

#[test]
fn unreduced_losses_keep_all_that_either_operand_knows() {
    let logits = Tensor::<f32, _>::zeros(shape![Batch = 2, Dyn = 3, 1]);
    let losses: Tensor<f32, shape![Batch, 3]> =
        logits.cross_entropy_each(&Tensor::<i16, _>::zeros(shape![Dyn = 2, 3]), &CrossEntropy::default());
    assert_eq!(losses.to_vec(), [0.0; 6]);
    let losses: Tensor<f16, shape![2]> = tensor![f16: 1, 2].into_dyn().mse_loss_each(&tensor![3.0, 3.0]);
    assert_eq!(losses, tensor![f16: 4, 1]);
    assert_eq!(Tensor::scalar(3.0).huber_loss(&Tensor::scalar(1.0), f32::INFINITY).item(), 2.0);
}

#[test]
fn options_show_their_settings() {
    let options = CrossEntropy::new().ignore(0).weights(&tensor![1.0, 2.0]);
    assert_eq!(format!("{options:?}"), "CrossEntropy { ignore: 0, smoothing: 0.0, weights: Some([2]) }");
}
