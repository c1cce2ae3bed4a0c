//! The value of a literal, or of arithmetic on literals.

use quote::ToTokens;
use syn::{BinOp, Error, Expr, ExprBinary, Lit, Result, UnOp};

use super::dtype::{DType, Kind};

pub struct Constant {
    pub value: Value,
    pub suffix: Option<DType>,
    /// Whether an integer division on the way dropped a remainder.
    pub truncated: bool,
}

pub enum Value {
    Bool(bool),
    String(String),
    Integer(i128),
    Float(Float),
    /// The real and the imaginary part.
    Complex(Part, Part),
}

/// A float as Rust computes it in `f32` and in `f64`, since the dtype is not known yet. `None` has
/// overflowed; an infinity comes only from a division by zero.
#[derive(Clone, Copy)]
pub struct Float {
    pub single: Option<f32>,
    pub double: Option<f64>,
}

/// `None` is a part that was not written. Unlike a zero, it changes no sign and makes no NaN.
type Part = Option<Float>;

impl Float {
    fn parse(digits: &str) -> Self {
        Self {
            single: digits.parse().ok().filter(|x: &f32| x.is_finite()),
            double: digits.parse().ok().filter(|x: &f64| x.is_finite()),
        }
    }

    fn from_integer(x: i128) -> Self {
        Self { single: Some(x as f32), double: Some(x as f64) }
    }

    fn negated(self) -> Self {
        Self { single: self.single.map(|x| -x), double: self.double.map(|x| -x) }
    }

    /// An `f64` has over twice the digits of an `f32`, so narrowing its result gives `f32`'s own.
    fn combine(self, other: Self, op: fn(f64, f64) -> f64) -> Self {
        let overflows = |a: f64, b: f64, infinite| infinite && a.is_finite() && b.is_finite() && b != 0.0;
        let single = self.single.zip(other.single).and_then(|(a, b)| {
            let result = op(a.into(), b.into()) as f32;
            (!overflows(a.into(), b.into(), result.is_infinite())).then_some(result)
        });
        let double = self.double.zip(other.double).and_then(|(a, b)| {
            let result = op(a, b);
            (!overflows(a, b, result.is_infinite())).then_some(result)
        });
        Self { single, double }
    }
}

impl Value {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Bool(_) => Kind::Bool,
            Self::String(_) => Kind::String,
            Self::Integer(_) => Kind::Integer,
            Self::Float(_) => Kind::Float,
            Self::Complex(..) => Kind::Complex,
        }
    }

    fn written_parts(&self) -> (Part, Part) {
        match *self {
            Self::Integer(x) => (Some(Float::from_integer(x)), None),
            Self::Float(x) => (Some(x), None),
            Self::Complex(re, im) => (re, im),
            Self::Bool(_) | Self::String(_) => (None, None),
        }
    }

    /// A number's real and imaginary part.
    pub fn parts(&self) -> [Float; 2] {
        const ZERO: Float = Float { single: Some(0.0), double: Some(0.0) };
        let (re, im) = self.written_parts();
        [re.unwrap_or(ZERO), im.unwrap_or(ZERO)]
    }
}

impl Constant {
    /// Returns `None` unless the expression is made of literals alone.
    pub fn of_expr(expr: &Expr) -> Result<Option<Self>> {
        match expr {
            Expr::Lit(expr) => Self::of_literal(&expr.lit),
            Expr::Group(group) => Self::of_expr(&group.expr),
            Expr::Paren(paren) => Self::of_expr(&paren.expr),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                Ok(Self::of_expr(&unary.expr)?.and_then(Self::negated))
            }
            Expr::Binary(binary) => match (Self::of_expr(&binary.left)?, Self::of_expr(&binary.right)?) {
                (Some(left), Some(right)) => Self::of_binary(binary, &left, &right),
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    pub fn of_literal(literal: &Lit) -> Result<Option<Self>> {
        let refuse = |message: String| Err(Error::new(literal.span(), message));
        let plain = |value| Ok(Some(Self { value, suffix: None, truncated: false }));
        let (digits, suffix) = match literal {
            Lit::Int(number) => (number.base10_digits(), number.suffix()),
            Lit::Float(number) => (number.base10_digits(), number.suffix()),
            Lit::Bool(flag) => return plain(Value::Bool(flag.value)),
            Lit::Str(text) if text.suffix().is_empty() => return plain(Value::String(text.value())),
            Lit::Byte(byte) => {
                return Ok(Some(Self {
                    value: Value::Integer(byte.value().into()),
                    suffix: Some(DType::U8),
                    truncated: false,
                }));
            }
            Lit::Char(_) => return refuse("a tensor cannot hold `char`; write a string instead".to_owned()),
            _ => return Ok(None),
        };
        let suffix = match suffix {
            "" => None,
            "j" => return plain(Value::Complex(None, Some(Float::parse(digits)))),
            "i" => return refuse(format!("an imaginary number is written with `j`, as in `{digits}j`")),
            name => match DType::named(name) {
                Some(dtype) if dtype.kind().is_number() => Some(dtype),
                _ => return refuse(format!("the suffix `{name}` is not a dtype of numbers")),
            },
        };
        let value = if matches!(literal, Lit::Float(_)) || suffix.is_some_and(|s| s.kind() == Kind::Float) {
            Value::Float(Float::parse(digits))
        } else if let Ok(integer) = digits.parse() {
            Value::Integer(integer)
        } else {
            return refuse(format!("`{digits}` does not fit in any integer; write it as a float"));
        };
        Ok(Some(Self { value, suffix, truncated: false }))
    }

    pub fn negated(self) -> Option<Self> {
        let value = match self.value {
            Value::Integer(x) => Value::Integer(x.checked_neg()?),
            Value::Float(x) => Value::Float(x.negated()),
            Value::Complex(re, im) => Value::Complex(negate(re), negate(im)),
            Value::Bool(_) | Value::String(_) => return None,
        };
        Some(Self { value, ..self })
    }

    fn of_binary(expr: &ExprBinary, left: &Self, right: &Self) -> Result<Option<Self>> {
        let refuse = |fault: &str| Error::new_spanned(expr, format!("`{}` {fault}", expr.to_token_stream()));
        let value = match (&left.value, &right.value) {
            (Value::Bool(_) | Value::String(_), _) | (_, Value::Bool(_) | Value::String(_)) => None,
            (&Value::Integer(a), &Value::Integer(b)) => match integer_op(expr.op, a, b) {
                Some(None) => return Err(refuse(if b == 0 { "divides by zero" } else { "overflows" })),
                result => result.flatten().map(Value::Integer),
            },
            (&Value::Float(a), &Value::Float(b)) => {
                float_op(expr.op).map(|op| Value::Float(a.combine(b, op)))
            }
            (a @ Value::Complex(..), b) | (a, b @ Value::Complex(..)) => {
                complex_op(expr.op, a.written_parts(), b.written_parts())
            }
            _ => return Err(refuse("mixes an integer and a float; write both as floats")),
        };
        let suffix = match (left.suffix, right.suffix) {
            _ if matches!(expr.op, BinOp::Shl(_) | BinOp::Shr(_)) => left.suffix,
            (Some(a), Some(b)) if a != b => return Err(refuse(&format!("mixes `{a}` and `{b}`"))),
            (a, b) => a.or(b),
        };
        let drops = matches!((&left.value, expr.op, &right.value), (Value::Integer(a), BinOp::Div(_), Value::Integer(b)) if a % b != 0);
        Ok(value.map(|value| Self { value, suffix, truncated: drops || left.truncated || right.truncated }))
    }
}

/// The outer `None` is an operator that is not arithmetic; the inner one, a result that does not exist.
fn integer_op(op: BinOp, a: i128, b: i128) -> Option<Option<i128>> {
    let shift = u32::try_from(b).ok();
    Some(match op {
        BinOp::Add(_) => a.checked_add(b),
        BinOp::Sub(_) => a.checked_sub(b),
        BinOp::Mul(_) => a.checked_mul(b),
        BinOp::Div(_) => a.checked_div(b),
        BinOp::Rem(_) => a.checked_rem(b),
        BinOp::Shl(_) => shift.and_then(|shift| a.checked_mul(2i128.checked_pow(shift)?)),
        BinOp::Shr(_) => shift.and_then(|shift| a.checked_shr(shift)),
        BinOp::BitAnd(_) => Some(a & b),
        BinOp::BitOr(_) => Some(a | b),
        BinOp::BitXor(_) => Some(a ^ b),
        _ => return None,
    })
}

fn float_op(op: BinOp) -> Option<fn(f64, f64) -> f64> {
    Some(match op {
        BinOp::Add(_) => |a, b| a + b,
        BinOp::Sub(_) => |a, b| a - b,
        BinOp::Mul(_) => |a, b| a * b,
        BinOp::Div(_) => |a, b| a / b,
        BinOp::Rem(_) => |a, b| a % b,
        _ => return None,
    })
}

fn complex_op(op: BinOp, (a, b): (Part, Part), (c, d): (Part, Part)) -> Option<Value> {
    let add = |x: Part, y: Part| x.zip(y).map(|(x, y)| x.combine(y, |x, y| x + y)).or(x).or(y);
    let times = |x: Part, y: Part| Some(x?.combine(y?, |x, y| x * y));
    let over = |x: Part, y: Part| Some(x?.combine(y?, |x, y| x / y));
    let (re, im) = match op {
        BinOp::Add(_) => (add(a, c), add(b, d)),
        BinOp::Sub(_) => (add(a, negate(c)), add(b, negate(d))),
        BinOp::Mul(_) => (add(times(a, c), negate(times(b, d))), add(times(a, d), times(b, c))),
        BinOp::Div(_) if d.is_none() => (over(a, c), over(b, c)),
        BinOp::Div(_) => {
            let norm = add(times(c, c), times(d, d));
            (over(add(times(a, c), times(b, d)), norm), over(add(times(b, c), negate(times(a, d))), norm))
        }
        _ => return None,
    };
    Some(Value::Complex(re, im))
}

fn negate(part: Part) -> Part {
    part.map(Float::negated)
}
