use std::fs;
use std::process::Command;

use tempfile::tempdir;
use whisper::SAMPLE_RATE;

use crate::files::{Header, Sample, wav};
use crate::records;

fn whisper() -> Command {
    Command::new(env!("CARGO_BIN_EXE_whisper"))
}

/// Standard output and standard error.
#[track_caller]
fn run(command: &mut Command, code: i32) -> (String, String) {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{err}");
    (out, err)
}

#[test]
fn each_file_gets_a_line_even_if_it_is_long_or_follows_a_bad_one() {
    let ([english, german], folder) = (records(), tempdir().unwrap());
    // The second sentence lies across the end of the first 30 seconds.
    let (clip, mut samples) = (english.samples(), vec![0.0; 34 * SAMPLE_RATE]);
    for start in [0, 28 * SAMPLE_RATE] {
        samples[start..].iter_mut().zip(&clip).for_each(|(slot, &sample)| *slot = sample.into());
    }
    fs::write(folder.path().join("long.wav"), wav(&samples, 16_000, 1, Sample::Integer(2), Header::Plain))
        .unwrap();
    fs::copy(german.path(), folder.path().join("german.wav")).unwrap();
    let (out, err) = run(whisper().current_dir(&folder).args(["long.wav", "missing.wav", "german.wav"]), 1);
    let lines: Vec<_> = out.lines().collect();
    let words = |text: &str| text.to_lowercase().replace([',', '.', '?'], "");
    assert_eq!(words(lines[0]), words(&format!("long.wav: {0} {0}", english.text)));
    assert_eq!(lines[1..], [format!("german.wav: {}", german.text)]);
    assert!(err.starts_with("error: cannot read missing.wav: ") && err.lines().count() == 1, "{err}");
}

#[test]
fn a_language_can_be_given() {
    let [english, _] = records();
    let (out, err) = run(whisper().arg(english.path()).args(["--language", "en"]), 0);
    assert_eq!((out, err), (english.text.clone() + "\n", String::new()));
    let (_, err) = run(whisper().arg(english.path()).args(["--language", "english"]), 1);
    assert!(err.starts_with("error: the model has no language \"english\"; its codes are af, am, "), "{err}");
}

#[test]
fn a_bad_file_gets_one_line_with_its_name_and_the_cause() {
    let (folder, floats) =
        (tempdir().unwrap(), |samples, rate| wav(samples, rate, 1, Sample::Float(4), Header::Plain));
    for (bytes, cause) in [
        (Vec::new(), "the file is empty"),
        (b"ID3 and then an MP3 stream".to_vec(), "it is not a WAV file"),
        (floats(&[0.5], 16_000)[..30].to_vec(), "the file ends before a WAV header does"),
        (floats(&[], 16_000), "it holds no samples"),
        (floats(&[0.5], 0), "its sample rate is 0 Hz"),
        (floats(&[f64::NAN], 16_000), "it holds samples that are NaN"),
    ] {
        fs::write(folder.path().join("bad.wav"), bytes).unwrap();
        let (out, err) = run(whisper().current_dir(&folder).arg("bad.wav"), 1);
        let is_named = err.starts_with(&format!("error: cannot read bad.wav: {cause}"));
        assert!(out.is_empty() && is_named && err.lines().count() == 1, "{out}{err}");
    }
}
