//! A sample of every dtype and layout, in every format: as this version writes it, and as earlier ones did.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tenshape::prelude::*;
use tenshape::{BlockFormat, Quantized};

use super::{data, map};
use crate::common::with_dtype;

type Named = BTreeMap<String, AnyTensor>;

/// `scripts/check_files.py` makes the same with NumPy. Since `tests/data/written/` holds them, they never change.
fn samples(without: &[DType]) -> Named {
    let numbers = Tensor::from_fn([2, 3, 4], |[i, j, k]| (12 * i + 4 * j + k) as u8 * 5);
    let mut samples = Named::new();
    for dtype in "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128".split(' ') {
        with_dtype!(dtype, T in numeric => add_views(&mut samples, dtype, numbers.cast::<T>().into_dyn()));
    }
    add_views(&mut samples, "string", numbers.map(|n| format!("é😀{n}")).into_dyn());
    samples.retain(|_, tensor| !without.contains(&tensor.dtype()));
    samples
}

fn add_views<T: Element>(samples: &mut Named, dtype: &str, x: Tensor<T, DynShape>) {
    let views = [
        ("transposed", x.transpose()),
        ("stepped", x.flip(0).slice_axis(2, 1..4, 2)),
        ("broadcast", x.slice_axis(1, 1..2, 1).broadcast_to(vec![2, 2, 4])),
        ("scalar", x.reshape_dyn([24]).slice_axis(0, 7..8, 1).reshape_dyn([])),
        ("empty", x.slice_axis(1, 0..0, 1)),
        ("plain", x),
    ];
    samples.extend(views.map(|(view, tensor)| (format!("{dtype}.{view}"), tensor.into())));
}

type Weights = Vec<Quantized<shape![1, 256]>>;

/// A weight in each format. No byte is large enough to make a scale infinite.
fn weights() -> Weights {
    use BlockFormat::*;
    let weight = |format: BlockFormat| {
        let bytes = (0..256 / format.block_len() * format.block_bytes()).map(|at| (at * 7 % 61) as u8);
        Quantized::from_bytes(shape![1, 256], format, bytes.collect()).unwrap()
    };
    [F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q4_K, Q5_K, Q6_K].map(weight).into()
}

const NOT_IN_SAFETENSORS: &[DType] = &[DType::C128, DType::String];

fn metadata() -> BTreeMap<String, String> {
    [("note".to_owned(), "\"é\"\n".to_owned())].into()
}

fn assert_opens(folder: &Path) {
    let transposed = AnyTensor::load_npy(folder.join("f32.transposed.npy")).unwrap();
    assert_eq!(transposed, samples(&[])["f32.transposed"]);
    for file in ["stored.npz", "compressed.npz"] {
        assert_eq!(Archive::load_npz(folder.join(file)).unwrap().tensors, samples(&[DType::BF16]));
    }
    let path = folder.join("samples.safetensors");
    for archive in [Archive::load_safetensors(&path).unwrap(), map(&path).unwrap()] {
        assert_eq!((archive.tensors, archive.metadata), (samples(NOT_IN_SAFETENSORS), metadata()));
    }
    let described = |weights: Weights| {
        Vec::from_iter(weights.iter().map(|weight| (weight.format(), weight.dequantize())))
    };
    assert_eq!(
        described(Weights::load_safetensors(folder.join("quantized.safetensors")).unwrap()),
        described(weights())
    );
    let bytes = |file| fs::read(folder.join(file)).unwrap();
    assert_eq!(serde_json::from_slice::<Named>(&bytes("samples.json")).unwrap(), samples(&[]));
    assert_eq!(postcard::from_bytes::<Named>(&bytes("samples.postcard")).unwrap(), samples(&[]));
}

/// The files stay in `target/tmp/written`, for `scripts/check_files.py`.
#[test]
fn what_this_version_writes_opens() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("written");
    fs::create_dir_all(&folder).unwrap();
    let mut archive = Archive::new();
    (archive.tensors, archive.metadata) = (samples(&[DType::BF16]), metadata());
    for (name, tensor) in archive.tensors.iter().filter(|(name, _)| name.ends_with("transposed")) {
        tensor.save_npy(folder.join(format!("{name}.npy"))).unwrap();
    }
    archive.save_npz(folder.join("stored.npz")).unwrap();
    archive.save_npz_compressed(folder.join("compressed.npz")).unwrap();
    archive.tensors = samples(NOT_IN_SAFETENSORS);
    archive.save_safetensors(folder.join("samples.safetensors")).unwrap();
    weights().save_safetensors(folder.join("quantized.safetensors")).unwrap();
    fs::write(folder.join("samples.json"), serde_json::to_vec(&samples(&[])).unwrap()).unwrap();
    fs::write(folder.join("samples.postcard"), postcard::to_allocvec(&samples(&[])).unwrap()).unwrap();
    assert_opens(&folder);
}

#[test]
fn what_version_0_1_wrote_opens() {
    assert_opens(&data("written/0.1"));
}
