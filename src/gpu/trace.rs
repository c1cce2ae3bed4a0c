//! The float kernels in WGSL, written by running their bodies in `math` on a vector that records each step.
//!
//! The GPU so gets the CPU's algorithms, and not its drivers' loose `log`, `tanh` or `sin`.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, Div, Mul, Neg, Not, Sub};

use crate::backend::builtin::{self, Builtin};
use crate::backend::{Activation, UnaryKind, unary_kernels};
use crate::math::{Mask, Polynomial, Vector};

/// Two NaNs that no body makes stand for the attributes, so that those stay parameters.
const ATTRIBUTES: [u32; 2] = [0x7fc0_a770, 0x7fc0_a771];

macro_rules! define_function {
    ($(
        $(#[$doc:meta])*
        $Op:ident: $name:ident $attributes:tt $(or $twin:ident)?
        for $Rule:ident $(, $exact:ident)? $({ $($example:tt)+ })?;
    )+) => {
        /// Declares `kernel_<kind>(x, first attribute, second attribute)`, of a kernel that has a real body.
        pub(super) fn function(kind: UnaryKind) -> String {
            let attributes = ATTRIBUTES.map(f32::from_bits);
            declare(&format!("kernel_{kind:?}(x: f32, attribute0: f32, attribute1: f32)"), |x| match kind {
                $(UnaryKind::$Op => builtin::$Op::real(x, attributes),)+
            })
        }
    };
}
unary_kernels!(define_function);

/// Declares `slope_<activation>(x)`.
pub(super) fn slope(activation: Activation) -> String {
    declare(&format!("slope_{activation:?}(x: f32)"), |x| activation.slope(x))
}

fn declare(signature: &str, body: impl FnOnce(Symbol<'_>) -> Symbol<'_>) -> String {
    let trace = RefCell::new(vec!["x".to_owned()]);
    let result = body(Symbol { trace: &trace, step: 0 });
    let steps: String =
        trace.borrow().iter().enumerate().map(|(step, text)| format!("let s{step} = {text};\n")).collect();
    format!("fn {signature} -> f32 {{\n{steps}return {result};\n}}\n")
}

/// The result of one step: a float, or as a mask a `bool`.
#[derive(Clone, Copy)]
struct Symbol<'a> {
    trace: &'a RefCell<Vec<String>>,
    step: usize,
}

impl std::fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "s{}", self.step)
    }
}

impl Symbol<'_> {
    fn then(self, expression: String) -> Self {
        let mut trace = self.trace.borrow_mut();
        trace.push(expression);
        Self { step: trace.len() - 1, ..self }
    }

    fn on_bits(self, operator: &str, other: Self) -> Self {
        self.then(format!("bitcast<f32>(bitcast<u32>({self}) {operator} bitcast<u32>({other}))"))
    }
}

/// The bodies depend on how each sum rounds, so `keep` stops the driver from regrouping them.
macro_rules! arithmetic {
    ($($Op:ident $op:ident $text:literal),+) => {$(
        impl $Op for Symbol<'_> {
            type Output = Self;

            fn $op(self, other: Self) -> Self {
                self.then(format!($text, self, other))
            }
        }

        impl $Op<f64> for Symbol<'_> {
            type Output = Self;

            fn $op(self, other: f64) -> Self {
                self.$op(self.constant(other))
            }
        }
    )+};
}
arithmetic!(Add add "keep({} + {})", Sub sub "keep({} - {})", Mul mul "keep({} * {})", Div div "divide({}, {})");

impl Neg for Symbol<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.xor(self.constant(-0.0))
    }
}

impl BitAnd for Symbol<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.then(format!("{self} & {other}"))
    }
}

impl Not for Symbol<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.then(format!("!{self}"))
    }
}

impl Mask for Symbol<'_> {
    /// Each body then takes the path that is right for every value.
    fn all(self) -> bool {
        false
    }
}

macro_rules! calls {
    ($($method:ident($($other:ident)?) $text:literal;)+) => {$(
        fn $method(self $(, $other: Self)?) -> Self {
            self.then(format!($text, self $(, $other)?))
        }
    )+};
}

impl Vector for Symbol<'_> {
    type Lane = f32;
    type Mask = Self;
    type Isa = Self;
    const LEN: usize = 1;

    fn fused() -> bool {
        false
    }

    fn isa(self) -> Self {
        self
    }

    // A body goes through memory only to mend a huge angle. `small_angle` leaves none but the infinities.
    fn load(isa: Self, lanes: &[f32]) -> Self {
        isa.splat(lanes[0])
    }

    fn store(self, lanes: &mut [f32]) {
        lanes[0] = f32::NAN;
    }

    fn splat(self, value: f32) -> Self {
        self.then(match ATTRIBUTES.iter().position(|&bits| bits == value.to_bits()) {
            Some(place) => format!("attribute{place}"),
            None if value.is_normal() => format!("{value:e}f"),
            None => format!("opaque({:#x}u)", value.to_bits()),
        })
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        self.then(format!("keep(fma({self}, {factor}, {term}))"))
    }

    fn polynomial(self, table: &Polynomial) -> Self {
        let terms = table.single.iter().rev().map(|&term| self.constant(term));
        terms
            .reduce(|sum, term| self.then(format!("fma({sum}, {self}, {term})")))
            .expect("a polynomial has a term")
    }

    calls! {
        quick_min(other) "min({}, {})";
        sqrt() "square_root({})";
        floor() "floor({})";
        ceil() "ceil({})";
        trunc() "trunc({})";
        round_ties_even() "round({})";
        lt(other) "less({}, {})";
        le(other) "less_equal({}, {})";
    }

    fn when(self, mask: Self, other: Self) -> Self {
        self.then(format!("select({other}, {self}, {mask})"))
    }

    fn and(self, other: Self) -> Self {
        self.on_bits("&", other)
    }

    fn or(self, other: Self) -> Self {
        self.on_bits("|", other)
    }

    fn xor(self, other: Self) -> Self {
        self.on_bits("^", other)
    }

    fn add_bits(self, other: Self) -> Self {
        self.on_bits("+", other)
    }

    fn shift_left(self, count: u32) -> Self {
        self.then(format!("bitcast<f32>(bitcast<u32>({self}) << {count}u)"))
    }

    fn shift_right(self, count: u32) -> Self {
        self.then(format!("bitcast<f32>(bitcast<u32>({self}) >> {count}u)"))
    }
}
