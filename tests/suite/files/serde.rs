use tenshape::prelude::*;

/// Through JSON text, a JSON value, whose keys are sorted, and a format that does not describe itself.
#[track_caller]
fn assert_survives<T: Element>(elements: &[T]) {
    let x = Tensor::from_slice([elements.len()], elements).unwrap();
    let copies: [Tensor<T, shape![Dyn]>; 3] = [
        serde_json::from_str(&serde_json::to_string(&x).unwrap()).unwrap(),
        serde_json::from_value(serde_json::to_value(&x).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_allocvec(&x).unwrap()).unwrap(),
    ];
    for copy in copies {
        assert_eq!(format!("{:?}", copy.to_vec()), format!("{elements:?}"));
    }
}

#[test]
fn extreme_values_survive() {
    assert_survives(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0, 1e-45, f32::MAX, 7.038531e-26]);
    assert_survives(&[Complex::new(f64::NAN, -0.0), Complex::new(5e-324, f64::NEG_INFINITY)]);
    assert_survives(&[i64::MIN, i64::MAX, (1 << 53) + 1]);
    assert_survives(&[u64::MAX]);
    assert_survives(&["NaN".to_owned(), "\"\0😀".to_owned()]);
    assert_survives(&Vec::from_iter((0..=u16::MAX).step_by(7).map(f16::from_bits)));
    assert_survives(&Vec::from_iter((0..=u16::MAX).step_by(7).map(bf16::from_bits)));
    let mut random = fastrand::Rng::with_seed(1);
    assert_survives(&Vec::from_iter((0..2000).map(|_| f64::from_bits(random.u64(..)))));
    assert_survives(&Vec::from_iter((0..2000).map(|_| f32::from_bits(random.u32(..)))));
}

#[test]
fn dtypes_have_short_names() {
    let text = r#"["bool","bf16","c64","string"]"#;
    let dtypes = [DType::Bool, DType::BF16, DType::C64, DType::String];
    assert_eq!(serde_json::to_string(&dtypes).unwrap(), text);
    assert_eq!(serde_json::from_str::<[DType; 4]>(text).unwrap(), dtypes);
    assert_eq!(postcard::to_allocvec(&dtypes).unwrap(), [0, 10, 13, 15]);
}

#[test]
fn deserialising_validates() {
    let rank_33 = format!("{:?}", [1; 33]);
    for (shape, data, words) in [
        ("[2,2]", r#"{"f32":[1,2,3]}"#, "shape [2, 2] holds 4 elements, but 3 were given"),
        ("[1,3]", r#"{"f32":[1,2,3]}"#, "expected shape [Dyn, 2], but found [1, 3]"),
        ("[1,2]", r#"{"f64":[1,2]}"#, "expected dtype f32, but found f64"),
        ("[0,2147483648,2147483648,4]", r#"{"f32":[]}"#, "overflows"),
        (&rank_33, r#"{"f32":[1]}"#, "rank 33 is above the limit"),
        ("[1,2]", r#"{"f32":[1,1e39]}"#, "1e39 does not fit in f32"),
        ("[1,2]", r#"{"f16":[1,70000]}"#, "does not fit in f16"),
        ("[1,2]", r#"{"u8":[1,256]}"#, "expected u8"),
        ("[1,2]", r#"{"f32":[1,null]}"#, "expected a number"),
        ("[1,2]", r#"{"f8":[1,2]}"#, "unknown variant `f8`"),
        ("[1,2]", r#"{"f32":[1,2]},"strides":[1,1]"#, "unknown field `strides`"),
    ] {
        let text = format!(r#"{{"shape":{shape},"data":{data}}}"#);
        let error = serde_json::from_str::<Tensor<f32, shape![Dyn, 2]>>(&text).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

/// With serde_json's `arbitrary_precision`, a float reaches a visitor as such a map.
#[test]
fn a_number_may_arrive_as_its_text() {
    use serde::Deserialize;
    let load = |number: &str| {
        let data = serde_json::json!({ "f32": [{ "$serde_json::private::Number": number }] });
        Tensor::<f32, ()>::deserialize(serde_json::json!({ "shape": [], "data": data })).map(|x| x.item())
    };
    assert_eq!(load("7.038531e-26").unwrap(), 7.038531e-26);
    assert_eq!(load("-100000000000000000000000").unwrap(), -1e23);
    assert!(load("1e39").unwrap_err().to_string().contains("does not fit in f32"));
    assert!(load("1e999").unwrap_err().to_string().contains("out of range"));
}
