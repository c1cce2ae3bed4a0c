//! The typed layers.

use std::collections::BTreeMap;

use super::sizes::RecurrentSizes;
use super::stack::{KINDS, Plan, Stack, name};
use crate::backend::recurrence::Cell;
use crate::backend::{Array, Backend, Cpu, JoinBackend};
use crate::dtype::Float;
use crate::error::{Result, fallible};
use crate::nn::sizes::Sequences;
use crate::shape::{Dim, Dyn, DynShape};
use crate::tensor::Tensor;
#[cfg(feature = "rand")]
use crate::{error::ensure, nn::init, ops::Generator, shape::IntoShape, tensor::checked_dims};

/// Draws all the tensors of a layer, in PyTorch's order.
#[cfg(feature = "rand")]
fn draw<T: Float>(
    cell: Cell,
    sizes: &[usize],
    generator: &mut Generator,
) -> Result<BTreeMap<String, Tensor<T, DynShape>>> {
    let [layers, directions] = [2, 3].map(|axis| sizes.get(axis).copied().unwrap_or(1));
    ensure!(layers > 0, Value, "the number of layers must be at least 1, but is 0");
    ensure!(
        matches!(directions, 1 | 2),
        Value,
        "the number of directions must be 1 or 2, but is {directions}"
    );
    let (plan, mut tensors) = (Plan { layers, directions }, BTreeMap::new());
    for (layer, direction) in plan.cells() {
        for (kind, dims) in KINDS.into_iter().zip(plan.dims(cell, [sizes[0], sizes[1]], layer)) {
            tensors.insert(name(kind, layer, direction), init::uniform(&dims, sizes[1] as f64, generator)?);
        }
    }
    Ok(tensors)
}

macro_rules! layers {
    ($($(#[$doc:meta])* $Layer:ident, $gates:literal;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $Layer<T: Float, S: RecurrentSizes, B: Backend = Cpu> {
            #[doc = concat!("`[", $gates, " * hidden, inputs]`")]
            pub weight_ih_l0: Tensor<T, (Dyn, S::Inputs), B>,
            #[doc = concat!("`[", $gates, " * hidden, hidden]`")]
            pub weight_hh_l0: Tensor<T, (Dyn, S::Hidden), B>,
            #[doc = concat!("`[", $gates, " * hidden]`")]
            pub bias_ih_l0: Option<Tensor<T, (Dyn,), B>>,
            #[doc = concat!("`[", $gates, " * hidden]`")]
            pub bias_hh_l0: Option<Tensor<T, (Dyn,), B>>,
            /// The tensors of the later layers and of the reverse direction, by PyTorch's names, such as `weight_ih_l1` and
            /// `bias_hh_l0_reverse`. They are listed and saved under those names alone, as if they were fields.
            pub others: BTreeMap<String, Tensor<T, DynShape, B>>,
        }

        #[cfg(feature = "rand")]
        impl<T: Float, S: RecurrentSizes> $Layer<T, S> {
            /// Returns a layer whose weights and biases are uniform within `±1 / sqrt(hidden)`. It needs the feature `rand`.
            ///
            /// # Panics
            ///
            /// If there are no layers, the directions are not 1 or 2, or the weights do not fit in memory.
            #[fallible($Layer)]
            pub fn new(sizes: impl IntoShape<Output = S>, generator: &mut Generator) -> Result<Self> {
                let mut others = draw(Cell::$Layer, &checked_dims(&sizes)?, generator)?;
                let mut first = |kind| others.remove(&name(kind, 0, 0)).expect("there is a first layer");
                let [weight_ih, weight_hh, bias_ih, bias_hh] = KINDS.map(&mut first);
                Ok(Self {
                    weight_ih_l0: weight_ih.try_into_shape()?,
                    weight_hh_l0: weight_hh.try_into_shape()?,
                    bias_ih_l0: Some(bias_ih.try_into_shape()?),
                    bias_hh_l0: Some(bias_hh.try_into_shape()?),
                    others,
                })
            }
        }

        impl<T: Float, S: RecurrentSizes, B: Backend> $Layer<T, S, B> {
            /// Returns this layer with no biases: PyTorch's `bias=False`.
            #[must_use]
            pub fn without_bias(mut self) -> Self {
                self.others.retain(|name, _| !name.starts_with("bias"));
                Self { bias_ih_l0: None, bias_hh_l0: None, ..self }
            }

            /// Brings the layer and `x` to one backend, and runs it.
            fn run<D: Backend + JoinBackend<B, Output = C>, C: Backend>(
                &self,
                x: Array<D>,
                state: Option<[Array<C>; 2]>,
            ) -> Result<[Array<C>; 3]> {
                let [x, weight_ih] = <D as JoinBackend<B>>::join(x, self.weight_ih_l0.array())?;
                let sizes = [weight_ih.dims()[1], self.weight_hh_l0.dims()[1]];
                let [bias_ih, bias_hh] = [&self.bias_ih_l0, &self.bias_hh_l0].map(|bias| bias.as_ref().map(Tensor::array));
                let mut tensors = BTreeMap::from([(name(KINDS[0], 0, 0), weight_ih)]);
                let first = KINDS[1..].iter().zip([Some(self.weight_hh_l0.array()), bias_ih, bias_hh]);
                let first = first.filter_map(|(kind, tensor)| Some((name(kind, 0, 0), tensor?)));
                for (name, tensor) in first.chain(self.others.iter().map(|(name, tensor)| (name.clone(), tensor.array()))) {
                    tensors.insert(name, C::receive(x.backend(), &tensor)?);
                }
                let plan = Plan::of::<S>(|name| tensors.contains_key(name))?;
                Stack { cell: Cell::$Layer, plan, sizes, tensors }.run(x, state)
            }
        }
    )+};
}

layers! {
    /// A long short-term memory, with the sizes `shape![inputs, hidden]`.
    ///
    /// A third size is the number of layers, and a fourth the number of directions. So PyTorch's
    /// `LSTM(10, 20, 3, bidirectional=True)` has the sizes `shape![10, 20, 3, 2]`. Inputs are `[batch, length, inputs]`, as with
    /// `batch_first=True`. The rows of each weight are those of the input gate, the forget gate, the candidate and the output gate.
    ///
    /// # Examples
    ///
    /// ```
    /// # #[cfg(feature = "rand")] {
    /// use tenshape::{nn::Lstm, prelude::*};
    ///
    /// let lstm = Lstm::new(shape![3, 8], &mut Generator::new(0));
    /// let x = Tensor::<f32, _>::ones(shape![2, 5, 3]);
    /// let (y, (hidden, _cell)) = lstm.forward(&x, None);
    /// assert_eq!((y.dims(), hidden.dims()), (&[2, 5, 8][..], &[1, 2, 8][..]));
    ///
    /// // The same sequence, in two parts.
    /// let (_, state) = lstm.forward(&x.slice(s![.., ..4]), None);
    /// let (last, _) = lstm.forward(&x.slice(s![.., 4..]), Some(&state));
    /// assert_close!(last, y.slice(s![.., 4..]), atol = 1e-6);
    /// # }
    /// ```
    Lstm, 4;

    /// A gated recurrent unit. Its sizes and inputs are as those of [`Lstm`], and its state is one tensor. The rows of each weight
    /// are those of the reset gate, the update gate and the candidate.
    ///
    /// # Examples
    ///
    /// ```
    /// # #[cfg(feature = "rand")] {
    /// use tenshape::{nn::Gru, prelude::*};
    ///
    /// let gru = Gru::new(shape![3, 8, 2], &mut Generator::new(0));
    /// let (y, state) = gru.forward(&Tensor::<f32, _>::ones(shape![4, 5, 3]), None);
    /// let state: Tensor<f32, shape![2, 4, 8]> = state;
    /// assert_eq!(state.slice(s![-1]), y.slice(s![.., -1]));
    /// # }
    /// ```
    Gru, 3;
}

#[allow(clippy::type_complexity, reason = "an alias would hide the types from the docs")]
impl<T: Float, S: RecurrentSizes, B: Backend> Lstm<T, S, B> {
    /// Returns the last layer's hidden state at each position of `x`, and the final hidden and cell states.
    ///
    /// Each state is `[layers * directions, batch, hidden]`. Without a `state`, both start as zeros. With two directions, the
    /// output has the features of the forward one and then those of the reverse.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not fit.
    #[fallible(Lstm)]
    pub fn forward<X, N: Dim, L: Dim, D, C: Backend>(
        &self,
        x: &Tensor<T, X, D>,
        state: Option<&(Tensor<T, (S::States, N, S::Hidden), C>, Tensor<T, (S::States, N, S::Hidden), C>)>,
    ) -> Result<(
        Tensor<T, (N, L, S::Outputs), C>,
        (Tensor<T, (S::States, N, S::Hidden), C>, Tensor<T, (S::States, N, S::Hidden), C>),
    )>
    where
        X: Sequences<S::Inputs, Batch = N, Length = L>,
        D: Backend + JoinBackend<B, Output = C>,
    {
        let [y, hidden, cell] =
            self.run(x.array(), state.map(|(hidden, cell)| [hidden.array(), cell.array()]))?;
        Ok((Tensor::typed(y)?, (Tensor::typed(hidden)?, Tensor::typed(cell)?)))
    }
}

#[allow(clippy::type_complexity, reason = "an alias would hide the types from the docs")]
impl<T: Float, S: RecurrentSizes, B: Backend> Gru<T, S, B> {
    /// Returns the last layer's state at each position of `x`, and the final state, as [`Lstm::forward`] does.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not fit.
    #[fallible(Gru)]
    pub fn forward<X, N: Dim, L: Dim, D, C: Backend>(
        &self,
        x: &Tensor<T, X, D>,
        state: Option<&Tensor<T, (S::States, N, S::Hidden), C>>,
    ) -> Result<(Tensor<T, (N, L, S::Outputs), C>, Tensor<T, (S::States, N, S::Hidden), C>)>
    where
        X: Sequences<S::Inputs, Batch = N, Length = L>,
        D: Backend + JoinBackend<B, Output = C>,
    {
        let [y, hidden, _] = self.run(x.array(), state.map(|hidden| [hidden.array(), hidden.array()]))?;
        Ok((Tensor::typed(y)?, Tensor::typed(hidden)?))
    }
}
