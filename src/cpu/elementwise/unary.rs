//! The loops of the built-in unary kernels.

use super::{complex_functions, functions};
use crate::backend::builtin::{self, Attributes, Builtin};
use crate::backend::{Array, Cpu, Rule, UnaryKind, UnaryOp, unary_kernels};
use crate::cpu::machine::isa::{Registers, dispatch, is_fallback, vectorized};
use crate::cpu::machine::prefetch::prefetch_next_page;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::convert::through;
use crate::cpu::traversal::driver;
use crate::dtype::{DType, Element, Scalar, convert, with_dtype};
use crate::error::Result;
use crate::math::integer::Int;
use crate::math::{Isa, Lane, MAX_LANES, Native, Vector};
use crate::storage::{Output, Slice};

#[cfg(test)]
mod tests;

pub(crate) fn unary(op: UnaryOp, x: Array<Cpu>) -> Result<Array<Cpu>> {
    let (cost, dtype) = (cost(op, x.dtype), op.output(x.dtype));
    driver::map_owned(x, dtype, cost, &|inputs, output| on_slice(op, inputs[0], output))
}

macro_rules! define_dispatch {
    ($(
        $(#[$doc:meta])*
        $Op:ident: $name:ident($($attribute:ident: $V:ident),*) $(or $twin:ident)?
        for $Rule:ident $(, $exact:ident)? $({ $($example:tt)+ })?;
    )+) => {
        /// Appends the results of `op` to `output`, whose dtype is `op.output(input.dtype())`.
        pub(crate) fn on_slice(op: UnaryOp, input: Slice<'_>, output: &mut Output<'_>) {
            match (op, input.dtype().is_complex()) {
                (UnaryOp::Re | UnaryOp::Conj, false) => output.copy_from(input),
                (UnaryOp::Abs, true) => {
                    with_dtype!(output.dtype(), T in [F32 F64] => functions::magnitudes::<T>(input, output));
                }
                (_, true) if complex_functions::has_formula(op) => complex_functions::append(op, input, &by_table, output),
                _ => by_table(op, input, output),
            }
        }

        /// Runs the bodies in the op's row of the table.
        fn by_table(op: UnaryOp, input: Slice<'_>, output: &mut Output<'_>) {
            match op {
                $(UnaryOp::$Op { $($attribute),* } => {
                    run::<builtin::$Op>(builtin::pad([$($attribute),*], Scalar::Signed(0)), input, output);
                })+
            }
        }

        fn cost(op: UnaryOp, dtype: DType) -> Cost {
            let exact = match op {
                $(UnaryOp::$Op { .. } => builtin::$Op::EXACT,)+
            };
            match (exact, dtype.is_complex()) {
                (true, false) => Cost::LIGHT,
                (false, true) => Cost::HEAVY,
                _ => Cost::MEDIUM,
            }
        }
    };
}
unary_kernels!(define_dispatch);

/// Picks the loop for the dtype. The constant conditions keep loops that `K` lacks from being compiled.
#[inline(never)]
fn run<K: Builtin>(attributes: Attributes<Scalar>, input: Slice<'_>, output: &mut Output<'_>) {
    let dtype = input.dtype();
    if const { !matches!(K::RULE, Rule::RealToFloat | Rule::Real | Rule::Bits) } && dtype.is_complex() {
        with_dtype!(dtype, T in [C64 C128] => each_complex::<K, T>(input, output));
    } else if const { matches!(K::RULE, Rule::Predicate) } {
        match dtype {
            DType::F32 => each::<256, f32, bool>(input, output, |x| K::complex(convert(&x))),
            DType::F64 => each::<256, f64, bool>(input, output, |x| K::complex(convert(&x))),
            _ => in_f32(run::<K>, attributes, DType::Bool, input, output),
        }
    } else if const { !matches!(K::RULE, Rule::ToFloat | Rule::RealToFloat) } && dtype.is_integer() {
        integer::<K>(attributes, input, output);
    } else if const { matches!(K::RULE, Rule::Bits) } {
        each::<128, bool, bool>(input, output, |x| K::element(&x, &[false; 2]));
    } else {
        match dtype {
            DType::F32 => real(whole_vectors::<K, f32>, attributes, input.get(), output),
            DType::F64 => real(whole_vectors::<K, f64>, attributes, input.get(), output),
            _ => in_f32(run::<K>, attributes, DType::F32, input, output),
        }
    }
}

/// Kernels share loops where they can, since each lengthens the build.
fn integer<K: Builtin>(attributes: Attributes<Scalar>, input: Slice<'_>, output: &mut Output<'_>) {
    use UnaryKind::{Ceil, Conj, Floor, Im, Neg, Not, Re, Round, Square, Trunc};

    fn of<const BITS: usize, K: Builtin, T: Element + Int>(
        [a, b]: Attributes<Scalar>,
        input: Slice<'_>,
        output: &mut Output<'_>,
    ) {
        let attributes = [T::from_scalar(a), T::from_scalar(b)];
        each::<BITS, T, T>(input, output, move |x| K::integer(x, attributes));
    }
    if const { matches!(K::KIND, Ceil | Conj | Floor | Re | Round | Trunc) } {
        output.copy_from(input);
    } else if const { matches!(K::KIND, Im | Neg | Not | Square) } {
        // These give the same bits whether or not the integer is signed.
        with_dtype!(input.dtype().carrier(), T in [U8 U16 U32 U64] => of::<128, K, T>(attributes, input, output));
    } else if input.dtype().element_size() >= 4 {
        with_dtype!(input.dtype(), T in [I32 I64 U32 U64] => of::<256, K, T>(attributes, input, output));
    } else {
        with_dtype!(input.dtype(), T in [I8 I16 U8 U16] => of::<128, K, T>(attributes, input, output));
    }
}

fn in_f32(
    run: fn(Attributes<Scalar>, Slice<'_>, &mut Output<'_>),
    attributes: Attributes<Scalar>,
    results: DType,
    input: Slice<'_>,
    output: &mut Output<'_>,
) {
    through(DType::F32, results, &|inputs, output| run(attributes, inputs[0], output), &[input], output);
}

/// A loop that the compiler vectorises.
#[inline(never)]
fn each<const BITS: usize, T: Element + Copy, U: Element>(
    input: Slice<'_>,
    output: &mut Output<'_>,
    body: impl Fn(T) -> U,
) {
    vectorized::<BITS, _>(
        #[inline(always)]
        move || output.writer().map(input.get(), |&x| body(x)),
    );
}

fn each_complex<K: Builtin, T: Element + Copy>(input: Slice<'_>, output: &mut Output<'_>) {
    if const { matches!(K::RULE, Rule::Predicate) } {
        each::<128, T, bool>(input, output, |z| K::complex(convert(&z)));
    } else if const { matches!(K::RULE, Rule::ToReal) && matches!(T::DTYPE, DType::C64) } {
        each::<128, T, f32>(input, output, |z| K::complex(convert(&z)));
    } else if const { matches!(K::RULE, Rule::ToReal) } {
        each::<128, T, f64>(input, output, |z| K::complex(convert(&z)));
    } else {
        each::<128, T, T>(input, output, |z| K::complex(convert(&z)));
    }
}

/// Runs the whole vectors, and then the same code on a padded tail, so no result depends on its position.
#[inline(never)]
fn real<T: Lane>(
    whole_vectors: fn(Attributes<T>, &[T], &mut Output<'_>) -> usize,
    attributes: Attributes<Scalar>,
    input: &[T],
    output: &mut Output<'_>,
) {
    let attributes = attributes.map(T::from_scalar);
    let lanes = whole_vectors(attributes, input, output);
    let tail = &input[input.len() & !(lanes - 1)..];
    if let Some(&first) = tail.first() {
        let (mut padded, mut results) = ([first; MAX_LANES], [first; MAX_LANES]);
        padded[..tail.len()].copy_from_slice(tail);
        Output::overwrite(&mut results[..lanes], |out| _ = whole_vectors(attributes, &padded[..lanes], out));
        output.writer().extend_from_slice(&results[..tail.len()]);
    }
}

/// Appends the results of as many vectors as `input` fills. Returns their length, a power of two.
fn whole_vectors<K: Builtin, T: Lane>(
    attributes: Attributes<T>,
    input: &[T],
    output: &mut Output<'_>,
) -> usize {
    #[inline(always)]
    fn on<K: Builtin, T: Lane, S: Isa>(
        simd: S,
        attributes: Attributes<T>,
        input: &[T],
        output: &mut Output<'_>,
    ) -> usize {
        if const { is_fallback::<S>() } {
            in_vectors::<K, T, Native<T, S>>(simd, attributes, input, output)
        } else {
            in_vectors::<K, T, Registers<T, S>>(simd, attributes, input, output)
        }
    }

    #[inline(always)]
    fn in_vectors<K: Builtin, T: Lane, V: Vector<Lane = T>>(
        simd: V::Isa,
        attributes: Attributes<T>,
        input: &[T],
        output: &mut Output<'_>,
    ) -> usize {
        let lanes = V::LEN;
        let mut writer = output.writer();
        let results = &mut [T::default(); MAX_LANES][..lanes];
        for chunk in input.chunks_exact(lanes) {
            prefetch_next_page(chunk.as_ptr(), lanes);
            prefetch_next_page(writer.next_slot(), lanes);
            K::real(V::load(simd, chunk), attributes).store(results);
            writer.extend_from_slice(results);
        }
        lanes
    }
    dispatch!(simd => on::<K, T, _>(simd, attributes, input, output))
}
