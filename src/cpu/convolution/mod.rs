//! Convolution and its gradients.
//!
//! A transposed convolution is a few plain ones, its [`phase`]s. Each is computed one [`region`] of the result at a time.
//! The input that a region needs is copied to a [`band`] in the cache, which deals with strides, padding and dtypes once
//! for all the loops.

// Each module imports only from those above it.
mod phase;
mod region;
mod stage;

mod band;
mod epilogue;

mod columns;
mod direct;
mod patches;
mod winograd;

mod blocks;
mod method;

mod by_weight;
mod depthwise;
mod forward;
mod pointwise;

mod dtypes;

use self::epilogue::Epilogue;
use self::phase::Filter;
use crate::backend::convolution::{Convolution, ConvolutionOp, Finish};
use crate::backend::{Array, Cpu, Primitives, UnaryOp};
use crate::cpu::linalg::gemm::pieces;
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::count;

pub(super) fn run(op: ConvolutionOp, of: &Convolution, inputs: &[&Array<Cpu>]) -> Result<Array<Cpu>> {
    let (operands, bias, dtype) = ([inputs[0], inputs[1]], inputs.get(2).copied(), inputs[0].dtype);
    let dims = of.result_dims(op, operands.map(Array::dims));
    let finish = match op {
        ConvolutionOp::Forward(finish) | ConvolutionOp::Transposed(finish) => finish,
        ConvolutionOp::ByWeight => Finish::Identity,
    };
    let sums = if dims.contains(&0) || operands.iter().any(|x| x.len() == 0) {
        inputs[0].zeros(&[])?.broadcast(&dims)?.contiguous()?
    } else if dtype.is_float() {
        // These copy the weight. If it dwarfs the other arrays, a quarter of the result's channels is computed at a time.
        let axis = usize::from(matches!(op, ConvolutionOp::Transposed(_)));
        let is_copied = op != ConvolutionOp::ByWeight && (axis == 1 || dtype.is_half());
        if is_copied && of.groups == 1 && operands[1].len() > (operands[0].len() + count(&dims)?).max(1 << 16)
        {
            let parts = pieces(0..dims[1], dims[1].div_ceil(4)).map(|channels| {
                let part = |x: &Array<Cpu>, axis| x.clone().narrow(axis, channels.start, channels.len());
                let (weight, bias) = (part(operands[1], axis), bias.map(|bias| part(bias, 0)));
                in_floats(op, of, [operands[0], &weight], bias.as_ref(), [dtype.working(), dtype])
            });
            return Cpu::concat(&parts.collect::<Result<Vec<_>>>()?, 1);
        }
        return in_floats(op, of, operands, bias, [dtype.working(), dtype]);
    } else {
        let plain =
            &|operands: [&Array<Cpu>; 2], dtypes| in_floats(op.unfinished(), of, operands, None, dtypes);
        if dtype.is_complex() {
            dtypes::of_complex(operands, plain)?
        } else {
            // No result has more terms than the second operand has elements for each of its channels.
            let channels = if op == ConvolutionOp::ByWeight { dims[0] } else { dims[1] };
            dtypes::of_integers(operands, operands[1].len() / channels, plain)?
        }
    };
    let biased = match bias {
        Some(bias) => sums.binary(BinaryOp::Add, bias.clone().reshape(&[dims[1], 1, 1, 1])?)?,
        None => sums,
    };
    if finish == Finish::Relu { biased.unary(UnaryOp::Relu) } else { Ok(biased) }
}

/// Takes real operands that are not empty, and the dtypes of the sums and of the result.
fn in_floats(
    op: ConvolutionOp,
    of: &Convolution,
    operands: [&Array<Cpu>; 2],
    bias: Option<&Array<Cpu>>,
    [sums, result]: [DType; 2],
) -> Result<Array<Cpu>> {
    let run = if sums == DType::F64 { summed_in::<f64> } else { summed_in::<f32> };
    run(op, of, operands, bias, result)
}

fn summed_in<T: Lane>(
    op: ConvolutionOp,
    of: &Convolution,
    [first, second]: [&Array<Cpu>; 2],
    bias: Option<&Array<Cpu>>,
    dtype: DType,
) -> Result<Array<Cpu>> {
    let (filter, finish) = match op {
        ConvolutionOp::Forward(finish) => (Filter::forward(of, second, T::DTYPE)?, finish),
        ConvolutionOp::Transposed(finish) => (Filter::transposed(of, second, T::DTYPE)?, finish),
        ConvolutionOp::ByWeight => return by_weight::run::<T>(of, first, second, dtype),
    };
    let bias = bias.map(|bias| bias.clone().cast(T::DTYPE)?.contiguous()).transpose()?;
    let epilogue = Epilogue::<T> { bias: bias.as_ref().and_then(Array::as_slice), finish };
    if dtype == T::DTYPE && pointwise::takes(first, &filter) {
        pointwise::run(first, &filter, epilogue)
    } else if [dtype, first.dtype] == [T::DTYPE; 2] && depthwise::takes(first, &filter) {
        depthwise::run(first, &filter, epilogue)
    } else {
        forward::run(first, &filter, epilogue, dtype)
    }
}
