//! `loadtxt` and `savetxt`.

use std::path::{Path, PathBuf};

use tenshape::bounds::NumberOrBool;
use tenshape::prelude::*;
use tenshape::{ErrorKind, Result, TextFormat};

use crate::common::layouts::Dynamic;

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(path)
}

fn plain() -> TextFormat {
    TextFormat::new()
}

fn named(names: &str) -> TextFormat {
    plain().named_columns(names.split(' '))
}

fn read<T: NumberOrBool>(text: impl AsRef<[u8]>, format: &TextFormat) -> Result<Dynamic<T>> {
    Tensor::read_txt(text.as_ref(), format)
}

fn written<T: NumberOrBool>(x: &Dynamic<T>, format: &TextFormat) -> Result<String> {
    let mut bytes = Vec::new();
    x.write_txt(&mut bytes, format).map(|()| String::from_utf8(bytes).unwrap())
}

/// The shape and the elements, in a form that tells signed zeros apart and equates NaNs.
fn exactly<T: Element>(x: &Dynamic<T>) -> String {
    format!("{x:+?}")
}

fn floats() -> Dynamic<f64> {
    tensor![f64: [0.1, -2.5e-300, f64::INFINITY], [1.0 / 3.0, f64::NAN, -0.0]].into_dyn()
}

#[test]
fn what_numpy_and_spreadsheets_save_loads() {
    fn load<T: NumberOrBool>(file: &str, format: TextFormat) -> Dynamic<T> {
        Tensor::loadtxt_with(data("tables").join(file), &format).unwrap()
    }
    for file in ["floats.txt", "header.csv", "aligned.txt"] {
        assert_eq!(exactly(&load::<f64>(file, plain())), exactly(&floats()), "{file}");
    }
    for file in ["header.csv", "aligned.txt", "excel.csv"] {
        assert_eq!(exactly(&load::<f64>(file, named("x y z"))), exactly(&floats()), "{file}");
    }
    assert_eq!(load::<i64>("integers.txt", plain()).to_vec(), [-3, 0, 10i64.pow(18)]);
    assert_eq!(load::<bool>("bools.txt", plain()).to_vec(), [true, false]);
    let complex = [Complex::new(1e-5, -2e10), Complex::new(-1.0, f64::INFINITY)];
    assert_eq!(load::<Complex<f64>>("complex.txt", plain()).to_vec(), complex);
}

#[test]
fn many_layouts_are_one_table() {
    let expected = exactly(&tensor![f64: [1.5, f64::NAN], [-3, 40]].into_dyn());
    for (text, format) in [
        ("1.5,\n-3,40", plain()),
        ("\u{feff}\"1.5\",\"\"\r\n\r\n  \r\n,\r\n -3 , +4E1 \r\n", plain()),
        ("1.5;\r-3;40\r", plain()),
        ("1.5\t\n-3\t40\t# note\n", plain()),
        ("1.5,\t\n-3,\t40\n", plain()),
        ("  # \"top\n 1.5   nan # a, \"b\n-3\t 40#c\n#\n", plain()),
        ("1.5\t\tNaN\n-3\t40\n", plain().separator(' ')),
        ("1.5 \"\"\n-3 40", plain()),
        ("1,5\t\n-3\t40,0\n", plain().decimal_comma()),
        ("\"1,5\",\n-3,40\n", plain().decimal_comma().separator(',')),
        (
            "\"title\n\n% b\n1.5|NA\n-3|40\nSum",
            plain().skip_rows(2).comments('%').separator('|').missing(["NA"]).max_rows(2),
        ),
        ("#1,,1.5\n#2,40,-3", plain().comments(None).columns([-1, 1])),
        ("# a b\n b ,\"c;\nd\",a\n,é,1.5\n40,x,-3", named("a b")),
        ("#,a,b\n1,1.5,\n2,-3,40", named("a b")),
    ] {
        assert_eq!(exactly(&read::<f64>(text, &format).expect(text)), expected, "{text:?}");
    }
    assert_eq!(read::<f64>(b"# caf\xe9\n\xe9,2", &plain().columns([1])).unwrap().to_vec(), [2.0]);
    assert_eq!(read::<bool>("TRUE,false,1", &plain()).unwrap().to_vec(), [true, false, true]);
}

#[test]
fn lines_may_be_long_and_arrive_in_pieces() {
    use std::io::Read;
    for width in [4095, 4096, 4097, 40_000] {
        let line = vec!["1"; width].join(",");
        let text = format!("{line} \r\n{line}\r");
        let x = Dynamic::<f64>::read_txt(text.as_bytes().chain(&b"\n"[..]).chain(&b"x"[..]), &plain());
        assert!(x.unwrap_err().to_string().starts_with("read_txt: line 3, column 2"));
        assert_eq!(read::<f64>(text, &plain()).unwrap().dims(), [2, width]);
    }
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, fault: &str, cure: &str) {
    let error = result.expect_err(fault);
    assert!(error.to_string().contains(fault) && error.to_string().contains(cure), "{error}");
    assert_eq!(error.kind(), kind, "{error}");
}

#[test]
fn an_error_has_the_line_the_column_the_text_and_the_cure() {
    for (text, format, fault, cure) in [
        ("\nx,y\n1,2", plain(), "line 2, column 1: \"x\" is not a number", "`.skip_rows(2)`"),
        ("1,2\r\n\r\n# c\r\n3,NA", plain(), "line 4, column 2: \"NA\" is", "`.missing([\"NA\"])`"),
        ("1,2\n#N/A,3", plain(), "line 2, column 1: \"#N/A\" is", "`.missing([\"#N/A\"])`"),
        ("1,oak", plain(), "line 1, column 2: \"oak\" is", "`.columns(..)`"),
        ("1,\"a\nb\"\nx,c", plain().columns([0]), "line 3, column 1: \"x\" is", "`.max_rows(1)`"),
        ("1;2,5", plain(), "line 1, column 2: \"2,5\" is", "`.decimal_comma()`"),
        ("1;1.234", plain().decimal_comma(), "line 1, column 2: \"1.234\" is", "no thousands separator"),
        ("1,\"1,234.5\"", plain(), "line 1, column 2: \"1,234.5\" is", "no thousands separator"),
        ("1|2", plain(), "line 1, column 1: \"1|2\" is", "`.separator('|')`"),
        ("% a\n1", plain(), "line 1, column 1: \"%\" is", "`.comments('%')`"),
        ("1\0,\x002\0", plain(), "line 1, column 1: \"1\\0\" is", "not UTF-8"),
        ("x,y\nm,s\n1,2", named("y"), "line 2, column 2: \"s\" is", "`.skip_rows(2).columns(..)`"),
        (
            "1,2,3\n4,5",
            plain(),
            "line 2, column 3: \"4,5\" has 2 columns, but line 1 has 3",
            "`.max_rows(1)`",
        ),
        ("1,2\n3;4", plain(), "line 2, column 2: \"3;4\" has 1 column", "`.separator(';')`"),
        ("1,a,2\n3,b # c,4", plain().columns([0]), "line 2, column 3: \"3,b\" has", "`.comments(None)`"),
        ("1,a\n2,\"b\n3,c\n", plain().columns([0]), "line 2, column 2: a quote", "never closed"),
        (
            "Title\nx,y",
            named("x"),
            "line 1: the header has no column \"x\", only \"Title\"",
            "`.skip_rows(1)`",
        ),
        ("# x y\n1 2", named("z"), "line 1: the header has no column \"z\"", "only \"x\", \"y\""),
        ("x,x\n1,2", named("x"), "line 1: columns 1 and 2 are both named \"x\"", ".columns(..)"),
        ("", named("x"), "there is no header", "the file is empty"),
    ] {
        assert_says(read::<f64>(text, &format), ErrorKind::Format, fault, cure);
    }
    assert_says(read::<f64>("1 2", &plain().columns([2])), ErrorKind::Index, "none at position 2", "from 0");
    assert_says(
        read::<f64>("1", &plain().separator('.')),
        ErrorKind::Value,
        "the separator '.'",
        "punctuation",
    );
    assert_says(read::<f64>("1", &plain().comments('é')), ErrorKind::Value, "'é'", "punctuation");
    assert_says(Dynamic::<f64>::loadtxt(data("absent.csv")), ErrorKind::Io, "loadtxt: ", "absent.csv: ");
}

#[test]
fn a_value_that_the_dtype_cannot_hold_is_refused() {
    for text in ["1,2.5", "1,", "1,nan", "1,1.00000000000000000001"] {
        assert_says(read::<i64>(text, &plain()), ErrorKind::DType, "column 2: ", "is not a value of i64");
    }
    for text in ["9223372036854775808", "-1e19", "1e99", "1e999"] {
        assert_says(read::<i64>(text, &plain()), ErrorKind::DType, text, "does not fit in i64");
    }
    assert_says(read::<bool>("2", &plain()), ErrorKind::DType, "\"2\"", "does not fit in bool");
    assert_says(read::<f32>("1e39", &plain()), ErrorKind::DType, "\"1e39\"", "does not fit in f32");
    assert_says(read::<f16>("65520", &plain()), ErrorKind::DType, "\"65520\"", "does not fit in f16");
}

#[test]
fn the_shape_type_is_checked() {
    let vector = |text: &str| Tensor::<f64, shape![Dyn]>::read_txt(text.as_bytes(), &plain());
    let pairs = |text: &str| Tensor::<f64, shape![Dyn, 2]>::read_txt(text.as_bytes(), &plain());
    assert_eq!(["1\n2", "1 2", ""].map(|text| vector(text).unwrap().len()), [2, 2, 0]);
    assert_eq!(pairs("# nothing").unwrap().dims(), [0, 2]);
    assert_eq!(read::<f64>("x,y,z", &named("x y")).unwrap().dims(), [0, 2]);
    assert_says(vector("1 2\n3 4"), ErrorKind::Shape, "2 rows and 2 columns", "`TextFormat::columns`");
    assert_says(
        pairs("1 2 3"),
        ErrorKind::Shape,
        "shape [Dyn, 2], but found [1, 3]",
        "`TextFormat::columns`",
    );
    assert_says(pairs("1"), ErrorKind::Shape, "shape [Dyn, 2]", "found [1, 1]");
}

#[test]
fn every_value_survives_a_round_trip() {
    fn check<T: NumberOrBool>(mut draw: impl FnMut() -> T) {
        let x = Tensor::from_fn(vec![3, 500], |_| draw()).transpose();
        for format in [plain(), named("a;b #c d\"").separator(',').decimal_comma()] {
            assert_eq!(exactly(&read::<T>(written(&x, &format).unwrap(), &format).unwrap()), exactly(&x));
        }
    }
    let rng = &mut fastrand::Rng::with_seed(1);
    check(|| f64::from_bits(rng.u64(..)));
    check(|| if rng.bool() { f32::from_bits(rng.u32(..)) } else { 7.038531e-26 });
    check(|| f16::from_bits(rng.u16(..)));
    check(|| rng.i64(..));
    check(|| rng.bool());
    let special = [-0.0, f64::NAN, f64::NEG_INFINITY, 5e-324, -1e300];
    check(|| Complex::new(special[rng.usize(..5)], special[rng.usize(..5)]));
}

#[test]
fn a_refused_save_leaves_the_old_file() {
    let refusal = |dims: &[usize], format| written(&Dynamic::<f64>::zeros(dims), &format);
    assert_says(refusal(&[1, 1, 1], plain()), ErrorKind::Shape, "a vector or a matrix", "[1, 1, 1]");
    assert_says(refusal(&[2, 0], plain()), ErrorKind::Shape, "[2, 0]", "no columns");
    let full = floats().write_txt(&mut [0u8; 4][..], &plain());
    assert_says(full, ErrorKind::Io, "write_txt: ", "failed to write");

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.txt");
    floats().savetxt(&path).unwrap();
    assert_says(
        floats().savetxt_with(&path, &named("x")),
        ErrorKind::Shape,
        "savetxt: ",
        "`named_columns` has 1",
    );
    assert_eq!(exactly(&Dynamic::<f64>::loadtxt(&path).unwrap()), exactly(&floats()));
}

/// The files stay in `target/tmp/written`, for `scripts/check_files.py`.
#[test]
fn what_this_and_earlier_versions_write_opens() {
    let new = Path::new(env!("CARGO_TARGET_TMPDIR")).join("written");
    std::fs::create_dir_all(&new).unwrap();
    let complex = tensor![Complex<f64>: [0.1 - 2e30j, -1.5]].into_dyn();
    floats().savetxt_with(new.join("table.csv"), &named("x y z").separator(',')).unwrap();
    complex.savetxt(new.join("complex.txt")).unwrap();
    for folder in [new, data("written/0.1")] {
        let table = Dynamic::<f64>::loadtxt_with(folder.join("table.csv"), &named("x y z")).unwrap();
        assert_eq!(exactly(&table), exactly(&floats()));
        assert_eq!(Dynamic::<Complex<f64>>::loadtxt(folder.join("complex.txt")).unwrap(), complex);
    }
}

#[test]
fn a_failed_cell_in_the_first_column_is_not_a_comment() {
    for cell in ["#ERROR!", "#WERT!", "#NV", "#N/D", "#¡REF!", "#NAME?", "####"] {
        let text = format!("1,2\n{cell},3\n# A note!\n#4,5\n########\n");
        let error = read::<f64>(&text, &plain()).unwrap_err().to_string();
        assert!(error.contains("line 2, column 1") && error.contains(".missing("), "{error}");
        assert_eq!(read::<f64>(&text, &plain().missing([cell])).unwrap().dims(), [2, 2]);
    }
    assert_eq!(read::<f64>("#none,1\n#nonesuch\n", &plain().missing(["#none"])).unwrap().dims(), [1, 2]);
}

#[test]
fn the_separator_is_found_beside_quotes() {
    let found = |text, format| read::<f64>(text, &format).unwrap().to_vec();
    assert_eq!(found("\"1,5\",\"2,5\"\n", plain().decimal_comma()), [1.5, 2.5]);
    assert_eq!(found("\"Temp\r\n(C)\",x\r\n1,2\r\n", named("x")), [2.0]);
    assert_eq!(found("5\" nail,1\n", plain().columns([1])), [1.0]);
}

#[test]
fn a_header_that_is_cut_by_a_comment_names_the_cure() {
    for name in ["id", "y"] {
        let text = "id,Run # 1,y\n1,2,3\n";
        assert!(read::<f64>(text, &named(name)).unwrap_err().to_string().contains(".comments(None)"));
        assert_eq!(read::<f64>(text, &named(name).comments(None)).unwrap().len(), 1);
    }
}
