use std::fs;

use serde_json::{Value, from_value};

use super::*;

fn printed(path: &Path) -> Result<String, String> {
    let mut out = Vec::new();
    run(path, &mut out).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(out).unwrap())
}

/// What a file gives, with its path written as `FILE`.
fn printed_for(contents: impl AsRef<[u8]>) -> Result<String, String> {
    let name = format!("tenshape-digits-{}-{:?}.csv", std::process::id(), std::thread::current().id());
    let path = std::env::temp_dir().join(name);
    fs::write(&path, contents).unwrap();
    let outcome = printed(&path);
    fs::remove_file(&path).unwrap();
    outcome.map_err(|message| message.replace(path.to_str().unwrap(), "FILE"))
}

fn row(first: &str, digit: &str) -> String {
    format!("{first},{}{digit}", "3,".repeat(63))
}

#[test]
fn prints_what_numpy_computes() {
    let expected: Value = serde_json::from_str(include_str!("expected.json")).unwrap();
    let text = printed(Path::new(DIGITS)).unwrap();

    for (step, loss) in expected["loss_before_step"].as_object().unwrap() {
        let line = format!("step {step:>3}  loss {:.6}\n", loss.as_f64().unwrap());
        assert!(text.contains(&line), "no {line:?} in:\n{text}");
    }
    let confusion: [[i32; 10]; 10] = from_value(expected["confusion"].clone()).unwrap();
    let confusion = Tensor::from_fn(shape![10, 10], |[i, j]| confusion[i][j]);
    let end =
        format!("{confusion}\n\nlast loss 0.0685; {} of {} right\n", expected["correct"], expected["of"]);
    assert!(text.ends_with(&end), "expected:\n{end}\nat the end of:\n{text}");
}

#[test]
fn a_bad_row_is_named_by_file_and_line() {
    let cases = [
        ("1,2,3".to_owned(), "expected 65 values, but found 3 ("),
        (row("0", "1,2"), "expected 65 values, but found 66 ("),
        (row("0", "1").replace(',', ";"), "expected 65 values, but found 1 ("),
        (row("pixel", "digit"), r#"column 1 is "pixel", not a finite number ("#),
        (row("", "1"), r#"column 1 is "", not a finite number ("#),
        (row("NaN", "1"), r#"column 1 is "NaN", not a finite number ("#),
        (row("0", "10"), r#"column 65 is "10", not a digit from 0 to 9"#),
        (row("0", "-1"), r#"column 65 is "-1", not a digit from 0 to 9"#),
        (row("0", "2.5"), r#"column 65 is "2.5", not a digit from 0 to 9"#),
    ];
    let good = row("0", "1");
    for (bad, why) in cases {
        for end in ["\n", "\r\n"] {
            let message = printed_for([&good, "", &bad, &good].join(end)).unwrap_err();
            assert!(message.starts_with(&format!("FILE: line 3: {why}")), "{message}");
        }
    }
    assert_eq!(printed_for(b"\n1,\xff").unwrap_err(), "FILE: line 2: the text is not UTF-8");
}

#[test]
fn a_short_or_missing_file_is_named() {
    let short = "FILE: training and testing need at least 2 rows, but it has";
    assert_eq!(printed_for("").unwrap_err(), format!("{short} 0"));
    assert_eq!(printed_for(row("0", "1")).unwrap_err(), format!("{short} 1"));
    assert!(printed(Path::new("missing.csv")).unwrap_err().starts_with("missing.csv: "));
}

#[test]
fn a_spreadsheet_export_reads_the_same() {
    let plain = [row("16", "5"), row("0", "7"), row("15", "5")].join("\n");
    let rows = [row("\u{feff}16", "5.0"), " ".into(), row(" 0 ", "\"7\""), row("1.5e1", "5"), ",,,".into()];
    assert_eq!(printed_for(rows.join("\r\n")).unwrap(), printed_for(plain).unwrap());
}

#[test]
fn value_and_grad_gives_the_losses_of_the_hand_written_gradient() {
    let expected: Value = serde_json::from_str(include_str!("expected.json")).unwrap();
    let (pixels, digits) = read::images(Path::new(DIGITS)).unwrap();
    let (x, y) = (pixels.slice(s![..1500]), digits.slice(s![..1500]).unsqueeze(Axis::<1>));
    let x = (&x - x.mean_axis(Axis::<0>)) / (x.std_axis(Axis::<0>, 0) + 1);
    let mut params = (Tensor::<f64, _>::zeros(shape![64, 10]), Tensor::<f64, _>::zeros(shape![10]));
    let mut losses = Vec::new();
    for _ in 0..STEPS {
        let (loss, grads) = value_and_grad(&params, |(w, b)| {
            -(x.matmul(w) + b).log_softmax(Axis::<1>).take_along(Axis::<1>, &y).mean()
        });
        params = params.zip_tensors::<f64>(&grads, |p, g| p - g * RATE);
        losses.push(loss.item());
    }
    for (step, loss) in expected["loss_before_step"].as_object().unwrap() {
        let found = losses[step.parse::<usize>().unwrap()];
        assert!((found - loss.as_f64().unwrap()).abs() < 1e-6, "step {step}: {found}, not {loss}");
    }
}
