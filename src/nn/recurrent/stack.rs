//! The tensors of a recurrent layer by name, and running them over a sequence.

use std::any::Any;
use std::collections::BTreeMap;

use super::sizes::RecurrentSizes;
use crate::backend::recurrence::{Cell, RecurrenceOp, compose};
use crate::backend::{Array, Backend, Cpu, FusedOp};
use crate::error::{Result, ensure, error};
use crate::grad::Grad;
use crate::nn::linear::affine;
use crate::nn::sizes::{check_field, check_sequences};
use crate::shape::Structure;
use crate::storage::Dims;

/// The tensors of one direction of one layer, in PyTorch's order.
pub const KINDS: [&str; 4] = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"];

/// How many layers and directions there are.
#[derive(Clone, Copy)]
pub struct Plan {
    pub layers: usize,
    pub directions: usize,
}

/// PyTorch's name for a tensor.
pub fn name(kind: &str, layer: usize, direction: usize) -> String {
    format!("{kind}_l{layer}{}", if direction == 0 { "" } else { "_reverse" })
}

impl Plan {
    /// Finds the plan from which names there are, and checks it against the type `S`.
    pub fn of<S: RecurrentSizes>(has: impl Fn(&str) -> bool) -> Result<Self> {
        let layers = 1 + (1..).take_while(|&layer| has(&name(KINDS[0], layer, 0))).count();
        let directions = 1 + usize::from(has(&name(KINDS[0], 0, 1)));
        let typed = <(S::Layers, S::Directions)>::PATTERN;
        ensure!(
            typed.check(&[layers, directions]).is_ok(),
            Shape,
            "the tensors are for [layers, directions] = [{layers}, {directions}], but the layer's type has {typed}"
        );
        Ok(Self { layers, directions })
    }

    /// Each layer and direction, in the order of their states.
    pub fn cells(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.layers).flat_map(move |layer| (0..self.directions).map(move |direction| (layer, direction)))
    }

    /// The shapes of a layer's [`KINDS`].
    pub fn dims(self, cell: Cell, [inputs, size]: [usize; 2], layer: usize) -> [Dims; 4] {
        let rows = size.saturating_mul(cell.gates());
        let columns = if layer == 0 { inputs } else { size.saturating_mul(self.directions) };
        [&[rows, columns][..], &[rows, size], &[rows], &[rows]].map(Dims::from_slice)
    }
}

/// A weight and its bias.
type Projection<B> = (Array<B>, Option<Array<B>>);

/// All the tensors of a layer, on the backend that it runs on.
pub struct Stack<B: Backend> {
    pub cell: Cell,
    pub plan: Plan,
    /// The features of the input and of a state.
    pub sizes: [usize; 2],
    pub tensors: BTreeMap<String, Array<B>>,
}

impl<B: Backend> Stack<B> {
    /// The weights and the biases of one direction of one layer, checked and in the working dtype.
    fn tensors_of(&self, layer: usize, direction: usize) -> Result<[Projection<B>; 2]> {
        let dims = self.plan.dims(self.cell, self.sizes, layer);
        let get = |kind: usize| {
            let name = name(KINDS[kind], layer, direction);
            let Some(tensor) = self.tensors.get(&name) else { return Ok(None) };
            check_field(&name, tensor.dims(), &dims[kind])?;
            tensor.clone().cast(tensor.dtype.working()).map(Some)
        };
        let weight = |kind| {
            get(kind)?.ok_or_else(|| error!(Value, "`{}` is missing", name(KINDS[kind], layer, direction)))
        };
        Ok([(weight(0)?, get(2)?), (weight(1)?, get(3)?)])
    }

    /// Runs one direction of one layer over `[length, batch, features]`. Returns the output, and the last hidden state and carry.
    fn sweep(
        &self,
        x: &Array<B>,
        layer: usize,
        direction: usize,
        state: [Array<B>; 2],
    ) -> Result<[Array<B>; 3]> {
        let [(weight_ih, bias_ih), (weight, bias)] = self.tensors_of(layer, direction)?;
        let ordered = |x: Array<B>| if direction == 0 { x } else { x.flip(0) };
        let x = affine::<B, B, B>(ordered(x.clone()), weight_ih, bias_ih)?;
        let bias = bias.map_or_else(|| weight.zeros(&weight.dims()[..1]), Ok)?;
        let (operands, backend) = ([&x, &weight, &bias, &state[0], &state[1]], x.backend() as &dyn Any);
        let [hiddens, carry] = if x.len() > 0 && (backend.is::<Cpu>() || backend.is::<Grad<Cpu>>()) {
            let results = B::fused_op(FusedOp::Recurrence(RecurrenceOp::Forward, self.cell), &operands)?;
            [results[0].clone(), results[1].clone()]
        } else {
            compose(self.cell, operands)?
        };
        let length = x.dims()[0];
        Ok([ordered(hiddens.clone().narrow(0, 1, length)), hiddens.narrow(0, length, 1), carry.unsqueeze(0)])
    }

    /// Runs every layer over `[batch, length, features]`. Returns the output, and all the last hidden states and carries.
    pub fn run(&self, x: Array<B>, state: Option<[Array<B>; 2]>) -> Result<[Array<B>; 3]> {
        let ([batch, _], dtype) = (check_sequences("input", x.dims(), self.sizes[0])?, x.dtype);
        let (Plan { layers, directions }, size) = (self.plan, self.sizes[1]);
        let dims = [layers * directions, batch, size];
        let state = match state {
            Some(state) => state,
            None => [x.zeros(&dims)?, x.zeros(&dims)?],
        };
        for found in state.iter().map(Array::dims) {
            ensure!(
                found == dims,
                Shape,
                "the state has shape {found:?}, but an input of shape {:?} needs {dims:?}",
                x.dims()
            );
        }

        let mut x = x.permute(&[1, 0, 2]).cast(dtype.working())?;
        let (mut hiddens, mut carries) = (Vec::new(), Vec::new());
        for layer in 0..layers {
            let mut outputs = Vec::new();
            for direction in 0..directions {
                let first = |all: &Array<B>| {
                    all.clone().narrow(0, hiddens.len(), 1).reshape(&dims[1..])?.cast(x.dtype)
                };
                let [output, hidden, carry] =
                    self.sweep(&x, layer, direction, [first(&state[0])?, first(&state[1])?])?;
                outputs.push(output);
                hiddens.push(hidden);
                carries.push(carry);
            }
            x = if directions == 1 { outputs.swap_remove(0) } else { B::concat(&outputs, 2)? };
        }
        Ok([
            x.permute(&[1, 0, 2]).cast(dtype)?,
            B::concat(&hiddens, 0)?.cast(dtype)?,
            B::concat(&carries, 0)?.cast(dtype)?,
        ])
    }
}
