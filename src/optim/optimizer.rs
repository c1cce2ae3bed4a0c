//! What all the optimisers share: a state for each parameter, and the step.

use std::any::Any;
use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use super::method::{Method, check_not_negative};
use crate::backend::{Array, Backend};
use crate::data::parameters::{named_arrays, update_in_place};
use crate::data::{MapTensors, named};
use crate::dtype::DType;
use crate::error::{Result, ensure, error, fallible};
use crate::storage::{Dims, expect_reuse};

/// An optimiser for models of the type `P`, which is a tensor or any [container](MapTensors) of them, on any backend.
///
/// Make one as [`AdamW`](super::AdamW), [`Adam`](super::Adam) or [`Sgd`](super::Sgd); `M` tells which. A function that is generic
/// over `M`, with no bound, takes any of them.
///
/// The model's *parameters* are its tensors of real or complex floats, apart from [buffers](crate::nn::Buffer) and
/// [quantised](crate::Quantized) weights. The state of a half-precision parameter is kept in `f32`. Settings are checked by
/// [`Self::step`].
///
/// # Examples
///
/// ```
/// use tenshape::optim::{Optimizer, Sgd};
/// use tenshape::prelude::*;
///
/// fn descend<M>(optimizer: &mut Optimizer<M, Tensor<f32, shape![2]>>, x: &mut Tensor<f32, shape![2]>) {
///     let (_, slope) = value_and_grad(x, |x| x.square().sum());
///     optimizer.step(x, &slope);
/// }
/// let mut x = tensor![4.0, -8.0];
/// descend(&mut Sgd::new(&x, 0.25), &mut x);
/// assert_eq!(x, tensor![2.0, -4.0]);
/// ```
#[doc(alias = "Optimiser")]
pub struct Optimizer<M, P> {
    /// A `State<P::Backend>`. To say so would take a bound on `P`, which users' types would have to repeat, and which rustc would
    /// report a second time for a model that is no container.
    state: Box<dyn Any + Send + Sync>,
    types: PhantomData<fn(M, P)>,
}

/// An optimiser without its static types.
#[derive(Clone)]
pub(super) struct State<B: Backend> {
    pub(super) method: Method,
    pub(super) learning_rate: f64,
    weight_decay: f64,
    pub(super) steps: usize,
    pub(super) slots: Vec<Slot<B>>,
}

/// What is kept for one parameter.
#[derive(Clone)]
pub(super) struct Slot<B: Backend> {
    pub(super) path: String,
    dtype: DType,
    dims: Dims,
    frozen: bool,
    decays: bool,
    /// The steps that it was not frozen for.
    pub(super) steps: usize,
    /// What [`Method::state_names`] lists, from its first step on.
    pub(super) moments: Vec<Array<B>>,
}

impl<M, P: MapTensors> Optimizer<M, P> {
    pub(super) fn of(model: &P, method: Method, learning_rate: f64, weight_decay: f64) -> Self {
        expect_reuse();
        let parameters = model.tensors().into_iter().filter(|entry| entry.tensor.is_parameter());
        let slots = parameters.map(|entry| Slot {
            path: entry.path().to_owned(),
            dtype: entry.dtype(),
            dims: Dims::from_slice(entry.dims()),
            frozen: false,
            decays: true,
            steps: 0,
            moments: Vec::new(),
        });
        Self {
            state: Box::new(State::<P::Backend> {
                method,
                learning_rate,
                weight_decay,
                steps: 0,
                slots: slots.collect(),
            }),
            types: PhantomData,
        }
    }

    pub(super) fn state(&self) -> &State<P::Backend> {
        self.state.downcast_ref().expect("the state is on the model's backend")
    }

    pub(super) fn state_mut(&mut self) -> &mut State<P::Backend> {
        self.state.downcast_mut().expect("the state is on the model's backend")
    }

    /// Sets the weight decay. It starts at 0.01 for `AdamW`, and at 0 for the others.
    #[must_use]
    pub fn weight_decay(mut self, weight_decay: f64) -> Self {
        self.state_mut().weight_decay = weight_decay;
        self
    }

    /// Spares from weight decay the parameters for whose [path](crate::TensorRef::path) and lengths `is_spared` is true.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{optim::AdamW, prelude::*};
    ///
    /// let mut model = (tensor![[8.0]], tensor![8.0]);
    /// let mut adam = AdamW::new(&model, 0.5).weight_decay(0.5).without_decay(|_, dims| dims.len() < 2);
    /// adam.step(&mut model, &(tensor![[0.0]], tensor![0.0]));
    /// assert_eq!(model, (tensor![[6.0]], tensor![8.0]));
    /// ```
    #[must_use]
    #[doc(alias = "param_groups")]
    pub fn without_decay(mut self, mut is_spared: impl FnMut(&str, &[usize]) -> bool) -> Self {
        self.state_mut().slots.iter_mut().for_each(|slot| slot.decays &= !is_spared(&slot.path, &slot.dims));
        self
    }

    /// Freezes the parameters for whose [path](crate::TensorRef::path) and lengths `is_frozen` is true, beside any that are frozen. A
    /// step leaves a frozen parameter as it is, and keeps no state for one that has never been stepped.
    ///
    /// `{:?}` shows how many are frozen. To save the time of their gradients too, [detach](crate::MapParameters::detach_tensors) them in the loss.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{optim::Sgd, prelude::*};
    ///
    /// let mut model = [tensor![1.0], tensor![1.0]];
    /// let mut sgd = Sgd::new(&model, 0.5).freeze(|path, _| path == "0");
    /// sgd.step(&mut model, &[tensor![1.0], tensor![1.0]]);
    /// assert_eq!(model, [tensor![1.0], tensor![0.5]]);
    /// ```
    #[must_use]
    #[doc(alias = "requires_grad")]
    pub fn freeze(mut self, mut is_frozen: impl FnMut(&str, &[usize]) -> bool) -> Self {
        self.state_mut().slots.iter_mut().for_each(|slot| slot.frozen |= is_frozen(&slot.path, &slot.dims));
        self
    }

    /// Undoes [`Self::freeze`] for the parameters for which `is_thawed` is true. Each goes on from the state that it had.
    #[must_use]
    #[doc(alias = "unfreeze")]
    pub fn thaw(mut self, mut is_thawed: impl FnMut(&str, &[usize]) -> bool) -> Self {
        self.state_mut().slots.iter_mut().for_each(|slot| slot.frozen &= !is_thawed(&slot.path, &slot.dims));
        self
    }

    /// Returns the learning rate of the next step.
    #[must_use]
    pub fn learning_rate(&self) -> f64 {
        self.state().learning_rate
    }

    /// Sets the learning rate from the next step on. A [`Schedule`](super::Schedule) gives one for each step.
    #[doc(alias = "lr")]
    pub fn set_learning_rate(&mut self, learning_rate: f64) {
        self.state_mut().learning_rate = learning_rate;
    }

    /// Returns the number of steps taken, with those before a checkpoint that was loaded.
    #[must_use]
    pub fn steps(&self) -> usize {
        self.state().steps
    }

    /// Updates each parameter of `model` from the tensor at the same path in `grads`, in one pass and in place. A parameter whose
    /// elements a clone shares is copied first, so the clone keeps its values.
    ///
    /// # Panics
    ///
    /// If a setting is out of its range; if no parameter is left to train; or if `model` or `grads` has other paths, shapes or
    /// dtypes than the model that the optimiser was made for. Nothing has changed then. If memory or a device fails, the
    /// parameters before the one at fault have taken their step.
    #[fallible]
    pub fn step(&mut self, model: &mut P, grads: &P) -> Result<()> {
        self.state().check_settings()?;
        self.state().matching("model", named_arrays(model)?)?;
        let gradients = self.state().matching("grads", named_arrays(grads)?)?;
        update_in_place(model, gradients.clone(), |weights| self.state_mut().step(weights, &gradients))
    }
}

impl<B: Backend> State<B> {
    fn check_settings(&self) -> Result<()> {
        check_not_negative("learning_rate", self.learning_rate)?;
        check_not_negative("weight_decay", self.weight_decay)?;
        let count = self.slots.len();
        ensure!(
            count > 0,
            Value,
            "the model has no parameters: none of its tensors holds floats that can be trained"
        );
        ensure!(
            self.slots.iter().any(|slot| !slot.frozen),
            Value,
            "all {count} of the model's parameters are frozen"
        );
        self.method.check()
    }

    /// The arrays of the parameters of `argument`, if they are like those of the optimiser's model.
    pub(super) fn matching(&self, argument: &str, found: Vec<(String, Array<B>)>) -> Result<Vec<Array<B>>> {
        if !self.slots.iter().map(|slot| &slot.path).eq(found.iter().map(|(path, _)| path)) {
            let paths: HashSet<&String> = found.iter().map(|(path, _)| path).collect();
            if let Some(slot) = self.slots.iter().find(|slot| !paths.contains(&slot.path)) {
                return Err(error!(
                    Shape,
                    "`{argument}` lacks {}, which the optimiser was made for",
                    named(&slot.path)
                ));
            }
            let known =
                self.slots.iter().zip(&found).take_while(|(slot, (path, _))| slot.path == *path).count();
            let extra = named(&found[known].0);
            return Err(error!(Shape, "`{argument}` has {extra}, which the optimiser was not made for"));
        }
        for (slot, (path, x)) in self.slots.iter().zip(&found) {
            let differs = |has: &dyn fmt::Display, made_for: &dyn fmt::Display| {
                format!(
                    "{} has {has} in `{argument}`, but the optimiser was made for {made_for}",
                    named(path)
                )
            };
            ensure!(x.dtype == slot.dtype, DType, "{}", differs(&x.dtype, &slot.dtype));
            let (has, made_for) = (x.dims(), &slot.dims[..]);
            ensure!(
                has == made_for,
                Shape,
                "{}",
                differs(&format!("shape {has:?}"), &format!("{made_for:?}"))
            );
        }
        Ok(found.into_iter().map(|(_, x)| x).collect())
    }

    fn step(&mut self, weights: &mut [Array<B>], gradients: &[Array<B>]) -> Result<()> {
        for ((slot, weight), gradient) in self.slots.iter_mut().zip(weights).zip(gradients) {
            if slot.frozen || weight.len() == 0 {
                continue;
            }
            let count = self.method.state_names().len();
            if slot.moments.len() != count {
                slot.moments =
                    vec![weight.zeros(&[])?.cast(weight.dtype.working())?.broadcast(&slot.dims)?; count];
            }
            let decay = if slot.decays { self.weight_decay } else { 0.0 };
            B::descend(
                &self.method.descent(self.learning_rate, decay, slot.steps + 1),
                weight,
                gradient,
                &mut slot.moments,
            )?;
            slot.steps += 1;
        }
        self.steps += 1;
        Ok(())
    }
}

/// The clone shares the state's elements until either takes a step.
impl<M, P: MapTensors> Clone for Optimizer<M, P> {
    fn clone(&self) -> Self {
        Self { state: Box::new(self.state().clone()), types: PhantomData }
    }
}

impl<M, P: MapTensors> fmt::Debug for Optimizer<M, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(self.state().method.name())
            .field("learning_rate", &self.state().learning_rate)
            .field("weight_decay", &self.state().weight_decay)
            .field("steps", &self.state().steps)
            .field("parameters", &self.state().slots.len())
            .field("frozen", &self.state().slots.iter().filter(|slot| slot.frozen).count())
            .finish_non_exhaustive()
    }
}
