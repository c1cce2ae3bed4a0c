//! The built-in elementwise kernels of one operand.

/// A built-in kernel, with its attributes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnaryOp {
    Abs,
    Exp,
    IsFinite,
    IsNan,
    Ln,
    Neg,
    Not,
    Rsqrt,
    Sqrt,
    Square,
}
