//! One pass over memory for a whole expression of `f32` or `f64`.
//!
//! Only [`whole_vectors`] is compiled for each expression. The driver hands it contiguous slices.

use super::arithmetic::{self, Right};
use super::unary::on_slice;
use crate::backend::builtin::{Attributes, Builtin};
use crate::backend::{Array, Cpu, Program, Step};
use crate::cpu::machine::isa::{Registers, dispatch};
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::kernel::Kernel;
use crate::cpu::traversal::{convert, driver};
use crate::dtype::{BinaryOp, Convert, DType, with_dtype};
use crate::error::Result;
use crate::math::{self, Isa, Lane, MAX_LANES, Vector};
use crate::storage::nest::MAX_OPERANDS;
use crate::storage::{Layout, Output, Scratch, Slice, View};

/// The most tensors that one loop reads.
pub(crate) const MAX_INPUTS: usize = 32;

/// A [`Program`] as a type.
pub(crate) trait Formula {
    const SIZE: Size;

    /// Takes operands in the program's order. Once this is inlined, each one's position is a constant.
    fn compute<V: Vector>(operands: &mut Operands<'_, V>) -> V;
}

/// What a formula's program holds.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub(crate) inputs: usize,
    constants: usize,
    steps: usize,
    cost: usize,
}

impl Size {
    pub(crate) const INPUT: Self = Self { inputs: 1, constants: 0, steps: 1, cost: 0 };
    pub(crate) const CONSTANT: Self = Self { inputs: 0, constants: 1, steps: 1, cost: 0 };

    pub(crate) const fn unary<K: Builtin>(x: Self) -> Self {
        let cost = if K::EXACT { 0 } else { Cost::MEDIUM.0 };
        Self { constants: x.constants + K::ATTRIBUTES, steps: x.steps + 1, cost: x.cost + cost, ..x }
    }

    pub(crate) const fn cast(x: Self) -> Self {
        Self { steps: x.steps + 1, ..x }
    }

    pub(crate) const fn binary(op: BinaryOp, a: Self, b: Self) -> Self {
        let both = Self::both(a, b);
        let cost = if matches!(op, BinaryOp::Pow | BinaryOp::Atan2 | BinaryOp::LogAddExp) {
            Cost::MEDIUM.0
        } else {
            0
        };
        Self { steps: both.steps + 1, cost: both.cost + cost, ..both }
    }

    pub(crate) const fn select(mask: Self, yes: Self, no: Self) -> Self {
        Self::cast(Self::both(mask, Self::both(yes, no)))
    }

    const fn both(a: Self, b: Self) -> Self {
        Self {
            inputs: a.inputs + b.inputs,
            constants: a.constants + b.constants,
            steps: a.steps + b.steps,
            cost: a.cost + b.cost,
        }
    }

    pub(crate) const fn is_leaf(self) -> bool {
        self.steps == 1
    }

    pub(crate) const fn fits_one_loop(self) -> bool {
        self.inputs <= MAX_INPUTS && self.steps <= Program::IN_PLACE && self.constants <= Program::IN_PLACE
    }
}

/// The inputs and constants that a formula has yet to take, for the vector at one position.
pub(crate) struct Operands<'a, V: Vector> {
    isa: V::Isa,
    inputs: &'a [&'a [V::Lane]],
    constants: &'a [V::Lane],
    at: usize,
}

impl<V: Vector> Operands<'_, V> {
    #[inline(always)]
    pub(crate) fn input(&mut self) -> V {
        let input = self.inputs[0];
        self.inputs = &self.inputs[1..];
        prefetch_next_page(input.as_ptr().wrapping_add(self.at), V::LEN);
        V::load(self.isa, &input[self.at..][..V::LEN])
    }

    #[inline(always)]
    fn number(&mut self) -> V::Lane {
        let number = self.constants[0];
        self.constants = &self.constants[1..];
        number
    }

    #[inline(always)]
    pub(crate) fn constant(&mut self) -> V {
        V::load(self.isa, &[self.number(); MAX_LANES][..V::LEN])
    }

    #[inline(always)]
    pub(crate) fn unary<K: Builtin>(&mut self, x: V) -> V {
        let mut attributes = Attributes::default();
        for attribute in &mut attributes[..K::ATTRIBUTES] {
            *attribute = self.number();
        }
        K::real(x, attributes)
    }
}

/// A [`BinaryOp`] as a type.
pub(crate) trait Operation {
    const OP: BinaryOp;
}

/// Each lane gets what the kernel of the op gives.
#[inline(always)]
pub(crate) fn binary<O: Operation, V: Vector>(a: V, b: V) -> V {
    // Constant conditions keep the other long bodies out of the user's build.
    if const { matches!(O::OP, BinaryOp::Rem) } {
        math::rem(a, b)
    } else if const { matches!(O::OP, BinaryOp::RemEuclid) } {
        math::rem_euclid(a, b)
    } else if const { matches!(O::OP, BinaryOp::Pow) } {
        math::pow(a, b)
    } else if const { matches!(O::OP, BinaryOp::Atan2) } {
        math::atan2(a, b)
    } else if const { matches!(O::OP, BinaryOp::Hypot) } {
        math::hypot(a, b)
    } else if const { matches!(O::OP, BinaryOp::FloorDiv) } {
        math::floor_div(a, b)
    } else if const { matches!(O::OP, BinaryOp::FloorRem) } {
        math::floor_rem(a, b)
    } else if const { matches!(O::OP, BinaryOp::LogAddExp) } {
        math::logaddexp(a, b)
    } else if const { matches!(O::OP, BinaryOp::NextAfter) } {
        math::next_after(a, b)
    } else {
        match O::OP {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            BinaryOp::Div => a / b,
            BinaryOp::CopySign => math::copysign(a, b),
            BinaryOp::Maximum => b.when(!b.le(a) & a.le(a), a),
            BinaryOp::Minimum => b.when(!a.le(b) & a.le(a), a),
            _ => unreachable!("the op takes no floats"),
        }
    }
}

/// Appends the results of as many vectors as the inputs fill, given the constants. Returns a vector's length.
pub(crate) type Loop = fn(&[Slice<'_>], Slice<'_>, &mut Output<'_>) -> usize;

/// Whether each formula gets a [`Loop`] of its own. Unoptimised, that is slow to compile, slow to run and
/// deep in stack, so a debug build runs the precompiled kernels on a block at a time, with the same results.
pub(crate) const COMPILED: bool = cfg!(any(test, not(debug_assertions)));

pub(crate) fn whole_vectors<F: Formula, T: Lane>(
    inputs: &[Slice<'_>],
    constants: Slice<'_>,
    output: &mut Output<'_>,
) -> usize {
    #[inline(always)]
    fn on<F: Formula, T: Lane, S: Isa>(
        isa: S,
        slices: &[Slice<'_>],
        constants: &[T],
        output: &mut Output<'_>,
    ) -> usize {
        let (lanes, len) = (Registers::<T, S>::LEN, slices[0].len());
        let inputs = &mut [constants; MAX_INPUTS][..F::SIZE.inputs];
        for (k, input) in inputs.iter_mut().enumerate() {
            *input = &slices[k].get()[..len];
        }
        let constants = &constants[..F::SIZE.constants];
        let mut writer = output.writer();
        let results = &mut [T::default(); MAX_LANES][..lanes];
        let mut at = 0;
        while len - at >= lanes {
            prefetch_next_page(writer.next_slot(), lanes);
            F::compute::<Registers<T, S>>(&mut Operands { isa, inputs, constants, at }).store(results);
            writer.extend_from_slice(results);
            at += lanes;
        }
        lanes
    }
    dispatch!(simd => on::<F, T, _>(simd, inputs, constants.get(), output))
}

/// A program, what it holds, and its loop if it has one.
pub(crate) type Compiled<'a> = (&'a Program, Size, Option<Loop>);

/// Evaluates an expression, whose inputs are converted to `dtype` and broadcast to `dims`.
pub(crate) fn run(
    expression: Compiled<'_>,
    buffers: &[Slice<'_>],
    layouts: &mut [Layout],
    dtype: DType,
    dims: &[usize],
) -> Result<Array<Cpu>> {
    with_kernel(expression, buffers, layouts, dtype, dims, |kernel, layouts, cost| {
        Array::build(dtype, dims, |output| match buffers.len() {
            len if len <= MAX_OPERANDS => fill::<MAX_OPERANDS>(buffers, layouts, cost, kernel, output),
            ..=8 => fill::<8>(buffers, layouts, cost, kernel, output),
            _ => fill::<MAX_INPUTS>(buffers, layouts, cost, kernel, output),
        })
    })
}

/// Calls `task` with the kernel of what [`run`] evaluates, the layouts after broadcasting, and the kernel's cost.
pub(super) fn with_kernel<R>(
    (program, size, compiled): Compiled<'_>,
    buffers: &[Slice<'_>],
    layouts: &mut [Layout],
    dtype: DType,
    dims: &[usize],
    mut task: impl FnMut(&Kernel<'_>, &[Layout], Cost) -> R,
) -> R {
    for layout in layouts.iter_mut().filter(|layout| layout.dims[..] != *dims) {
        *layout = layout.view(View::Broadcast(dims));
    }
    let cost = Cost(size.cost + size.inputs.div_ceil(2));
    let mut map = |kernel: &Kernel<'_>| {
        let converting: &Kernel<'_> =
            &|inputs, output| convert::many_through::<MAX_INPUTS>(dtype, dtype, kernel, inputs, output);
        let kernel = if buffers.iter().all(|buffer| buffer.dtype() == dtype) { kernel } else { converting };
        task(kernel, layouts, cost)
    };
    with_dtype!(dtype, T in [F32 F64] => {
        let Some(compiled) = compiled else {
            return map(&|inputs, output| in_blocks::<T>(program, inputs, output));
        };
        let mut constants = [T::default(); Program::IN_PLACE];
        constants.iter_mut().zip(&program.constants).for_each(|(slot, &value)| *slot = T::from_scalar(value));
        map(&|inputs, output| with_tail::<T>(compiled, inputs, Slice::new(&constants), output))
    })
}

fn fill<const N: usize>(
    buffers: &[Slice<'_>],
    layouts: &[Layout],
    cost: Cost,
    kernel: &Kernel<'_>,
    output: &mut Output<'_>,
) -> Result<()> {
    let layouts: [_; N] = std::array::from_fn(|k| &layouts[k.min(layouts.len() - 1)]);
    driver::fill_from::<N>(buffers, &layouts[..buffers.len()], cost, kernel, output)
}

/// Runs the whole vectors, and then the same code on one more, which overlaps them or is padded. So no
/// result depends on its position.
fn with_tail<T: Lane>(compiled: Loop, inputs: &[Slice<'_>], constants: Slice<'_>, output: &mut Output<'_>) {
    let lanes = compiled(inputs, constants, output);
    let (len, tail) = (inputs[0].len(), inputs[0].len() & (lanes - 1));
    if tail == 0 {
        return;
    }
    let mut finish = |last: &[Slice<'_>]| {
        let results = &mut [T::default(); MAX_LANES][..lanes];
        Output::overwrite(results, |out| _ = compiled(last, constants, out));
        output.writer().extend_from_slice(&results[lanes - tail..]);
    };
    // The short rows of a stencil come here each time, so few inputs get a short array.
    if len > lanes && inputs.len() <= 8 {
        let last = &mut [constants; 8][..inputs.len()];
        last.iter_mut().zip(inputs).for_each(|(last, input)| *last = input.part(len - lanes, lanes));
        return finish(last);
    }
    padded_tails::<T>(inputs, tail, lanes, &mut finish);
}

/// Shows `finish` the last `tail` elements of each input, at the end of `lanes`.
#[inline(never)]
fn padded_tails<T: Lane>(
    inputs: &[Slice<'_>],
    tail: usize,
    lanes: usize,
    finish: &mut dyn FnMut(&[Slice<'_>]),
) {
    let mut scratch = Scratch::new(T::DTYPE);
    let padded = &mut [inputs[0]; MAX_INPUTS][..inputs.len()];
    let rows = scratch.slots::<T>(inputs.len() * lanes).chunks_exact_mut(lanes);
    for ((slice, row), input) in padded.iter_mut().zip(rows).zip(inputs) {
        row[lanes - tail..].copy_from_slice(&input.get()[input.len() - tail..]);
        *slice = Slice::new(row);
    }
    finish(padded);
}

/// Runs the steps on a stack of blocks.
fn in_blocks<T: Lane>(program: &Program, inputs: &[Slice<'_>], output: &mut Output<'_>) {
    let (_, blocks) = program.steps.iter().fold((0, 1), |(depth, most): (usize, usize), step| {
        (depth + 1 - step.operands(), most.max(depth + 1))
    });
    let block = (Scratch::BYTES / size_of::<T>() / blocks).min(inputs[0].len());
    let mut scratch = Scratch::new(T::DTYPE);
    let room = scratch.slots::<T>(blocks * block);
    for first in (0..inputs[0].len()).step_by(block) {
        let (len, mut top) = (block.min(inputs[0].len() - first), 0);
        let mut constants = program.constants.iter().copied();
        for step in &program.steps {
            let (stack, free) = room.split_at_mut(top);
            let operand = |depth: usize| Slice::new(&stack[top - depth * len..][..len]);
            Output::overwrite(&mut free[..len], |out| match *step {
                Step::Input(k) => out.copy_from(inputs[k].part(first, len)),
                Step::Constant(_) => {
                    let value = constants.next().map(T::from_scalar).unwrap_or_default();
                    out.writer().slots(len).fill(value);
                }
                Step::Cast(_) => out.copy_from(operand(1)),
                Step::Unary(kind) => on_slice(kind.op(&mut constants), operand(1), out),
                Step::Binary(op) => arithmetic::binary(op, Right::Any, &[operand(2), operand(1)], out),
                Step::Select => {
                    let [mask, yes, no] = [3, 2, 1].map(|depth| operand(depth).get::<T>());
                    out.writer()
                        .extend((0..len).map(|k| if mask[k] == T::default() { no[k] } else { yes[k] }));
                }
            });
            let place = top - step.operands() * len;
            room.copy_within(top..top + len, place);
            top = place + len;
        }
        output.writer().extend_from_slice(&room[..len]);
    }
}
