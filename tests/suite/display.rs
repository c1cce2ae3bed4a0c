//! `Display`, as TensorFlow.js prints, and the faithful `Debug`.

use tenshape::prelude::*;

use crate::common::{cases, dtype_name, tensor_of, with_dtype};

/// The printed values, without the heading and the first line's margin.
fn values(printed: String) -> String {
    printed.strip_prefix("Tensor\n    ").unwrap().to_owned()
}

#[test]
fn matches_tensorflow_js() {
    for case in cases("display") {
        let printed = with_dtype!(dtype_name(&case["tensor"]), T => {
            let x = tensor_of::<T>(&case["tensor"]);
            if case["verbose"] == true { format!("{x:#}") } else { format!("{x}") }
        });
        assert_eq!(printed, case.text("expected"), "{case}");
    }
}

#[test]
fn a_long_complex_tensor_ends_with_its_last_elements() {
    let x = Tensor::from_fn(shape![23], |[k]| Complex::new(k as f32, 100.0 + k as f32));
    assert_eq!(values(x.to_string()), "[0 + 100j, 1 + 101j, 2 + 102j, ..., 20 + 120j, 21 + 121j, 22 + 122j]");
}

#[test]
fn integers_of_64_bits_keep_every_digit() {
    let x = tensor![i64: [-9223372036854775808, 1], [9007199254740993, 2]];
    assert_eq!(values(x.to_string()), "[[-9223372036854775808, 1],\n     [9007199254740993    , 2]]");
    assert_eq!(values(Tensor::scalar(u64::MAX).to_string()), "18446744073709551615");
}

#[test]
fn doubles_and_halves_follow_the_same_rules() {
    let x = tensor![f64: 123.456, 0.00390625, 123456789.00390625, 1e21, 1e300, 5e-324];
    assert_eq!(values(x.to_string()), "[123.456, 0.0039063, 123456789.0039063, 1e+21, 1e+300, 0]");
    assert_eq!(values(Tensor::scalar(5e-324).to_string()), "5e-324");
    assert_eq!(values(tensor![f16: 0.1, 65504].to_string()), "[0.0999756, 65504]");
}

#[test]
fn verbose_uses_numpys_names() {
    let name = |printed: String| printed.lines().nth(1).unwrap().to_owned();
    assert_eq!(name(format!("{:#}", tensor![u8: 1])), "  dtype: uint8");
    assert_eq!(name(format!("{:#}", tensor![bf16: 1])), "  dtype: bfloat16");
    assert_eq!(name(format!("{:#}", tensor![Complex<f64>: 1])), "  dtype: complex128");
}

#[test]
fn a_precision_fixes_the_decimals_of_floats_alone() {
    let x = tensor![[1.0, f32::NAN], [9.9996, -0.0001], [-0.125, f32::INFINITY]];
    assert_eq!(
        values(format!("{x:.3}")),
        "[[1.000 , NaN     ],\n     [10.000, -0.000  ],\n     [-0.125, Infinity]]"
    );
    assert_eq!(values(format!("{:.0}", tensor![[99.5], [2.4]])), "[[100],\n     [2  ]]");
    assert_eq!(values(format!("{:.2}", Tensor::scalar(0.1f32))), "0.10");
    assert_eq!(values(format!("{:.1}", tensor![1 - 2j])), "[1.0 + -2.0j]");
    assert_eq!(values(format!("{:.1}", tensor![12, 3])), "[12, 3]");
    assert_eq!(values(format!("{:.1}", tensor!["long"])), "['long']");
    assert!(format!("{:#.1}", tensor![0.26]).ends_with("  values:\n    [0.3]"));
}

#[test]
fn a_column_can_be_wider_than_any_format_width() {
    let printed = tensor![["x".repeat(70_000)], ["y"]].to_string();
    assert!(printed.ends_with(&format!("['y'{}]]", " ".repeat(69_999))));
}

#[test]
fn debug_never_rounds() {
    assert_eq!(
        format!("{:.1?}", tensor![[1e-10, -0.0], [0.12345679, f32::NAN]]),
        "Tensor { dtype: f32, shape: [2, 2], values: [[1e-10, -0.0], [0.12345679, NaN]] }"
    );
    assert_eq!(
        format!("{:?}", tensor![1 - 2j, 0.5j]),
        "Tensor { dtype: Complex<f32>, shape: [2], values: [1.0 - 2.0j, 0.0 + 0.5j] }"
    );
    assert_eq!(
        format!("{:?}", Tensor::scalar("a\"\n".to_owned())),
        r#"Tensor { dtype: String, shape: [], values: "a\"\n" }"#
    );
    assert_eq!(
        format!("{:#?}", tensor![[1, 2], [3, 4]]),
        "Tensor {\n    dtype: i32,\n    shape: [2, 2],\n    values: [[1, 2],\n             [3, 4]],\n}"
    );
}

#[test]
fn debug_elides_only_past_a_thousand_elements() {
    assert_eq!(format!("{:?}", tensor![7; 1000]).matches('7').count(), 1000);
    assert!(format!("{:?}", tensor![7; 1001]).ends_with("[7, 7, 7, ..., 7, 7, 7] }"));
    let empty_rows = Tensor::<u8, _>::zeros([1 << 30, 0]);
    assert!(format!("{empty_rows:?}").ends_with("[[], [], [], ..., [], [], []] }"));
}

#[test]
fn debug_is_bounded_whatever_the_shape() {
    let mut empty = vec![20; 6];
    empty.push(0);
    for dims in
        [vec![20, 12, 20, 20, 20], vec![100; 4], vec![7; 8], vec![2; 30], vec![3; 19], vec![11; 3], empty]
    {
        let x = Tensor::scalar(-0.12345679f32).broadcast_to(&dims[..]);
        let (line, page) = (format!("{x:?}"), format!("{x:#?}"));
        assert!(line.len() < 6000 && page.lines().count() < 400, "{dims:?} gives {} bytes", line.len());
        assert_eq!(format!("{:?}", AnyTensor::from(x)), format!("Any{line}"));
    }
}

#[test]
fn a_summary_shows_the_ends_of_each_axis() {
    let x = Tensor::from_fn([9; 4], |index| index.iter().fold(0, |number, &i| number * 10 + i as i32 + 1));
    let text = format!("{x:?}");
    assert!(text.contains("values: [[[[1111, 1112, 1113, ..., 1117, 1118, 1119], [1121, "));
    assert!(text.ends_with("9998, 9999]]]] }") && text.contains("1129], ..., [1181, "));
}

#[test]
fn the_plus_flag_shows_every_element() {
    let x = Tensor::from_fn([30, 40], |[i, j]| (i * 40 + j) as i32);
    let rows: Vec<Vec<i32>> = x.to_vec().chunks(40).map(<[i32]>::to_vec).collect();
    assert!(format!("{x:+?}").ends_with(&format!("values: {rows:?} }}")));
    assert!(!format!("{:+#?}", Some(&x)).contains("..."));
}

#[test]
fn scientific_notation_keeps_the_layout_and_the_dtypes_digits() {
    let x = tensor![[0.1, -2500.0], [f32::NEG_INFINITY, 0.0]];
    assert_eq!(values(format!("{x:e}")), "[[1e-1     , -2.5e3],\n     [-Infinity, 0e0   ]]");
    assert_eq!(values(format!("{x:.2E}")), "[[1.00E-1  , -2.50E3],\n     [-Infinity, 0.00E0 ]]");
    assert_eq!(
        values(format!("{:e}", tensor![[-120, 7], [5, 1000]])),
        "[[-1.2e2, 7e0],\n     [5e0   , 1e3]]"
    );
    assert_eq!(values(format!("{:.1e}", tensor![1e3 + 0.25j])), "[1.0e3 + 2.5e-1j]");
    assert!(format!("{:#e}", Tensor::scalar(1e-300)).ends_with("shape: []\n  values:\n    1e-300"));
}
