//! The gradients of activations. The forward kernels are rows of the unary table.

use super::rows::{append, times};
use crate::backend::{Activation, Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver;
use crate::cpu::traversal::kernel::KernelFn;
use crate::dtype::with_dtype;
use crate::error::Result;

pub(crate) fn backward(activation: Activation, inputs: &[&Array<Cpu>; 2]) -> Result<Array<Cpu>> {
    let dtype = inputs[0].dtype;
    // Each activation has a loop of its own, in which the choice of its slope folds away.
    macro_rules! kernel {
        ($($name:ident)+) => {
            match activation {
                $(Activation::$name => with_dtype!(dtype, T in [F32 F64] => (|inputs, output| {
                    let operands = [inputs[0].get::<T>(), inputs[1].get()];
                    dispatch!(isa => append(isa, operands, &mut output.writer(), #[inline(always)] |[g, x]| {
                        times(g, Activation::$name.slope(x))
                    }));
                }) as KernelFn),)+
            }
        };
    }
    let cost = if activation == Activation::Relu { Cost::LIGHT } else { Cost::MEDIUM };
    driver::map(inputs, dtype, cost, &kernel!(Relu Sigmoid Tanh Gelu))
}
