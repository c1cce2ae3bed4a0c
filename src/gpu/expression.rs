//! Each elementwise op as a WGSL statement. Operands and results are the names of values.

use super::shader::{Helper, Shader, working_type};
use crate::backend::{Rule, UnaryKind, UnaryOp};
use crate::dtype::{BinaryOp, Comparison, DType};

impl Shader<'_> {
    /// Adds a result of `dtype`. Half precision is computed in `f32`, and rounded after each op.
    fn result(&mut self, dtype: DType, expression: String) -> String {
        self.value(if dtype == DType::F16 { format!("round_to_half({expression})") } else { expression })
    }

    /// Calls a function of `integer.wgsl`.
    pub(super) fn checked(&mut self, function: &str, dtype: DType, a: &str, b: &str) -> String {
        self.may_fault();
        self.uses(Helper::Integer(dtype));
        format!("{function}_{}({a}, {b})", working_type(dtype))
    }

    /// Calls a float kernel that has no attributes.
    pub(super) fn kernel(&mut self, kind: UnaryKind, x: &str) -> String {
        self.uses(Helper::Kernel(kind));
        format!("kernel_{kind:?}({x}, 0.0, 0.0)")
    }

    /// Converts as `as` does.
    pub(super) fn cast(&mut self, x: &str, from: DType, to: DType) -> String {
        let target = working_type(to);
        // The least integer that is too large, as a float, and the greatest that is not.
        let (limit, greatest) = match to {
            DType::I32 => ("2147483648.0", "2147483647i"),
            DType::U32 => ("4294967296.0", "4294967295u"),
            _ => ("9223372036854775808.0", "9223372036854775807li"),
        };
        let converted = match to {
            DType::Bool if from.is_float() => format!("size_bits({x}) != 0u"),
            // A direct conversion extends the top bit as if it were a sign.
            DType::I64 if from == DType::U32 => format!("bitcast<i64>(u64({x}))"),
            _ if from.is_float() && to.is_integer() => {
                format!("select(select({target}({x}), {greatest}, {x} >= {limit}), {target}(0), is_nan({x}))")
            }
            _ => format!("{target}({x})"),
        };
        self.result(to, converted)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, x: &str, dtype: DType) -> String {
        let ((kind, attributes), output) = (op.parts(), op.output(dtype));
        let mut attributes = attributes.into_iter().map(|value| self.constant(value, output));
        let [a, b] = [(); 2].map(|()| attributes.next().unwrap_or_else(|| "0.0".to_owned()));
        let int = working_type(dtype);
        let expression = match kind {
            _ if matches!(op.rule(), Rule::Predicate) => format!("{}(f32({x}))", op.name()),
            UnaryKind::Not => format!("{}{x}", if dtype == DType::Bool { "!" } else { "~" }),
            _ if output.is_float() => {
                self.uses(Helper::Kernel(kind));
                let is_angle = matches!(kind, UnaryKind::Sin | UnaryKind::Cos | UnaryKind::Tan);
                format!("kernel_{kind:?}({}(f32({x})), {a}, {b})", if is_angle { "small_angle" } else { "" })
            }
            UnaryKind::Neg => format!("{int}(0) - {x}"),
            UnaryKind::Abs => format!("select({x}, {int}(0) - {x}, {x} < {int}(0))"),
            UnaryKind::Sign => format!("{int}({x} > {int}(0)) - {int}({x} < {int}(0))"),
            UnaryKind::Im => format!("{int}(0)"),
            UnaryKind::Clamp => format!("min(max({x}, {a}), {b})"),
            UnaryKind::Square => format!("{x} * {x}"),
            UnaryKind::Relu => format!("max({x}, {int}(0))"),
            UnaryKind::Relu6 => format!("min(max({x}, {int}(0)), {int}(6))"),
            UnaryKind::Step => format!("select({a}, {int}(1), {x} > {int}(0))"),
            UnaryKind::Re
            | UnaryKind::Conj
            | UnaryKind::Floor
            | UnaryKind::Ceil
            | UnaryKind::Round
            | UnaryKind::Trunc => x.to_owned(),
            _ => unreachable!("the GPU has no integer form of {kind:?}"),
        };
        self.result(output, expression)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: &str, b: &str, dtype: DType) -> String {
        use BinaryOp::*;

        let expression = match (op, dtype.is_float()) {
            (Add | Maximum, _) if dtype == DType::Bool => format!("{a} | {b}"),
            (Mul | Minimum, _) if dtype == DType::Bool => format!("{a} & {b}"),
            (Xor, _) if dtype == DType::Bool => format!("{a} != {b}"),
            (And, _) => format!("{a} & {b}"),
            (Or, _) => format!("{a} | {b}"),
            (Xor, _) => format!("{a} ^ {b}"),
            (Add, false) => format!("{a} + {b}"),
            (Sub, false) => format!("{a} - {b}"),
            (Mul, false) => format!("{a} * {b}"),
            (Div, false) => self.checked("divide", dtype, a, b),
            (Rem, false) => self.checked("remainder", dtype, a, b),
            (RemEuclid, false) => self.checked("remainder_euclid", dtype, a, b),
            (FloorDiv, false) => self.checked("floor_divide", dtype, a, b),
            (FloorRem, false) => self.checked("floor_remainder", dtype, a, b),
            (Shl | Shr, _) => {
                let (int, bits) = (working_type(dtype), 8 * dtype.element_size());
                let (symbol, last) = (if op == Shl { "<<" } else { ">>" }, bits - 1);
                let fits = format!("{b} >= {int}(0) && {b} < {int}({bits})");
                format!(
                    "select(({a} {symbol} {last}u) {symbol} 1u, {a} {symbol} (u32({b}) & {last}u), {fits})"
                )
            }
            (Pow, false) => self.checked("power", dtype, a, b),
            (Maximum, false) => format!("max({a}, {b})"),
            (Minimum, false) => format!("min({a}, {b})"),
            (Add, true) => format!("keep({a} + {b})"),
            // Without it, `x - x` would be zero even for NaN.
            (Sub, true) => format!("keep({a} - keep({b}))"),
            (Mul, true) => format!("keep({a} * {b})"),
            (Div, true) => format!("divide({a}, {b})"),
            (Rem, true) => format!("remainder({a}, {b})"),
            (RemEuclid, true) => format!("remainder_euclid({a}, {b})"),
            (FloorDiv, true) => format!("floor_divide({a}, {b})"),
            (FloorRem, true) => format!("floor_remainder({a}, {b})"),
            (CopySign, _) => format!("with_sign({a}, {b})"),
            (NextAfter, _) if dtype == DType::F16 => format!("next_half({a}, {b})"),
            (NextAfter, _) => format!("next_after({a}, {b})"),
            (LogAddExp, _) => {
                let gap = format!("select(-abs(keep({a} - keep({b}))), 0.0, equal({a}, {b}))");
                format!("keep(maximum({a}, {b}) + {})", self.kernel(UnaryKind::Softplus, &gap))
            }
            (Pow, true) => {
                let logarithm = self.kernel(UnaryKind::Ln, &format!("abs({a})"));
                format!("power({a}, {b}, {})", self.kernel(UnaryKind::Exp, &format!("{b} * {logarithm}")))
            }
            (Maximum, true) => format!("maximum({a}, {b})"),
            (Minimum, true) => format!("minimum({a}, {b})"),
            (Atan2, _) => format!(
                "place_angle({}, {a}, {b})",
                self.kernel(UnaryKind::Atan, &format!("slope({a}, {b})"))
            ),
            (MulOrZero, _) => format!("times({a}, {b})"),
            (DivOrZero, _) => format!("over({a}, {b})"),
            (Hypot, _) => format!("hypot({a}, {b})"),
        };
        self.result(dtype, expression)
    }

    pub(super) fn compare(&mut self, op: Comparison, a: &str, b: &str, dtype: DType) -> String {
        let (function, operator) = match op {
            Comparison::Equal => ("equal", "=="),
            Comparison::NotEqual => ("!equal", "!="),
            Comparison::Less => ("less", "<"),
            Comparison::LessEqual => ("less_equal", "<="),
        };
        self.value(match dtype {
            DType::F16 | DType::F32 => format!("{function}({a}, {b})"),
            DType::Bool => format!("u32({a}) {operator} u32({b})"),
            _ => format!("{a} {operator} {b}"),
        })
    }
}
