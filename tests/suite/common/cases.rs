//! Reads `tests/data/conformance/`, whose README describes each file.

use serde_json::Value;
use tenshape::{Complex, DynShape, Element, Tensor, bf16, f16};

/// One line of a `.jsonl` file. `case["op"]` reads a field, and `{case}` prints the id.
pub struct Case(Value);

impl Case {
    /// The text in `field`, which must be there.
    #[track_caller]
    pub fn text(&self, field: &str) -> &str {
        self[field].as_str().unwrap_or_else(|| panic!("{self}: `{field}` is not a string"))
    }

    pub fn has(&self, field: &str) -> bool {
        self.0.get(field).is_some()
    }
}

impl std::ops::Index<&str> for Case {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.0[field]
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self["id"].as_str().unwrap_or("a case with no id"))
    }
}

/// The conformance cases of `<name>.jsonl`.
pub fn cases(name: &str) -> Vec<Case> {
    cases_in(&format!("conformance/{name}.jsonl"))
}

/// The cases of a file under `tests/data/`; there is at least one. They are built in, since WebAssembly has no files.
pub fn cases_in(file: &str) -> Vec<Case> {
    macro_rules! text {
        ($($known:literal)+) => {
            match file {
                $($known => include_str!(concat!("../../data/", $known)),)+
                _ => panic!("{file} is not on this list"),
            }
        };
    }
    let text = text!(
        "conformance/display.jsonl" "conformance/files/index.jsonl" "conformance/literals.jsonl" "conformance/ops.jsonl"
        "conformance/unary_exact.jsonl" "conformance/unary_tfjs.jsonl" "gradients/torch.jsonl" "unary/complex.jsonl"
        "unary/complex_edges.jsonl" "linalg/recorded.jsonl" "scientific/recorded.jsonl" "signals/recorded.jsonl"
    );
    let cases: Vec<Case> = text.lines().map(|line| Case(serde_json::from_str(line).unwrap())).collect();
    assert!(!cases.is_empty(), "{file} has no cases");
    cases
}

/// A list of lengths or of axes, such as `recorded["shape"]`.
#[track_caller]
pub fn dims(list: &Value) -> Vec<usize> {
    serde_json::from_value(list.clone()).unwrap()
}

/// The dtype's name in a recorded `{dtype, shape, data}`.
#[track_caller]
pub fn dtype_name(recorded: &Value) -> &str {
    recorded["dtype"].as_str().expect("a recorded tensor has a dtype")
}

/// Builds a recorded `{dtype, shape, data}`, whose dtype must be `T`.
#[track_caller]
pub fn tensor_of<T: Recorded>(recorded: &Value) -> Tensor<T, DynShape> {
    assert_eq!(dtype_name(recorded), T::NAME, "the recorded dtype is not the one asked for");
    let elements = recorded["data"].as_array().unwrap().iter().map(T::from_json).collect();
    Tensor::from_vec(dims(&recorded["shape"]), elements).unwrap()
}

/// Every dtype, as the data writes it.
pub trait Recorded: Element {
    const NAME: &'static str;

    /// Reads an element, or an attribute such as `alpha`.
    fn from_json(value: &Value) -> Self;

    /// The real and imaginary part, exactly, of a dtype that is rounded.
    fn parts(&self) -> Option<[f64; 2]> {
        None
    }
}

macro_rules! recorded {
    ($($type:ty, $name:literal, |$value:ident| $read:expr $(, |$x:ident| $parts:expr)?;)+) => {$(
        impl Recorded for $type {
            const NAME: &'static str = $name;

            fn from_json($value: &Value) -> Self {
                $read
            }

            $(fn parts(&self) -> Option<[f64; 2]> {
                let $x = *self;
                Some($parts.map(f64::from))
            })?
        }
    )+};
}

/// Parses a number's text, quoted or not. A JSON integer keeps all of its 64 bits.
fn parse<T: std::str::FromStr<Err: std::fmt::Debug>>(value: &Value) -> T {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned).parse().unwrap()
}

recorded! {
    bool, "bool", |value| parse(value);
    i8, "i8", |value| parse(value);
    i16, "i16", |value| parse(value);
    i32, "i32", |value| parse(value);
    i64, "i64", |value| parse(value);
    u8, "u8", |value| parse(value);
    u16, "u16", |value| parse(value);
    u32, "u32", |value| parse(value);
    u64, "u64", |value| parse(value);
    f16, "f16", |value| f16::from_f32(parse(value)), |x| [x, f16::ZERO];
    bf16, "bf16", |value| bf16::from_f32(parse(value)), |x| [x, bf16::ZERO];
    f32, "f32", |value| parse(value), |x| [x, 0.0];
    f64, "f64", |value| parse(value), |x| [x, 0.0];
    Complex<f32>, "c64", |value| Complex::new(parse(&value[0]), parse(&value[1])), |z| [z.re, z.im];
    Complex<f64>, "c128", |value| Complex::new(parse(&value[0]), parse(&value[1])), |z| [z.re, z.im];
    String, "string", |value| value.as_str().unwrap().to_owned();
}

/// Evaluates an expression with `T` standing for the dtype that a name from the data gives.
///
/// `with_dtype!(dtype_name(&case["input"]), T => check::<T>(&case))` compiles the expression for every dtype.
/// `T in float => ..` narrows that to `integer`, `float`, `real`, `number`, `numeric` (all but strings) or
/// a list such as `[f32 i32 c64 string]`, and panics on any other name.
macro_rules! with_dtype {
    ($name:expr, $T:ident => $body:expr) => {
        $crate::common::with_dtype!(
            $name, $T in [bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128 string] => $body
        )
    };
    ($name:expr, $T:ident in numeric => $body:expr) => {
        $crate::common::with_dtype!(
            $name, $T in [bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128] => $body
        )
    };
    ($name:expr, $T:ident in number => $body:expr) => {
        $crate::common::with_dtype!($name, $T in [i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128] => $body)
    };
    ($name:expr, $T:ident in real => $body:expr) => {
        $crate::common::with_dtype!($name, $T in [i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64] => $body)
    };
    ($name:expr, $T:ident in integer => $body:expr) => {
        $crate::common::with_dtype!($name, $T in [i8 i16 i32 i64 u8 u16 u32 u64] => $body)
    };
    ($name:expr, $T:ident in float => $body:expr) => {
        $crate::common::with_dtype!($name, $T in [f16 bf16 f32 f64] => $body)
    };
    ($name:expr, $T:ident in [$($dtype:ident)+] => $body:expr) => {
        match $name {
            $(stringify!($dtype) => {
                type $T = $crate::common::with_dtype!(@type $dtype);
                $body
            })+
            other => panic!("this test does not cover the dtype {other}"),
        }
    };
    (@type f16) => { tenshape::f16 };
    (@type bf16) => { tenshape::bf16 };
    (@type c64) => { tenshape::Complex<f32> };
    (@type c128) => { tenshape::Complex<f64> };
    (@type string) => { String };
    (@type $primitive:ident) => { $primitive };
}
pub(crate) use with_dtype;
