use std::process::Command;
use std::{fs, io};

use tempfile::tempdir;
use tenshape::prelude::*;

use crate::{FILES, data};

fn resnet(arguments: &[&str]) -> Command {
    // One download, before any command looks in the cache.
    assert!(FILES.weights.is_file());
    let mut command = Command::new(env!("CARGO_BIN_EXE_resnet"));
    command.current_dir(data("")).args(arguments);
    command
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
fn each_image_gets_its_likeliest_classes_by_name() {
    let (out, err) = run(&mut resnet(&["--top", "2", "clock.png", "grey.png"]), 0);
    let lines = [
        "clock.png",
        "  52.7%  wall clock",
        "  41.4%  analog clock",
        "grey.png",
        "  86.7%  analog clock",
        "   9.0%  wall clock",
    ];
    assert_eq!((out, err), (lines.join("\n") + "\n", String::new()));
}

#[test]
fn each_bad_file_gets_one_line_and_the_rest_are_classified() {
    let (folder, png) = (tempdir().unwrap(), fs::read(data("clock.png")).unwrap());
    let files: [(_, &[u8]); 4] = [
        ("empty.png", b""),
        ("page.jpg", b"<html>"),
        ("cut.png", &png[..png.len() / 2]),
        ("misnamed.jpg", &png),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let mut command = resnet(&["--top", "1", "gone.png", "empty.png", "page.jpg", "cut.png", "misnamed.jpg"]);
    let (out, err) = run(command.current_dir(folder.path()), 1);
    assert_eq!(out, "misnamed.jpg\n  52.7%  wall clock\n");
    let starts = [
        "gone.png: ",
        "empty.png: the file is empty",
        "page.jpg: it is not a JPEG or PNG image",
        "cut.png: ",
    ];
    assert_eq!(err.lines().count(), starts.len(), "{err}");
    for (line, start) in err.lines().zip(starts) {
        assert!(line.starts_with(&format!("error: cannot read {start}")), "{line}");
    }
}

#[test]
fn a_folder_must_hold_the_weights_of_resnet_18() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    let in_folder = |code| run(resnet(&["--top", "1", "grey.png", "--model"]).arg(folder.path()), code);
    assert!(in_folder(1).1.contains("has no model.safetensors"));

    let mut archive = Archive::new();
    archive.insert("conv1.weight", &Tensor::<f32, _>::zeros(shape![32, 3, 3, 3])).unwrap();
    archive.save_safetensors(&path).unwrap();
    let (_, err) = in_folder(1);
    assert!(err.contains("conv1.weight") && err.contains("[32, 3, 3, 3]"), "{err}");

    archive.insert("layer1.2.bn1.bias", &Tensor::<f32, _>::zeros(shape![64])).unwrap();
    archive.save_safetensors(&path).unwrap();
    assert!(in_folder(1).1.contains("a deeper network"));

    fs::write(&path, fs::read(&FILES.weights).unwrap()).unwrap();
    let (out, err) = in_folder(0);
    assert!(out.ends_with("class 409\n") && err.contains("for the names of the classes"), "{out}{err}");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (_, closed) = io::pipe().unwrap();
    assert_eq!(run(resnet(&["grey.png"]).stdout(closed), 0).1, "");
}
