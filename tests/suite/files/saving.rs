//! What a save does to the file that it replaces.

use std::fs;

use tenshape::ErrorKind;
use tenshape::prelude::*;

use super::assert_refused;

#[test]
fn a_failure_leaves_the_old_file_whole_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old");
    fs::write(&path, "precious").unwrap();
    assert_refused(tensor![bf16: 1].save_npy(&path), ErrorKind::DType, path.to_str().unwrap());
    assert_refused([tensor![bf16: 1]].save_npz(&path), ErrorKind::DType, "tensor `0`");
    assert_refused([tensor!["a"]].save_safetensors(&path), ErrorKind::DType, "tensor `0`");
    assert_refused(tensor![1].save_npy(folder.path().join("absent/x.npy")), ErrorKind::Io, "x.npy");
    assert_refused(tensor![1].save_npy(folder.path()), ErrorKind::Io, "save_npy");
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_writer_that_fills_up_is_an_error() {
    let mut archive = Archive::new();
    archive.insert("x", &Tensor::<f32, _>::zeros([100])).unwrap();
    let mut room = [0; 200];
    let buffered = std::io::BufWriter::new(&mut room[..]);
    assert_refused(archive.tensors["x"].write_npy(buffered), ErrorKind::Io, "write_npy");
    assert_refused(archive.write_safetensors(&mut room[..]), ErrorKind::Io, "write_safetensors");
    assert_refused(archive.write_npz(std::io::Cursor::new(&mut room[..])), ErrorKind::Io, "write_npz");
}

#[test]
#[cfg(unix)]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [link, target, usual] = ["link", "target", "usual"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;

    symlink("target", &link).unwrap();
    tensor![1].save_npy(&link).unwrap();
    fs::write(&usual, "").unwrap();
    assert_eq!(mode(&target), mode(&usual));

    fs::set_permissions(&target, fs::Permissions::from_mode(0o660)).unwrap();
    tensor![2].save_npy(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!((mode(&target), AnyTensor::load_npy(&target).unwrap()), (0o660, tensor![2].into()));

    // The superuser may write to any file.
    fs::set_permissions(&target, fs::Permissions::from_mode(0o440)).unwrap();
    let may_write = fs::File::options().write(true).open(&target).is_ok();
    assert_eq!(tensor![3].save_npy(&link).is_ok(), may_write);
}

#[test]
fn a_writer_that_only_appends_is_no_place_for_a_zip() {
    let (mut archive, path) = (Archive::new(), super::file_of(&[]));
    archive.insert("x", &tensor![1]).unwrap();
    let appending = fs::File::options().append(true).open(&path).unwrap();
    assert_refused(archive.write_npz(appending), ErrorKind::Io, "the writer only appends");
}
