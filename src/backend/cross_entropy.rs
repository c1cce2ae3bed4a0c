//! Cross-entropy between rows of logits and their labels, and its gradient.

use super::{Array, Backend, FusedOp, Outputs, Primitives, Term};
use crate::error::{Error, Result, error};

/// `x` is not empty, and has any float dtype and any strides. The other floats are in its working dtype. Whatever has a
/// value for each row has the shape of `x`, with the last axis at length 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CrossEntropyOp {
    /// The [`Operands`] give `[losses, saved]`. What `saved` holds is up to the backend, and it takes no gradient.
    Forward,
    /// `[g, saved]` and the [`Operands`] give the gradient by `x`.
    Backward,
}

/// A row's loss is `-hard * log_softmax(x)[label] - sum(soft * log_softmax(x))`. Only `x` takes a gradient.
pub struct Operands<'a, B: Primitives> {
    pub x: &'a Array<B>,
    /// An `i64` for each row. One that is not a class is an error.
    pub labels: &'a Array<B>,
    /// A weight for each row.
    pub hard: &'a Array<B>,
    /// A weight for each class, if the labels are smoothed.
    pub soft: Option<&'a Array<B>>,
}

impl<'a, B: Backend> Operands<'a, B> {
    pub fn new(inputs: &[&'a Array<B>]) -> Self {
        Self { x: inputs[0], labels: inputs[1], hard: inputs[2], soft: inputs.get(3).copied() }
    }

    pub fn log_softmax(&self) -> Result<Array<B>> {
        Array::fused(FusedOp::LogSoftmax, &[&Term::of(self.x).0?])
    }
}

#[cold]
pub fn bad_label(label: i64, position: usize, classes: usize) -> Error {
    error!(Index, "label {label} at position {position} is neither in 0..{classes} nor the ignored label")
}

/// The forward op from the primitives. It saves the logarithms of the probabilities.
#[cfg(feature = "gpu")]
pub fn compose_forward<B: Backend>(operands: &Operands<'_, B>) -> Result<Outputs<B>> {
    use crate::dtype::Scalar;
    use crate::storage::AxisSet;

    let (logs, last) = (operands.log_softmax()?, operands.x.rank() - 1);
    // `gather` counts a negative index from the end, so such a label is moved out of its range.
    let (labels, classes) = (|| Term::of(operands.labels), Scalar::Unsigned(logs.dims()[last] as u64));
    let labels = (labels() - classes).if_else(labels().less(Scalar::Signed(0)), labels()).0?;
    let mut total = Term(B::gather(&logs, last, &labels)).times(Term::of(operands.hard));
    if let Some(soft) = operands.soft {
        total = total + Term::of(&logs).times(Term::of(soft)).sum(AxisSet::one(last));
    }
    Ok(smallvec::smallvec![total.taken_from(0.0).0?, logs])
}

/// The backward op from the primitives, given the logarithms of the probabilities.
pub fn compose_backward<B: Backend>(
    g: &Array<B>,
    logs: &Array<B>,
    operands: &Operands<'_, B>,
) -> Result<Outputs<B>> {
    let g = (-Term::of(g)).0?;
    let by_logs = match operands.soft {
        Some(soft) => Term::of(&g).times(Term::of(soft)).0?,
        None => logs.zeros(logs.dims())?,
    };
    let at_labels = Term::new(g).times(Term::of(operands.hard)).0?;
    let by_logs = B::scatter_add(by_logs, logs.rank() - 1, operands.labels, &at_labels)?;
    B::fused_op(FusedOp::LogSoftmaxBackward, &[&by_logs, logs])
}
