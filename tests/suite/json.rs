//! `AnyTensor::from_json` and `from_json_as`.

use fastrand::Rng;
use serde_json::Value;
use tenshape::prelude::*;

use crate::common::{cases, dims, with_dtype};

fn refusal(text: &str) -> String {
    AnyTensor::from_json(text).unwrap_err().to_string().replacen("from_json: ", "", 1)
}

fn read<T: Element>(text: &str) -> Option<T> {
    let any = AnyTensor::from_json_as(text, T::DTYPE).ok()?;
    Some(Tensor::<T, ()>::try_from(any).unwrap().item())
}

fn blames(path: &[usize]) -> String {
    path.iter().fold("element ".to_owned(), |text, position| format!("{text}[{position}]")) + " should "
}

#[test]
fn every_recorded_literal_gives_its_type_or_its_path() {
    for case in cases("literals") {
        let text = case.text("literal");
        if case.has("quirk") {
            assert!(refusal(text).starts_with("element ["), "{case}");
        } else if case.has("error") {
            let complaint = match case.text("fault") {
                "expected_array" => "be a row",
                "expected_scalar" => "be a scalar",
                _ => "have",
            };
            assert!(refusal(text).starts_with(&(blames(&dims(&case["path"])) + complaint)), "{case}");
        } else {
            let any = AnyTensor::from_json(text).unwrap();
            assert_eq!(any.dims(), dims(&case["shape"]), "{case}");
            assert_eq!(any.dtype(), with_dtype!(case.text("dtype"), T => T::DTYPE), "{case}");
        }
    }
}

fn nest(dims: &[usize], element: &mut impl FnMut() -> Value) -> Value {
    let Some((&len, inner)) = dims.split_first() else { return element() };
    (0..len).map(|_| nest(inner, element)).collect()
}

fn round_trip<T: Element>(rng: &mut Rng, random: fn(&mut Rng) -> T, print: fn(&T) -> Value) {
    for _ in 0..50 {
        let dims: Vec<usize> = (0..rng.usize(0..5)).map(|_| rng.usize(1..4)).collect();
        let elements = Vec::from_iter((0..dims.iter().product()).map(|_| random(rng)));
        let mut printed = elements.iter().map(print);
        let value = nest(&dims, &mut || printed.next().unwrap());
        let text = if rng.bool() { format!("{value}") } else { format!("{value:#}") };
        let expected = Tensor::from_vec(dims, elements).unwrap();
        assert_eq!(AnyTensor::from_json_as(&text, T::DTYPE).unwrap(), expected.into(), "{text}");
    }
}

#[test]
fn a_random_tensor_reads_back_exactly() {
    let rng = &mut Rng::with_seed(3);
    macro_rules! plain {
        ($($random:expr),+) => { $(round_trip(rng, $random, |x| x.clone().into());)+ };
    }
    plain!(Rng::bool, |r| r.i8(..), |r| r.u16(..), |r| r.i32(..), |r| r.i64(..), |r| r.u64(..));
    plain!(|r| f32::from_bits(r.u32(..f32::INFINITY.to_bits())), |r| -f64::from_bits(r.u64(..0x7ff << 52)));
    plain!(|r| String::from_iter([r.char(..), r.char(..'\x7f'), r.choice(['[', ',', '"', '\\']).unwrap()]));
    round_trip(rng, |r| f16::from_bits(r.u16(..0x7c00)), |x| x.to_f64().into());
    round_trip(rng, |r| bf16::from_bits(r.u16(..0x7f80)), |x| x.to_f64().into());
    round_trip(rng, |r| Complex::from(r.f32()), |z| z.re.into());
}

#[test]
fn a_row_broken_at_random_is_blamed() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..500 {
        let dims: Vec<usize> = (0..rng.usize(2..6)).map(|_| rng.usize(2..4)).collect();
        let mut path: Vec<usize> =
            dims[..rng.usize(1..dims.len())].iter().map(|&len| rng.usize(..len)).collect();
        // The first row at each depth sets the length, and so is never the one blamed.
        let axis = rng.usize(..path.len());
        path[axis] = path[axis].max(1);

        let mut value = nest(&dims, &mut || 1.into());
        let row = path.iter().fold(&mut value, |row, &position| &mut row[position]);
        let (len, members) = (dims[path.len()], row.as_array_mut().unwrap());
        let complaint = match rng.u8(..3) {
            0 => members.pop().map(|_| format!("have {len} elements, but has {}", len - 1)).unwrap(),
            1 => {
                members.insert(0, Value::Null);
                format!("have {len} elements, but has {}", len + 1)
            }
            _ => {
                *row = 0.into();
                format!("be a row of {len} elements, but is a scalar")
            }
        };
        assert_eq!(refusal(&value.to_string()), blames(&path) + &complaint);
    }
}

#[test]
fn floats_are_rounded_once() {
    // Each is within half an `f64` step of a tie, on the side that the tie would not round to.
    assert_eq!(read("1.00000005960464477539062500001"), Some(1f32.next_up()));
    assert_eq!(read("1.00000017881393432617187499999"), Some(1f32.next_up()));
    assert_eq!(read("2049.00000000000000001"), Some(f16::from_f32(2050.0)));
    assert_eq!(read("-205099999999999999999e-17"), Some(f16::from_f32(-2050.0)));
    assert_eq!(read("65519.99999999999999999"), Some(f16::MAX));
    assert_eq!(read("0.0000000298023223876953125000001"), Some(f16::from_bits(1)));
    assert_eq!(read("257.00000000000000001"), Some(bf16::from_f32(258.0)));

    assert_eq!([read("2049"), read("2051.0")], [2048.0, 2052.0].map(|x| Some(f16::from_f32(x))));
    assert_eq!(read::<f16>("65520"), None);
    assert_eq!(read::<f32>("-0").map(f32::to_bits), Some((-0f32).to_bits()));
    assert_eq!(read::<f16>("-1e-999").map(f16::to_bits), Some(f16::NEG_ZERO.to_bits()));
    assert_eq!(read::<f64>("1e309"), None);
}

#[test]
fn integers_are_exact_however_they_are_written() {
    for text in ["100", "100.0", "1e2", "1E+2", "0.001e5", "10000e-2", "10.0e1"] {
        assert_eq!(read(text), Some(100u8), "{text}");
    }
    for text in ["-0", "0.0", "-0.0e99999999999999999999"] {
        assert_eq!(read(text), Some(0u8), "{text}");
    }
    for text in [
        "1.5",
        "256",
        "-1",
        "1e3",
        "1e-1",
        "1.00000000000000000001",
        "1e99999999999999999999",
        "1e-99999999999999999999",
    ] {
        assert_eq!(read::<u8>(text), None, "{text}");
    }
    assert_eq!(read("9007199254740993.0"), Some((1i64 << 53) + 1));
    assert_eq!(read("-9.223372036854775808e18"), Some(i64::MIN));
    assert_eq!(read::<u64>("18446744073709551616"), None);
}

#[test]
fn a_wrong_value_is_named_with_its_place() {
    for (text, message) in [
        ("[[1, null]]", "element [0][1] should be a number, but is null"),
        ("[[1], null]", "element [1] should be a row of 1 element, but is null"),
        (r#"[[1], {"a": [2]}]"#, "element [1] should be a row of 1 element, but is an object"),
        ("[[1], 2.5]", "element [1] should be a row of 1 element, but is a scalar"),
        (r#"{"data": [1]}"#, "the value should be a number, but is an object"),
        (r#"[1, "2"]"#, r#"element [1] should be a number, but is the string "2""#),
        (
            "[true, 0]",
            "element [1] should be true or false, but is the number 0; the first value sets the dtype",
        ),
        (r#"["a", false]"#, "element [1] should be a string, but is false; the first value sets the dtype"),
        (r#"["\ud800"]"#, r#"element [0] is "\ud800", which String cannot hold"#),
        ("[1e39]", "element [0] is 1e39, which f32 cannot hold"),
    ] {
        assert_eq!(refusal(text), message);
    }
    assert!(refusal(&format!("[1, \"{}\"]", "é".repeat(1000))).ends_with("éé..."));
}

#[test]
fn malformed_text_gives_its_line_and_column() {
    let not_finite = "but JSON has only finite numbers";
    for (text, message) in [
        (
            "[[1, 2],\r\n [3, NaN]]",
            format!(" in element [1][1]: expected value at line 2 column 6: found `NaN`, {not_finite}"),
        ),
        (
            "[-Infinity]",
            format!(" in element [0]: invalid number at line 1 column 3: found `-Infinity`, {not_finite}"),
        ),
        ("[True]", " in element [0]: expected value at line 1 column 2: found `True`".to_owned()),
        ("[1, 2,]", " in element [2]: trailing comma at line 1 column 7".to_owned()),
        ("[1]\n[2]", ": trailing characters at line 2 column 1".to_owned()),
        ("", ": EOF while parsing a value at line 1 column 0".to_owned()),
    ] {
        assert_eq!(refusal(text), format!("malformed JSON{message}"));
    }
}

#[test]
fn damaged_text_is_refused_wherever_the_parser_refuses_it() {
    let (mut rng, alphabet) = (Rng::with_seed(5), Vec::from_iter("[]{},:\"\\-+.eE01né \n".chars()));
    for _ in 0..5000 {
        let mut text =
            Vec::from_iter(rng.choice(["[[1,-2.5e1],\n[30,4]]", r#"[["é"],["b"]]"#]).unwrap().chars());
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..text.len());
            text.splice(at..at + rng.usize(..2), rng.choice(&alphabet).copied().filter(|_| rng.bool()));
        }
        let text = String::from_iter(text);
        let dtype = rng.choice([DType::I8, DType::F16, DType::String]).unwrap();
        let is_read = AnyTensor::from_json_as(&text, dtype).is_ok();
        assert!(!is_read || serde_json::from_str::<Value>(&text).is_ok(), "{text}");
    }
}

#[test]
fn a_byte_order_mark_and_white_space_change_nothing() {
    let any = AnyTensor::from_json("\u{feff}\r\n[\r\n\t[ true , false ]\r\n]\r\n").unwrap();
    assert_eq!(any, tensor![[true, false]].into());
}

#[test]
fn nesting_stops_at_rank_32() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(AnyTensor::from_json(&nested(32)).unwrap().rank(), 32);
    assert_eq!(refusal(&nested(33)), "rank 33 is above the limit of 32");
    let deep = format!("[1, {}]", nested(100_000));
    assert_eq!(refusal(&deep), "element [1] should be a scalar, but is a row of 1 element");
}
