//! The table of built-in elementwise kernels. A new one is a row here and its body in `math`.

use crate::dtype::{Convert, DType, Scalar};
use crate::error::{Result, ensure};

/// Hands the table, after the token `$first` if there is one, to the macro `$then`, which generates
/// [`UnaryOp`], the CPU's dispatch or the methods.
///
/// A row is the method's docs, the variant, the method with its attributes, the dtype rule, and an example
/// (`~` compares within 1e-5); an operator's row has neither docs nor example. `or try_..` names the twin of a
/// method whose attributes can be refused. `exact` marks a body of a few correctly rounded operations, which
/// inline tensors run without dispatch.
///
/// | rule | takes | gives | bodies of the row's name, in `math` and |
/// |---|---|---|---|
/// | `ToFloat` | numbers | `f32` of integers | `complex` |
/// | `RealToFloat` | real numbers | `f32` of integers | |
/// | `Number` | numbers | the same dtype | `integer`, `complex` |
/// | `Real` | real numbers | the same dtype | `integer` |
/// | `ToReal` | numbers | the dtype of the parts | `integer`, `complex` |
/// | `Predicate` | numbers | `bool` | `complex` alone |
/// | `Bits` | `bool`, integers | the same dtype | `integer` alone |
macro_rules! unary_kernels {
    ($then:ident $(, $first:tt)?) => { $then! {
        $($first)?

        // Signs and parts

        Neg: neg() for Number, exact;

        Not: not() for Bits, exact;

        /// Returns the absolute values, which for complex numbers are real. The least signed integer wraps to
        /// itself.
        Abs: abs() for ToReal, exact { [-2, 3].abs() == [2, 3] };

        /// Returns -1, 0 or 1 by the sign, and NaN for NaN. A complex `z` gives `z / |z|`, or 0 at zero.
        Sign: sign() for Number, exact { [-2.5, 0.0, 7.0].sign() == [-1.0, 0.0, 1.0] };

        /// Returns the real parts. A real number is its own.
        Re: re() for ToReal, exact { [1.0 + 2.0j].re() == [1.0] };

        /// Returns the imaginary parts. That of a real number is zero.
        Im: im() for ToReal, exact { [1.0 + 2.0j].im() == [2.0] };

        /// Returns the complex conjugates. A real number is its own.
        Conj: conj() for Number, exact { [1.0 + 2.0j].conj() == [1.0 - 2.0j] };

        // Roundings and limits

        /// Rounds down to whole numbers. Integers stay as they are.
        Floor: floor() for Real, exact { [-1.5, 1.5].floor() == [-2.0, 1.0] };

        /// Rounds up to whole numbers. Integers stay as they are.
        Ceil: ceil() for Real, exact { [-1.5, 1.5].ceil() == [-1.0, 2.0] };

        /// Rounds to the nearest whole numbers, with ties to even, as NumPy does and `f32::round` does not.
        /// Integers stay as they are.
        Round: round() for Real, exact { [0.5, 1.5, 2.6].round() == [0.0, 2.0, 3.0] };

        /// Rounds towards zero to whole numbers. Integers stay as they are.
        Trunc: trunc() for Real, exact { [-1.5, 1.5].trunc() == [-1.0, 1.0] };

        /// Limits the elements to the range from `min` to `max`, both plain numbers. NaN stays NaN.
        ///
        /// # Panics
        ///
        /// If `min > max`, or a bound is NaN or an integer outside the dtype's range. [`Self::try_clamp`]
        /// returns that as an error.
        Clamp: clamp(min: Min, max: Max) or try_clamp for Real, exact { [-5, 2, 9].clamp(0, 6) == [0, 2, 6] };

        // Predicates

        /// Tells which elements are NaN, or have a part that is.
        IsNan: is_nan() for Predicate, exact { [1.0, f32::NAN].is_nan() == [false, true] };

        /// Tells which elements are infinite, or have a part that is.
        IsInfinite: is_infinite() for Predicate, exact { [1.0, f32::INFINITY].is_infinite() == [false, true] };

        /// Tells which elements are neither infinite nor NaN in any part.
        IsFinite: is_finite() for Predicate, exact { [1.0, f32::NAN].is_finite() == [true, false] };

        // Powers and logarithms

        /// Returns `x * x`, correctly rounded. Integers wrap.
        Square: square() for Number, exact { [-3, 4].square() == [9, 16] };

        /// Returns the square roots, correctly rounded. That of a negative real number is NaN.
        Sqrt: sqrt() for ToFloat, exact { [9, 16].sqrt() == [3.0, 4.0] };

        /// Returns `1 / sqrt(x)`, within 2 ULP.
        Rsqrt: rsqrt() for ToFloat, exact { [4.0, 0.25].rsqrt() == [0.5, 2.0] };

        /// Returns `1 / x`, correctly rounded.
        Recip: recip() for ToFloat, exact { [4, -2].recip() == [0.25, -0.5] };

        /// Returns `e^x`, within 2 ULP.
        Exp: exp() for ToFloat { [0.0, 2.0].exp() ~ [1.0, 7.389056] };

        /// Returns `e^x - 1`, within 2 ULP even near zero.
        ExpM1: exp_m1() for ToFloat { [1e-20].exp_m1() == [1e-20] };

        /// Returns the natural logarithms, within 2 ULP. That of zero is `-inf`, and of a negative real
        /// number NaN.
        Ln: ln() for ToFloat { [1.0, 100.0].ln() ~ [0.0, 4.60517] };

        /// Returns `ln(1 + x)`, within 2 ULP even near zero.
        Ln1p: ln_1p() for ToFloat { [1e-20].ln_1p() == [1e-20] };

        /// Returns the logarithms to base 2, within 2 ULP, and exact at powers of two.
        Log2: log2() for ToFloat { [0.5, 1024.0].log2() == [-1.0, 10.0] };

        /// Returns the logarithms to base 10, within 2 ULP.
        Log10: log10() for ToFloat { [10.0, 1000.0].log10() == [1.0, 3.0] };

        // Circular and hyperbolic functions

        /// Returns the sines of angles in radians, within 2 ULP at any size.
        Sin: sin() for ToFloat { [0.0, 1.0].sin() ~ [0.0, 0.841471] };

        /// Returns the cosines of angles in radians, within 2 ULP at any size.
        Cos: cos() for ToFloat { [0.0, 1.0].cos() ~ [1.0, 0.540302] };

        /// Returns the tangents of angles in radians, within 2 ULP at any size.
        Tan: tan() for ToFloat { [0.0, 1.0].tan() ~ [0.0, 1.557408] };

        /// Returns the arcsines in radians, within 2 ULP. That of a real number beyond ±1 is NaN.
        Asin: asin() for ToFloat { [0.0, 0.6].asin() ~ [0.0, 0.643501] };

        /// Returns the arccosines in radians, within 2 ULP. That of a real number beyond ±1 is NaN.
        Acos: acos() for ToFloat { [1.0, 0.6].acos() ~ [0.0, 0.927295] };

        /// Returns the arctangents in radians, within 2 ULP.
        Atan: atan() for ToFloat { [0.0, 2.0].atan() ~ [0.0, 1.107149] };

        /// Returns the hyperbolic sines, within 2 ULP.
        Sinh: sinh() for ToFloat { [0.0, 1.0].sinh() ~ [0.0, 1.175201] };

        /// Returns the hyperbolic cosines, within 2 ULP.
        Cosh: cosh() for ToFloat { [0.0, 1.0].cosh() ~ [1.0, 1.543081] };

        /// Returns the hyperbolic tangents, within 2 ULP.
        Tanh: tanh() for ToFloat { [1.0, -100.0].tanh() ~ [0.761594, -1.0] };

        /// Returns the inverse hyperbolic sines, within 2 ULP.
        Asinh: asinh() for ToFloat { [0.0, 1.0].asinh() ~ [0.0, 0.881374] };

        /// Returns the inverse hyperbolic cosines, within 2 ULP. That of a real number below 1 is NaN.
        Acosh: acosh() for ToFloat { [1.0, 2.0].acosh() ~ [0.0, 1.316958] };

        /// Returns the inverse hyperbolic tangents, within 2 ULP. That of a real number beyond ±1 is NaN.
        Atanh: atanh() for ToFloat { [0.0, 0.5].atanh() ~ [0.0, 0.549306] };

        /// Returns the error function, within 2 ULP.
        Erf: erf() for RealToFloat { [0.0, 1.0].erf() ~ [0.0, 0.842701] };

        // Activations

        /// Returns `max(x, 0)`. NaN stays NaN.
        Relu: relu() for Real, exact { [-2, 3].relu() == [0, 3] };

        /// Limits the elements to the range from 0 to 6. NaN stays NaN.
        Relu6: relu6() for Real, exact { [-2, 3, 9].relu6() == [0, 3, 6] };

        /// Multiplies the negative elements by the plain number `alpha`, correctly rounded.
        LeakyRelu: leaky_relu(alpha: V) for RealToFloat, exact { [-2.0, 3.0].leaky_relu(0.25) == [-0.5, 3.0] };

        /// Returns 1 where `x > 0`, and the plain number `alpha` elsewhere. NaN stays NaN.
        ///
        /// # Panics
        ///
        /// If `alpha` is an integer outside the dtype's range. [`Self::try_step`] returns that as an error.
        Step: step(alpha: V) or try_step for Real, exact { [-2, 0, 3].step(-1) == [-1, -1, 1] };

        /// Returns the logistic function `1 / (1 + e^-x)`, within 4 ULP.
        Sigmoid: sigmoid() for ToFloat { [0.0, 2.0].sigmoid() ~ [0.5, 0.880797] };

        /// Returns `ln(1 + e^x)`, within 4 ULP and without overflow.
        Softplus: softplus() for RealToFloat { [1.0, 500.0].softplus() ~ [1.313262, 500.0] };

        /// Returns `x * sigmoid(x)`, also called swish, within 4 ULP.
        Silu: silu() for RealToFloat { [-1.0, 2.0].silu() ~ [-0.268941, 1.761594] };

        /// Returns GELU in its exact form, `x (1 + erf(x / sqrt(2))) / 2`.
        ///
        /// It is within 4 ULP from -1 upwards. Below that it is within 1e-7, or 1e-16 for `f64`.
        Gelu: gelu() for RealToFloat { [-1.0, 2.0].gelu() ~ [-0.158655, 1.9545] };

        /// Returns GELU in the form that GPT-2 uses, `x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2`.
        ///
        /// It is as close to that formula as [`Self::gelu`] is to its own.
        GeluTanh: gelu_tanh() for RealToFloat { [-1.0, 2.0].gelu_tanh() ~ [-0.158808, 1.954598] };

        /// Returns `x` where `x > 0`, and `alpha (e^x - 1)` elsewhere, within 4 ULP. `alpha` is a plain number.
        Elu: elu(alpha: V) for RealToFloat { [-1.0, 2.0].elu(1.0) ~ [-0.632121, 2.0] };

        /// Returns the scaled ELU, about `1.0507 * elu(1.6733)`, within 4 ULP.
        Selu: selu() for RealToFloat { [-1.0, 2.0].selu() ~ [-1.111331, 2.101402] };
    }};
}
pub(crate) use unary_kernels;

macro_rules! define_op {
    ($(
        $(#[$doc:meta])*
        $Op:ident: $name:ident($($($attribute:ident: $V:ident),+)?) $(or $twin:ident)?
        for $Rule:ident $(, $exact:ident)? $({ $($example:tt)+ })?;
    )+) => {
        /// A built-in kernel, with its attributes in the result's dtype.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum UnaryOp {
            $($Op $({ $($attribute: Scalar),+ })?,)+
        }

        impl UnaryOp {
            /// The name of the method.
            #[inline]
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$Op { .. } => stringify!($name),)+
                }
            }

            #[inline(always)]
            pub(crate) const fn rule(self) -> Rule {
                match self {
                    $(Self::$Op { .. } => Rule::$Rule,)+
                }
            }
        }
    };
}
unary_kernels!(define_op);

/// Which dtypes a kernel takes and gives; [`unary_kernels`] has the table.
pub(crate) enum Rule {
    ToFloat,
    RealToFloat,
    Number,
    Real,
    ToReal,
    Predicate,
    Bits,
}

impl UnaryOp {
    /// The result's dtype.
    #[inline(always)]
    pub(crate) const fn output(self, input: DType) -> DType {
        match (self.rule(), input) {
            (Rule::Predicate, _) => DType::Bool,
            (Rule::ToFloat | Rule::RealToFloat, _) if input.is_integer() => DType::F32,
            (Rule::ToReal, DType::C64) => DType::F32,
            (Rule::ToReal, DType::C128) => DType::F64,
            _ => input,
        }
    }

    /// Refuses attributes that make no sense together. `dtype` is theirs, so that the error shows them as written.
    #[inline(always)]
    pub(crate) fn check(self, dtype: DType) -> Result<()> {
        #[inline(always)]
        fn in_order<T: PartialOrd + std::fmt::Debug>(min: T, max: T) -> Result<()> {
            ensure!(min <= max, Value, "needs min <= max, but min is {min:?} and max is {max:?}");
            Ok(())
        }
        if let Self::Clamp { min, max } = self {
            match (min, max) {
                (Scalar::Signed(min), Scalar::Signed(max)) => in_order(min, max)?,
                (Scalar::Unsigned(min), Scalar::Unsigned(max)) => in_order(min, max)?,
                (Scalar::Float(min), Scalar::Float(max)) if dtype == DType::F64 => in_order(min, max)?,
                _ => in_order(f32::from_scalar(min), f32::from_scalar(max))?,
            }
        }
        Ok(())
    }
}
