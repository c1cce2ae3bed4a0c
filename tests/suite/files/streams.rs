//! Paths that are not ordinary files: pipes, devices and open descriptors.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;

use tenshape::prelude::*;
use tenshape::{ErrorKind, Result};

use super::{assert_refused, forge};

type Save = fn(&Archive, &Path) -> Result<()>;
type Load = fn(&Path) -> Result<AnyTensor>;

/// Each saves the archive or its `x`, and loads `x`.
const FORMATS: [(Save, Load); 4] = [
    (|archive, path| archive.tensors["x"].save_npy(path), |path| AnyTensor::load_npy(path)),
    (|archive, path| archive.save_npz(path), |path| Archive::load_npz(path)?.extract("x")),
    (|archive, path| archive.save_npz_compressed(path), |path| Archive::load_npz(path)?.extract("x")),
    (|archive, path| archive.save_safetensors(path), |path| Archive::load_safetensors(path)?.extract("x")),
];

/// It is larger than a pipe holds, even deflated.
fn archive() -> Archive {
    let (mut archive, mut random) = (Archive::new(), fastrand::Rng::with_seed(1));
    archive.insert("x", &Tensor::from_fn([20_000], |_| random.u32(..))).unwrap();
    archive.insert("y", &tensor![1.5]).unwrap();
    archive
}

/// Runs `send` and `receive` at the two ends of a named pipe.
fn through_a_pipe<S: Send, R>(
    send: impl FnOnce(&Path) -> S + Send,
    receive: impl FnOnce(&Path) -> R,
) -> (S, R) {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let outcomes = std::thread::scope(|scope| {
        let (sender, received) = (scope.spawn(|| send(&pipe)), receive(&pipe));
        (sender.join().unwrap(), received)
    });
    assert!(!pipe.is_file() && fs::read_dir(&folder).unwrap().count() == 1);
    outcomes
}

#[test]
fn every_format_passes_through_a_pipe() {
    let archive = archive();
    for (save, load) in FORMATS {
        let (saved, loaded) = through_a_pipe(|pipe| save(&archive, pipe), load);
        saved.unwrap();
        assert!(loaded.unwrap() == archive.tensors["x"]);
        save(&archive, Path::new("/dev/null")).unwrap();
    }
    let (saved, sent) = through_a_pipe(|pipe| [tensor![1, 2]].save_npz(pipe), |pipe| fs::read(pipe).unwrap());
    saved.unwrap();
    assert_eq!(Archive::read_npz(Cursor::new(sent)).unwrap().tensors["0"], tensor![1, 2].into());
}

#[test]
fn a_pipe_that_ends_early_is_truncated() {
    let promise = forge::npy("<f4", "(1000000000000,)", &[0; 8]);
    let (_, loaded) = through_a_pipe(|pipe| fs::write(pipe, promise), |pipe| AnyTensor::load_npy(pipe));
    assert_refused(loaded, ErrorKind::Format, "promises 4000000000000 bytes");
}

#[test]
#[cfg(target_os = "linux")]
fn an_open_descriptor_is_written_in_place_whether_or_not_its_file_has_a_name() {
    use std::os::fd::AsRawFd;
    let (archive, folder) = (archive(), tempfile::tempdir().unwrap());
    let (name, link) = (folder.path().join("out"), folder.path().join("stdout"));
    for is_deleted in [false, true] {
        fs::write(&name, vec![0xff; 1 << 17]).unwrap();
        let file = fs::File::open(&name).unwrap();
        // `/dev/stdout` is such a link.
        std::os::unix::fs::symlink(format!("/proc/self/fd/{}", file.as_raw_fd()), &link).unwrap();
        if is_deleted {
            fs::remove_file(&name).unwrap();
        }
        for path in [link.clone(), format!("/dev/fd/{}", file.as_raw_fd()).into()] {
            for (save, load) in FORMATS {
                save(&archive, &path).unwrap();
                assert!(load(&path).unwrap() == archive.tensors["x"]);
                assert!((80_000..81_000).contains(&file.metadata().unwrap().len()));
            }
        }
        fs::remove_file(&link).unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), usize::from(!is_deleted));
    }
}

#[test]
fn a_save_that_fails_prints_nothing() {
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--nocapture", "--exact", "files::streams::saves_that_fail"])
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&child.stderr), "");
    assert!(String::from_utf8_lossy(&child.stdout).contains("1 passed"));
}

#[test]
#[ignore = "run by `a_save_that_fails_prints_nothing`"]
fn saves_that_fail() {
    let archive = archive();
    for (save, _) in FORMATS {
        let (saved, ()) =
            through_a_pipe(|pipe| save(&archive, pipe), |pipe| drop(fs::File::open(pipe).unwrap()));
        assert_refused(saved, ErrorKind::Io, "Broken pipe");
    }
    // The writer fills up in a header, in the data, and in the directory.
    let (mut small, mut whole) = (Archive::new(), Cursor::new(Vec::new()));
    small.insert("", &[tensor![1], tensor![2]]).unwrap();
    small.write_npz_compressed(&mut whole).unwrap();
    for len in (0..whole.get_ref().len()).step_by(7) {
        let mut room = vec![0; len];
        assert_refused(small.write_npz(Cursor::new(&mut room[..])), ErrorKind::Io, "write_npz");
        assert_refused(small.write_npz_compressed(Cursor::new(&mut room[..])), ErrorKind::Io, "write_npz");
    }
}
