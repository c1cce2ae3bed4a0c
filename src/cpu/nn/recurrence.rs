//! The steps of an LSTM or a GRU. Each is one matrix product, and one pass over its result.

use smallvec::smallvec;

use super::rows::load;
use crate::backend::fused::operands;
use crate::backend::recurrence::{Cell, RecurrenceOp};
use crate::backend::{Array, Cpu, Outputs, Primitives};
use crate::cpu::machine::isa::dispatch;
use crate::dtype::{BinaryOp, with_dtype};
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector, sigmoid, tanh};

/// The values that a step saves for each unit: four that the cell chooses, and the carry that it was given.
const SAVED: usize = 5;

/// A cell with `G` gates, on a register of units.
trait Formula<const G: usize> {
    /// From the projections of the input and of the hidden state, gives the next hidden state and carry, and what to save.
    fn forward<V: Vector>(x: [V; G], h: [V; G], carry: V) -> ([V; 2], [V; SAVED]);
    /// From the gradients by the next hidden state and carry, gives those by the two projections and by the carry.
    fn backward<V: Vector>(by_next: [V; 2], saved: [V; SAVED]) -> ([[V; G]; 2], V);
}

#[inline(always)]
fn complement<V: Vector>(x: V) -> V {
    x.constant(1.0) - x
}

struct Lstm;

impl Formula<4> for Lstm {
    #[inline(always)]
    fn forward<V: Vector>(x: [V; 4], h: [V; 4], carry: V) -> ([V; 2], [V; SAVED]) {
        let [input, forget, output] = [sigmoid(x[0] + h[0]), sigmoid(x[1] + h[1]), sigmoid(x[3] + h[3])];
        let candidate = tanh(x[2] + h[2]);
        let next = forget * carry + input * candidate;
        ([output * tanh(next), next], [input, forget, candidate, output, carry])
    }

    #[inline(always)]
    fn backward<V: Vector>([by_hidden, by_carry]: [V; 2], saved: [V; SAVED]) -> ([[V; 4]; 2], V) {
        let [input, forget, candidate, output, carry] = saved;
        let squashed = tanh(forget * carry + input * candidate);
        let by_next = by_carry + by_hidden * output * complement(squashed * squashed);
        let by_sums = [
            by_next * candidate * input * complement(input),
            by_next * carry * forget * complement(forget),
            by_next * input * complement(candidate * candidate),
            by_hidden * squashed * output * complement(output),
        ];
        ([by_sums; 2], by_next * forget)
    }
}

struct Gru;

impl Formula<3> for Gru {
    #[inline(always)]
    fn forward<V: Vector>(x: [V; 3], h: [V; 3], carry: V) -> ([V; 2], [V; SAVED]) {
        let [reset, update] = [sigmoid(x[0] + h[0]), sigmoid(x[1] + h[1])];
        let candidate = tanh(reset * h[2] + x[2]);
        ([(carry - candidate) * update + candidate; 2], [reset, update, candidate, h[2], carry])
    }

    #[inline(always)]
    fn backward<V: Vector>([by_hidden, by_carry]: [V; 2], saved: [V; SAVED]) -> ([[V; 3]; 2], V) {
        let ([reset, update, candidate, recalled, carry], by_next) = (saved, by_hidden + by_carry);
        let by_candidate = by_next * complement(update) * complement(candidate * candidate);
        let by_reset = by_candidate * recalled * reset * complement(reset);
        let by_update = by_next * (carry - candidate) * update * complement(update);
        ([[by_reset, by_update, by_candidate], [by_reset, by_update, by_candidate * reset]], by_next * update)
    }
}

/// Some units of one sample, which fill at most a register. Each array has a row for each sample, made of blocks of `size`.
#[derive(Clone, Copy)]
struct Units<I> {
    isa: I,
    size: usize,
    row: usize,
    start: usize,
    len: usize,
}

impl<I: Isa> Units<I> {
    #[inline(always)]
    fn for_each<T: Lane>(isa: I, [batch, size]: [usize; 2], mut visit: impl FnMut(Self)) {
        for row in 0..batch {
            for start in (0..size).step_by(Native::<T, I>::LEN) {
                visit(Self { isa, size, row, start, len: Native::<T, I>::LEN.min(size - start) });
            }
        }
    }

    /// Their values in each block, from rows of `N` blocks.
    #[inline(always)]
    fn read<T: Lane, const N: usize>(self, rows: &[T]) -> [Native<T, I>; N] {
        let mut blocks = [rows; N];
        for (index, block) in blocks.iter_mut().enumerate() {
            *block = &rows[(self.row * N + index) * self.size..];
        }
        load(self.isa, blocks, self.start, self.len)
    }

    #[inline(always)]
    fn write<T: Lane, const N: usize>(self, rows: &mut [T], values: [Native<T, I>; N]) {
        for (index, value) in values.into_iter().enumerate() {
            let slots = &mut rows[(self.row * N + index) * self.size + self.start..][..self.len];
            if self.len == Native::<T, I>::LEN { value.store(slots) } else { value.overwrite_first(slots) }
        }
    }
}

fn blank<T: Lane>(dims: &[usize]) -> Result<Array<Cpu>> {
    Array::build(T::DTYPE, dims, |output| {
        let len = output.remaining();
        Ok(_ = output.writer::<T>().slots(len))
    })
}

fn elements<T: Lane>(x: &Array<Cpu>) -> &[T] {
    x.as_slice().expect("it is contiguous")
}

/// The elements of `x` from `step` on, along its first axis.
fn from_step<T: Lane>(x: &mut Array<Cpu>, step: usize) -> &mut [T] {
    let start = x.len() / x.dims()[0] * step;
    &mut x.as_mut_slice().expect("no view of it is left")[start..]
}

/// The matrix at `step` of `x`, times `weight`.
fn project(x: &Array<Cpu>, step: usize, weight: &Array<Cpu>) -> Result<Array<Cpu>> {
    Cpu::matmul(&x.clone().narrow(0, step, 1).reshape(&x.dims()[1..])?, weight)?.contiguous()
}

fn forward<T: Lane, const G: usize, F: Formula<G>>(
    op: RecurrenceOp,
    inputs: &[&Array<Cpu>; 5],
) -> Result<Outputs<Cpu>> {
    let [x, weight, bias, hidden, carry] = *inputs;
    let (x, bias, hidden) =
        (x.clone().contiguous()?, bias.clone().contiguous()?, hidden.clone().contiguous()?);
    let (length, batch, size) = (x.dims()[0], hidden.dims()[0], hidden.dims()[1]);
    // Every step packs the weight, which is quickest along rows. For a few steps that does not repay a copy.
    let weight = weight.clone().transpose();
    let weight = if length < 8 { weight } else { weight.contiguous()? };
    let kept = if op == RecurrenceOp::ForwardWithGates { length } else { 1 };
    let (mut hiddens, mut saved) =
        (blank::<T>(&[length + 1, batch, size])?, blank::<T>(&[kept, batch, SAVED * size])?);
    from_step(&mut hiddens, 0)[..hidden.len()].copy_from_slice(elements::<T>(&hidden));
    let mut carry = Cpu::copy(carry)?;

    for (step, x) in elements::<T>(&x).chunks_exact(batch * G * size).enumerate() {
        let projection = project(&hiddens, step, &weight)?;
        let (projection, bias) = (elements::<T>(&projection), elements::<T>(&bias));
        let (hidden, carry) = (from_step::<T>(&mut hiddens, step + 1), from_step::<T>(&mut carry, 0));
        let saved = from_step::<T>(&mut saved, step % kept);
        dispatch!(isa => Units::for_each::<T>(isa, [batch, size], #[inline(always)] |units| {
            let (mut h, bias) = (units.read::<T, G>(projection), Units { row: 0, ..units }.read::<T, G>(bias));
            for gate in 0..G {
                h[gate] = h[gate] + bias[gate];
            }
            let [old] = units.read(carry);
            let (next, values) = F::forward(units.read(x), h, old);
            units.write(hidden, [next[0]]);
            units.write(carry, [next[1]]);
            units.write(saved, values);
        }));
    }
    Ok(if op == RecurrenceOp::Forward { smallvec![hiddens, carry] } else { smallvec![hiddens, carry, saved] })
}

fn backward<T: Lane, const G: usize, F: Formula<G>>(
    cell: Cell,
    inputs: &[&Array<Cpu>; 4],
) -> Result<Outputs<Cpu>> {
    let [by_hiddens, by_carry, weight, saved] = *inputs;
    let (by_hiddens, saved) = (by_hiddens.clone().contiguous()?, saved.clone().contiguous()?);
    let (length, batch, size) = (saved.dims()[0], by_carry.dims()[0], by_carry.dims()[1]);
    let (mut by_carry, mut through_weight) = (Cpu::copy(by_carry)?, blank::<T>(&[batch, size])?);
    let mut by_projections = blank::<T>(&[length, batch, G * size])?;
    // An LSTM adds its two projections, so they have one gradient.
    let mut by_x = (cell == Cell::Gru).then(|| blank::<T>(by_projections.dims())).transpose()?;

    for (step, saved) in elements::<T>(&saved).chunks_exact(batch * SAVED * size).enumerate().rev() {
        let (direct, indirect) =
            (&elements::<T>(&by_hiddens)[(step + 1) * batch * size..], elements::<T>(&through_weight));
        let (by_projection, by_carry) =
            (from_step::<T>(&mut by_projections, step), from_step::<T>(&mut by_carry, 0));
        let mut by_x = by_x.as_mut().map(|by_x| from_step::<T>(by_x, step));
        dispatch!(isa => Units::for_each::<T>(isa, [batch, size], #[inline(always)] |units| {
            let ([direct], [indirect], [later]) = (units.read(direct), units.read(indirect), units.read(by_carry));
            let (by_gates, earlier) = F::backward([direct + indirect, later], units.read(saved));
            if let Some(by_x) = &mut by_x {
                units.write(by_x, by_gates[0]);
            }
            units.write(by_projection, by_gates[1]);
            units.write(by_carry, [earlier]);
        }));
        through_weight = project(&by_projections, step, weight)?;
    }
    let by_hidden =
        through_weight.binary(BinaryOp::Add, by_hiddens.narrow(0, 0, 1).reshape(&[batch, size])?)?;
    Ok(smallvec![by_x.unwrap_or_else(|| by_projections.clone()), by_projections, by_hidden, by_carry])
}

pub(crate) fn run(op: RecurrenceOp, cell: Cell, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    with_dtype!(inputs[0].dtype, T in [F32 F64] => match (op, cell) {
        (RecurrenceOp::Backward, Cell::Lstm) => backward::<T, 4, Lstm>(cell, operands(inputs)),
        (RecurrenceOp::Backward, Cell::Gru) => backward::<T, 3, Gru>(cell, operands(inputs)),
        (_, Cell::Lstm) => forward::<T, 4, Lstm>(op, operands(inputs)),
        (_, Cell::Gru) => forward::<T, 3, Gru>(op, operands(inputs)),
    })
}
