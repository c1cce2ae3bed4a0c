//! Evaluation: an expression becomes a program, for the CPU's fused loop or for another backend.

use smallvec::SmallVec;

use super::Lazy;
use super::node::Node;
use crate::backend::builtin::{Attributes, Builtin};
use crate::backend::{Array, Backend, Cpu, JoinBackend, Program, Step};
use crate::cpu::elementwise::fused::{self, Loop, MAX_INPUTS};
use crate::dtype::{DType, Element};
use crate::error::{Report, Result};
use crate::shape::{Pattern, Shape, broadcast_dims};
use crate::storage::{Dims, Layout, Slice, count};
use crate::tensor::Tensor;

#[expect(private_bounds, reason = "the methods are private too")]
impl<T: Element, S: Shape, B: Backend, E: Node<T, S, B>> Lazy<T, S, B, E> {
    /// Inline tensors gain nothing from a loop: their ops are straight-line code already.
    pub(super) const FUSES: bool =
        matches!(T::DTYPE, DType::F32 | DType::F64) && E::UNIFORM && !E::INLINE && E::SIZE.fits_one_loop();

    /// Where the CPU cannot fuse the whole, it runs the last op alone, and tries again on each operand.
    #[inline]
    pub(super) fn evaluate(node: &E, user: &str) -> Result<Tensor<T, S, B>> {
        if const { E::SIZE.is_leaf() || B::HOST.is_some() && !Self::FUSES } {
            return node.eager(user);
        }
        let mut recorder = Recorder::<B>::new();
        let dims = node.record(&mut recorder, user)?;
        if const { B::HOST.is_none() } {
            return recorder.run_on_device(&dims).map(Tensor::from_array);
        }
        let Recorder { program, buffers, layouts, .. } = &mut recorder;
        let result = fused::run((program, E::SIZE, Self::compiled()), buffers, layouts, T::DTYPE, &dims);
        Tensor::finish("eval", result.map(same_backend))
    }

    /// The loop of an expression that [fuses](Self::FUSES), if this build gives it one.
    #[inline(always)]
    pub(super) fn compiled() -> Option<Loop> {
        if const { !fused::COMPILED } {
            None
        } else if const { matches!(T::DTYPE, DType::F32) } {
            Some(fused::whole_vectors::<E, f32>)
        } else {
            Some(fused::whole_vectors::<E, f64>)
        }
    }

    /// Appends the steps that give this expression in `dtype`.
    pub(super) fn record<'a, C: Backend>(
        node: &'a E,
        recorder: &mut Recorder<'a, C>,
        dtype: DType,
        user: &str,
    ) -> Result<Dims> {
        // The CPU's part of a device's expression runs on the CPU, as it would without `lazy()`.
        let dims = if const { B::HOST.is_some() && C::HOST.is_none() && !E::SIZE.is_leaf() } {
            let value = Self::evaluate(node, user)?;
            recorder.array(None, value.array());
            Dims::from_slice(value.dims())
        } else {
            node.record(recorder, user)?
        };
        if const { C::HOST.is_none() } && T::DTYPE != dtype {
            recorder.program.steps.push(Step::Cast(dtype));
        }
        Ok(dims)
    }
}

/// Collects a program and its inputs, to run on the backend `C`.
pub(crate) struct Recorder<'a, C: Backend> {
    pub(super) program: Program,
    /// The inputs if `C` is the CPU, borrowed so that not even an inline tensor needs a buffer.
    pub(super) buffers: SmallVec<[Slice<'a>; MAX_INPUTS]>,
    pub(super) layouts: SmallVec<[Layout; MAX_INPUTS]>,
    /// Those of any other backend, each with its tensor's address, so that a tensor used twice is one input.
    arrays: Vec<(Option<usize>, Input<C>)>,
}

enum Input<C: Backend> {
    Host(Array<Cpu>),
    Device(Array<C>),
}

impl<'a, C: Backend> Recorder<'a, C> {
    #[inline]
    pub(super) fn new() -> Self {
        Self { program: Program::new(), buffers: SmallVec::new(), layouts: SmallVec::new(), arrays: vec![] }
    }

    pub(super) fn tensor<T: Element, S: Shape, B: Backend>(&mut self, x: &'a Tensor<T, S, B>) {
        if const { C::HOST.is_none() } {
            return self.array(Some(std::ptr::from_ref(x).addr()), x.array());
        }
        let (buffer, layout) = x.host_parts();
        self.program.steps.push(Step::Input(self.buffers.len()));
        self.buffers.push(buffer);
        self.layouts.push(layout);
    }

    fn array<B: Backend>(&mut self, address: Option<usize>, x: Array<B>) {
        let known = self.arrays.iter().position(|(held, _)| address.is_some() && *held == address);
        self.program.steps.push(Step::Input(known.unwrap_or(self.arrays.len())));
        if known.is_none() {
            let input =
                if B::HOST.is_some() { Input::Host(same_backend(x)) } else { Input::Device(same_backend(x)) };
            self.arrays.push((address, input));
        }
    }

    pub(super) fn value<T: Element>(&mut self, value: T) {
        if const { matches!(T::DTYPE, DType::String) } {
            self.array(None, Array::from_element(value));
        } else {
            self.program.push_constant(T::to_scalar(&value), T::DTYPE);
        }
    }

    pub(super) fn unary<K: Builtin, U: Element>(&mut self, attributes: Attributes<U>) -> Result<()> {
        let op = K::op(attributes.each_ref().map(U::to_scalar));
        op.check(U::DTYPE).in_op(K::NAME)?;
        self.program.push_unary(op);
        Ok(())
    }

    /// Brings every input to the first one's device, as an op on the two would.
    fn run_on_device(&mut self, dims: &[usize]) -> Result<Array<C>> {
        let first = self.arrays.iter().find_map(|(_, input)| match input {
            Input::Host(_) => None,
            Input::Device(x) => Some(x.clone()),
        });
        let first = first.expect("an expression has the backend of one of its tensors");
        let joined = self.arrays.drain(..).map(|(_, input)| match input {
            Input::Host(x) => first.constant(x),
            Input::Device(x) => <C as JoinBackend<C>>::join(first.clone(), x).map(|[_, x]| x),
        });
        C::fused(&self.program, &joined.collect::<Result<Vec<_>>>().in_op("eval")?, dims)
    }
}

/// Tells the compiler that two backends, which the operators have matched, are one.
fn same_backend<B: Backend, C: Backend>(x: Array<B>) -> Array<C> {
    x.downcast().expect("the backends are the same")
}

/// The lengths to which the operands of the op `name` broadcast.
pub(super) fn common_dims(a: (Dims, Pattern), b: (Dims, Pattern), name: &str) -> Result<Dims> {
    if b.0.is_empty() || a.0 == b.0 {
        return Ok(a.0);
    }
    broadcast_dims((&a.0, a.1), (&b.0, b.1)).and_then(|dims| count(&dims).map(|_| dims)).in_op(name)
}
