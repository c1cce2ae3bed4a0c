use proc_macro2::{TokenStream, TokenTree};
use serde_json::Value;
use syn::parse::{ParseStream, Parser};

fn try_tensor(input: TokenStream) -> syn::Result<TokenStream> {
    (|input: ParseStream<'_>| super::expand(&input.parse()?, input)).parse2(input)
}

fn refusal(inside: &str) -> String {
    let input: TokenStream = format!("tenshape {inside}").parse().unwrap();
    let errors: Vec<String> =
        try_tensor(input).expect_err(inside).into_iter().map(|e| e.to_string()).collect();
    assert_eq!(errors.len(), 1, "{inside}");
    errors.concat()
}

fn cases_with(field: &str) -> Vec<(String, Value)> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/conformance/literals.jsonl");
    let text = std::fs::read_to_string(path).unwrap();
    let cases = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let inside = |literal: &str| literal[1..literal.len() - 1].to_owned();
    cases
        .filter(|case| case.get(field).is_some())
        .map(|case| (inside(case["literal"].as_str().unwrap()), case))
        .collect()
}

#[test]
fn ragged_literals_name_the_path_and_the_fault() {
    let cases = cases_with("fault");
    assert!(!cases.is_empty());
    for (inside, case) in cases {
        let path: String = case["path"].as_array().unwrap().iter().map(|step| format!("[{step}]")).collect();
        let fault = match case["fault"].as_str().unwrap() {
            "expected_array" => "should be a row of",
            "expected_scalar" => "should be a scalar",
            "wrong_length" => "should have",
            other => panic!("unknown fault {other}"),
        };
        let message = refusal(&inside);
        assert!(message.starts_with(&format!("element {path} {fault}")), "{inside}: {message}");
        let numbers =
            |text: &str| text.split(' ').filter_map(|word| word.parse().ok()).collect::<Vec<usize>>();
        assert_eq!(numbers(&message), numbers(case["error"].as_str().unwrap()), "{inside}: {message}");
    }
}

#[test]
fn mixed_kinds_are_refused() {
    // To Rust, `null` is a variable's name.
    let cases: Vec<_> =
        cases_with("quirk").into_iter().filter(|(inside, _)| !inside.contains("null")).collect();
    assert!(!cases.is_empty());
    for (inside, _) in cases {
        assert!(refusal(&inside).ends_with("a tensor has one dtype"), "{inside}");
    }
}

#[test]
fn each_mistake_has_its_message() {
    for (inside, start) in [
        ("[1, 2], [3]", "element [1] should have 2 elements, but has 1"),
        ("[0; 2], [0; 3]", "element [1] should have 2 elements, but has 3"),
        ("[0; N], [1, 2], [3]", "element [2] should have 2 elements, but has 1"),
        ("[0; N], 1", "element [1] should be a row of `N` elements, but is a scalar"),
        ("[[[[[[1]]]]]]", "this literal has rank 7"),
        ("0; -1", "a repeat count is a `usize`, but this is `-1`"),
        ("0; 2.0", "a repeat count is a `usize`, but this is `2.0`"),
        ("1, 2; 3, 4", "`;` repeats one item"),
        ("1; 2, 3", "`;` repeats one item"),
        ("1 2", "expected `,` between elements"),
        ("[1 2], [3 4]", "expected `,` between elements; NumPy's `print` leaves commas out"),
        ("1.e-05 2.e-05", "expected `,` between elements"),
        ("nan 1.", "expected `,` between elements"),
        ("[1, 2] [3, 4]", "expected `,` between rows"),
        ("[1. -2.] [3. -4.]", "expected `,` between rows"),
        ("[1 -2] [3 -4]", "expected `,` between rows"),
        ("[1] [2] [3]", "expected `,` between rows"),
        ("[[1, 2]] [[3, 4]]", "expected `,` between rows"),
        ("[[1.]] [[3.]]", "expected `,` between rows"),
        ("[True] [False]", "expected `,` between rows"),
        ("[] []", "expected `,` between rows"),
        ("[1, 2]; [3, 4]", "rows are separated by `,`"),
        ("[1, 2]; [3, 4]; [5, 6]", "rows are separated by `,`"),
        ("1, 2, ..., 9", "`...` stands for elements that were left out"),
        ("1. 2. ... 9.", "`...` stands for elements"),
        ("[1, 2], ..., [8, 9]", "`...` stands for elements"),
        ("[1., 2.], dtype=float32", "leave out NumPy's `dtype=..`"),
        ("1.+2.j, nan+0.j", "a complex literal cannot have `nan` or `inf`"),
        ("-1.e-05-infj", "a complex literal cannot have `nan` or `inf`"),
        ("#[cfg(any())] 1, 2", "`cfg` cannot remove an entry"),
        ("2147483648", "`2147483648` does not fit in `i32`"),
        ("-2147483649", "`-2147483649` does not fit in `i32`"),
        ("1 << 31", "`1 << 31` does not fit in `i32`"),
        ("1 << 200", "`1 << 200` overflows"),
        ("1 % 0", "`1 % 0` divides by zero"),
        ("u8: 255, 256", "`256` does not fit in `u8`, which holds 0 to 255"),
        ("1u64, -1", "`-1` does not fit in `u64`"),
        ("u8: x, 256", "`256` does not fit in `u8`"),
        ("3.5e38", "`3.5e38` does not fit in `f32`"),
        ("1e38 * 10.0 / 10.0", "`1e38 * 10.0 / 10.0` does not fit in `f32`"),
        ("1.0 + 1e39j", "`1.0 + 1e39j` does not fit in `f32`"),
        ("f64: 1e309", "`1e309` does not fit in `f64`"),
        ("f16: 65519, 65520", "`65520` does not fit in `f16`"),
        ("bf16: 3.39e38, 3.4e38", "`3.4e38` does not fit in `bf16`"),
        ("i32: 1.5", "`1.5` is a float, but the dtype is `i32`"),
        ("1i64, 2.0", "`2.0` is a float, but the dtype is `i64`"),
        ("f64: 2j", "`2j` is a complex number, but the dtype is `f64`"),
        ("bool: 1", "`1` is an integer, but the dtype is `bool`"),
        ("String: true", "`true` is a `bool`, but the dtype is `String`"),
        ("1.0f32, 2.0f64", "`2.0f64` is `f64`, but `1.0f32` is `f32`"),
        ("f64: 1f32", "`1f32` is `f32`, but the prefix is `f64`"),
        ("1u8 + 2i8", "`1u8 + 2i8` mixes `u8` and `i8`"),
        ("1 / 3.0", "`1 / 3.0` mixes an integer and a float"),
        ("1usize", "the suffix `usize` is not a dtype"),
        ("usize: 1", "a tensor cannot hold `usize`"),
        ("_: 1", "the prefix must name a dtype"),
        ("'a'", "a tensor cannot hold `char`"),
        ("1 + 2i", "an imaginary number is written with `j`"),
    ] {
        let message = refusal(inside);
        assert!(message.starts_with(start), "{inside}: {message}");
    }
}

#[test]
fn a_repeat_expands_to_the_same_tokens_whatever_its_count() {
    let expand = |count: &str| try_tensor(format!("tenshape [0.5; {count}]; 2").parse().unwrap()).unwrap();
    assert_eq!(expand("77777777").to_string().replace("77777777", "7"), expand("7").to_string());
}

#[test]
fn one_expression_leaves_the_constants_in_a_table() {
    fn count(tokens: TokenStream) -> usize {
        let inside = |tree| if let TokenTree::Group(group) = tree { count(group.stream()) } else { 0 };
        tokens.into_iter().map(|tree| 1 + inside(tree)).sum()
    }
    for prefix in ["", "f32:", "f16:", "T:", "Complex<f64>:"] {
        for constant in ["N.5", "-N", "N.e-05", "N.0 / 3.0"] {
            let size = |len: usize| {
                let constants = (1..len).map(|n| constant.replace('N', &(n % 100).to_string()) + ", ");
                let input = format!("tenshape {prefix} {} x", constants.collect::<String>());
                count(try_tensor(input.parse().unwrap()).unwrap())
            };
            assert_eq!(size(200), size(2000), "{prefix} {constant}");
        }
    }
}

#[test]
fn a_long_list_of_expressions_is_a_plain_array() {
    let sorted = |len: usize| {
        let expansion = try_tensor(format!("tenshape {}", "x, 0.5, ".repeat(len)).parse().unwrap()).unwrap();
        expansion.to_string().matches("__value (").count()
    };
    assert_eq!([256, 257].map(sorted), [256, 0]);
}
