//! An elementwise expression as data: what `lazy()` hands to a backend.

use smallvec::SmallVec;

use super::{Array, Primitives, UnaryOp, unary_kernels};
use crate::dtype::{BinaryOp, DType, Scalar};
use crate::error::{Report, Result};

/// The steps of a stack machine, which leave the result as the only value.
///
/// The steps hold no numbers, so they can key a cache of compiled code. Each step that needs numbers takes
/// the next of `constants`.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) steps: SmallVec<[Step; Self::IN_PLACE]>,
    pub(crate) constants: SmallVec<[Scalar; Self::IN_PLACE]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Pushes the input at this position.
    Input(usize),
    /// Pushes the next constant, which this dtype holds exactly.
    Constant(DType),
    /// Converts the top value.
    Cast(DType),
    /// Replaces the top value. The kernel's attributes are the next constants.
    Unary(UnaryKind),
    /// Replaces the top two values, which have one dtype. The right operand is on top.
    Binary(BinaryOp),
    /// Replaces a mask, the value where it is true, and on top the value of the same dtype where it is false.
    Select,
}

impl Step {
    /// How many values it takes from the stack. Each step leaves one.
    pub(crate) const fn operands(self) -> usize {
        match self {
            Self::Input(_) | Self::Constant(_) => 0,
            Self::Cast(_) | Self::Unary(_) => 1,
            Self::Binary(_) => 2,
            Self::Select => 3,
        }
    }
}

macro_rules! define_kinds {
    ($(
        $(#[$doc:meta])*
        $Op:ident: $name:ident($($attribute:ident: $V:ident),*) $(or $twin:ident)?
        for $Rule:ident $(, $exact:ident)? $({ $($example:tt)+ })?;
    )+) => {
        /// A [`UnaryOp`] without its attributes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum UnaryKind {
            $($Op,)+
        }

        impl UnaryKind {
            /// Takes the attributes from `constants`.
            pub(crate) fn op(self, constants: &mut impl Iterator<Item = Scalar>) -> UnaryOp {
                match self {
                    $(Self::$Op => UnaryOp::$Op { $($attribute: constants.next().expect(WELL_FORMED)),* },)+
                }
            }
        }

        impl UnaryOp {
            /// The kind, and the attributes in the order of the row.
            #[inline]
            pub(crate) fn parts(self) -> (UnaryKind, SmallVec<[Scalar; 2]>) {
                match self {
                    $(Self::$Op { $($attribute),* } => (UnaryKind::$Op, SmallVec::from_slice(&[$($attribute),*])),)+
                }
            }
        }
    };
}
unary_kernels!(define_kinds);

const WELL_FORMED: &str = "a program has an operand and a constant wherever a step takes one";

impl Program {
    /// This many steps, and as many constants, need no allocation.
    pub(crate) const IN_PLACE: usize = 128;

    #[inline]
    pub(crate) fn new() -> Self {
        Self { steps: SmallVec::new(), constants: SmallVec::new() }
    }

    pub(crate) fn push_constant(&mut self, value: Scalar, dtype: DType) {
        self.constants.push(value);
        self.steps.push(Step::Constant(dtype));
    }

    pub(crate) fn push_unary(&mut self, op: UnaryOp) {
        let (kind, attributes) = op.parts();
        self.constants.extend(attributes);
        self.steps.push(Step::Unary(kind));
    }

    /// The dtype of each step's result.
    #[cfg(feature = "gpu")]
    pub(crate) fn dtypes<B: Primitives>(&self, inputs: &[Array<B>]) -> Vec<DType> {
        // The top operand of a step is the result of the one before.
        let next = |top: &mut DType, &step| {
            *top = match step {
                Step::Input(position) => inputs[position].dtype,
                Step::Constant(dtype) | Step::Cast(dtype) => dtype,
                Step::Unary(kind) => kind.op(&mut std::iter::repeat(Scalar::Signed(0))).output(*top),
                Step::Binary(_) | Step::Select => *top,
            };
            Some(*top)
        };
        self.steps.iter().scan(DType::Bool, next).collect()
    }

    /// Runs each step as the eager op would, and names that op in its error.
    pub(crate) fn replay<B: Primitives>(&self, inputs: &[Array<B>]) -> Result<Array<B>> {
        let mut constants = self.constants.iter().copied();
        let mut stack = Vec::new();
        for &step in &self.steps {
            let mut pop = || -> Array<B> { stack.pop().expect(WELL_FORMED) };
            let value = match step {
                Step::Input(position) => inputs[position].clone(),
                Step::Constant(dtype) => {
                    let value = Array::from_scalar(constants.next().expect(WELL_FORMED), dtype);
                    inputs[0].constant(value).in_op("eval")?
                }
                Step::Cast(dtype) => pop().cast(dtype).in_op("eval")?,
                Step::Unary(kind) => {
                    let op = kind.op(&mut constants);
                    pop().unary(op).in_op(op.name())?
                }
                Step::Binary(op) => {
                    let (right, left) = (pop(), pop());
                    left.binary(op, right).in_op(op.name())?
                }
                Step::Select => {
                    let (no, yes, mask) = (pop(), pop(), pop());
                    mask.select(yes, no).in_op("select")?
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().expect(WELL_FORMED))
    }
}

impl BinaryOp {
    /// The name of the method, or of the operator's.
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul | Self::MulOrZero => "mul",
            Self::Div | Self::DivOrZero => "div",
            Self::Rem => "rem",
            Self::RemEuclid => "rem_euclid",
            Self::FloorDiv => "floor_divide",
            Self::FloorRem => "remainder",
            Self::LogAddExp => "logaddexp",
            Self::CopySign => "copysign",
            Self::NextAfter => "nextafter",
            Self::Shl => "shl",
            Self::Shr => "shr",
            Self::Pow => "pow",
            Self::Maximum => "maximum",
            Self::Minimum => "minimum",
            Self::Atan2 => "atan2",
            Self::Hypot => "hypot",
            Self::And => "bitand",
            Self::Or => "bitor",
            Self::Xor => "bitxor",
        }
    }
}
