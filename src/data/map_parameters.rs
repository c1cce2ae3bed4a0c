//! What training does to a whole container: initialising it, and stopping its gradient.

use super::map::replace_each;
use super::{Leaf, MapTensors, Visitor, rebuild};
use crate::backend::{Array, Backend};
use crate::dtype::Inexact;
use crate::error::{Report, Result};
use crate::shape::DynShape;
use crate::tensor::Tensor;

/// Methods of every [`MapTensors`] container, for the parameters of a model. The prelude brings them into scope.
pub trait MapParameters: MapTensors {
    /// As [`MapTensors::map_tensors`], but `f` also takes each tensor's [path](crate::TensorRef::path), and [buffers](crate::nn::Buffer) stay as
    /// they are. Use it to initialise a model in your own way.
    ///
    /// # Panics
    ///
    /// As that does. [`Self::try_map_parameters`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{nn::BatchNorm, prelude::*};
    ///
    /// let norm = BatchNorm::<f32, _>::new(shape![1]);
    /// let norm = norm.map_parameters::<f32>(|path, x| x.full_like(if path == "bias" { 0.5 } else { 2.0 }));
    /// assert_eq!([norm.weight, norm.bias, norm.running_var.get()], [tensor![2.0], tensor![0.5], tensor![1.0]]);
    /// ```
    #[must_use]
    #[track_caller]
    #[doc(alias("apply", "named_parameters"))]
    fn map_parameters<T: Inexact>(
        &self,
        f: impl FnMut(&str, &Tensor<T, DynShape, Self::Backend>) -> Tensor<T, DynShape, Self::Backend>,
    ) -> Self {
        self.try_map_parameters(f).or_panic()
    }

    /// As [`Self::map_parameters`], but returns an error where that panics.
    fn try_map_parameters<T: Inexact>(
        &self,
        mut f: impl FnMut(&str, &Tensor<T, DynShape, Self::Backend>) -> Tensor<T, DynShape, Self::Backend>,
    ) -> Result<Self> {
        replace_each(self, T::DTYPE, &mut |leaf| match leaf.is_parameter {
            true => Ok(f(&leaf.path.to_string(), &Tensor::from_array(leaf.array)).into_array()),
            false => Ok(leaf.array),
        })
        .in_op("map_parameters")
    }

    /// Returns the container with each tensor [detached](Tensor::detach), so that no gradient is computed for it. No elements
    /// are copied, and each [`Buffer`](crate::nn::Buffer) is shared with the original.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let model = (vec![tensor![2.0], tensor![3.0]], tensor![5.0]);
    /// let (_, grads) = value_and_grad(&model, |(body, head)| {
    ///     let body = body.detach_tensors();
    ///     (&body[0] * &body[1] * head).sum()
    /// });
    /// assert_eq!(grads, (vec![tensor![0.0], tensor![0.0]], tensor![6.0]));
    /// ```
    // A method called `detach` would take over the calls on a `Box` or an `Arc` of one tensor.
    #[must_use]
    #[doc(alias("detach", "requires_grad_", "stop_gradient"))]
    fn detach_tensors(&self) -> Self {
        rebuild(self, &mut Detach).expect("detaching changes no shape or backend")
    }
}

#[diagnostic::do_not_recommend]
impl<P: MapTensors> MapParameters for P {}

/// Cuts each tensor off from its gradient.
struct Detach;

impl Visitor for Detach {
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>> {
        leaf.keep().map(To::detach)
    }

    fn links_buffers(&self) -> bool {
        true
    }
}
