use std::collections::BTreeMap;
use std::sync::Arc;

use tenshape::ErrorKind;
use tenshape::prelude::*;

use super::{assert_refused, data, file_of, forge};

#[derive(Clone, Debug, PartialEq, Tensors)]
struct Layer {
    weight: Tensor<f32, shape![Dyn, 2]>,
    bias: Option<Tensor<f32, shape![2]>>,
}

#[derive(Debug, PartialEq, Tensors)]
struct Model {
    layers: Vec<Arc<Layer>>,
    #[tensors(rename = "head.ids")]
    ids: Tensor<i64, shape![2]>,
    extras: BTreeMap<String, AnyTensor>,
    #[tensors(skip)]
    calls: usize,
}

fn model() -> Model {
    let tied = Arc::new(Layer { weight: tensor![[1.0, 2.0]].into_shape(), bias: Some(tensor![3.0, 4.0]) });
    let last = Arc::new(Layer { weight: Tensor::ones([3, 2]).into_shape(), bias: None });
    let extras = [("a.b".to_owned(), tensor![true].into())].into();
    Model { layers: vec![tied.clone(), tied, last], ids: tensor![i64: 5, 6], extras, calls: 0 }
}

#[test]
fn a_struct_comes_back_from_either_format() {
    let file = file_of(&[]);
    model().save_npz(&file).unwrap();
    assert_eq!(Model::load_npz(&file).unwrap(), model());
    model().save_safetensors(&file).unwrap();
    assert_eq!(Model::load_safetensors(&file).unwrap(), model());
    assert_eq!(BTreeMap::<String, AnyTensor>::load_safetensors(&file).unwrap().len(), 7);

    tensor![1, 2].save_safetensors(&file).unwrap();
    assert_eq!(Tensor::<i32, shape![2]>::load_safetensors(&file).unwrap(), tensor![1, 2]);
}

#[test]
fn a_mismatch_lists_every_fault_and_names_the_file() {
    let (mut archive, file) = (Archive::new(), file_of(&[]));
    archive.insert("layers.0.weight", &tensor![[1.0, 2.0, 3.0]]).unwrap();
    archive.insert("layers.1.bias", &tensor![f16: 1, 2]).unwrap();
    archive.save_safetensors(&file).unwrap();
    let faults = "4 tensors do not fit:
  `layers.0.weight`: expected shape [Dyn, 2], but found [1, 3]
  `layers.1.weight` is missing
  `layers.1.bias`: expected dtype f32, but found f16
  `head.ids` is missing";
    let error = Model::load_safetensors(&file).unwrap_err();
    assert_eq!(error.to_string(), format!("load_safetensors: {}: {faults}", file.display()));
    let error = Archive::load_safetensors(&file).unwrap().extract::<Model>("").unwrap_err();
    assert_eq!(error.to_string(), format!("extract: {}: {faults}", file.display()));
}

#[test]
fn only_floats_are_converted_and_only_when_asked() {
    #[derive(Debug, Tensors)]
    struct Linear {
        weight: Tensor<f32, shape![2, 4]>,
        bias: Tensor<f64, shape![3]>,
    }
    let archive = Archive::load_safetensors(data("conformance/files/torch.safetensors")).unwrap();
    assert_refused(
        archive.extract::<Linear>("linear"),
        ErrorKind::DType,
        "expected dtype f32, but found bf16",
    );
    let archive = archive.convert_floats();
    let linear: Linear = archive.extract("linear").unwrap();
    assert_eq!((linear.weight[[0, 1]], linear.bias[[0]]), (-10.375, 19.0625));
    assert_refused(archive.extract::<Tensor<f32, DynShape>>("position_ids"), ErrorKind::DType, "found i64");
}

#[test]
fn a_prefix_ends_at_a_dot() {
    let mut archive = Archive::new();
    archive.insert("net.", &model()).unwrap();
    archive.insert("net2", &[tensor![1]]).unwrap();
    for prefix in ["net", "net."] {
        assert_eq!(archive.extract::<Model>(prefix).unwrap(), model());
        assert_eq!(archive.extract::<BTreeMap<String, AnyTensor>>(prefix).unwrap().len(), 7);
    }
    let template = Model { calls: 9, ids: tensor![i64: 0, 0], ..model() };
    assert_eq!(archive.extract_like("net", &template).unwrap(), Model { calls: 9, ..model() });
}

#[test]
fn tensors_with_no_place_are_not_read() {
    let header = r#"{"scale":{"dtype":"F8_E4M3","shape":[1],"data_offsets":[0,1]},"0":{"dtype":"U8","shape":[],"data_offsets":[1,2]}}"#;
    let file = file_of(&forge::safetensors(header, &[0, 7]));
    assert_eq!(<[Tensor<u8, ()>; 1]>::load_safetensors(&file).unwrap()[0].item(), 7);
}

#[test]
fn a_name_cannot_exhaust_the_stack() {
    #[derive(Debug, Tensors)]
    struct Chain {
        next: Option<Box<Chain>>,
    }
    let (mut archive, file) = (Archive::new(), file_of(&[]));
    archive.insert(&"next.".repeat(200_000), &tensor![1]).unwrap();
    archive.save_safetensors(&file).unwrap();
    assert_refused(Chain::load_safetensors(&file), ErrorKind::Value, "above the limit");
}

#[test]
fn two_tensors_cannot_share_a_path() {
    let inner = |key: &'static str| BTreeMap::from([(key, tensor![1])]);
    let clash = BTreeMap::from([("a", inner("b.c")), ("a.b", inner("c"))]);
    assert_refused(clash.save_npz(file_of(&[])), ErrorKind::Value, "two tensors have the path `a.b.c`");
}

#[test]
fn another_models_file_never_loads_as_no_layers() {
    let load = |names: &[&str]| {
        let (mut archive, file) = (Archive::new(), file_of(&[]));
        names.iter().for_each(|name| archive.insert(name, &tensor![1]).unwrap());
        archive.save_safetensors(&file).unwrap();
        Vec::<(Tensor<i32, shape![1]>,)>::load_safetensors(&file).unwrap_err().to_string()
    };
    assert!(load(&["0.0", "1.weight"]).ends_with("`1.0` is missing"));
    assert!(load(&["model.0.0"]).ends_with("no place for any tensor here, such as `model.0.0`"));
}

#[test]
fn a_prefix_finds_its_own_names_among_their_neighbours() {
    let mut archive = Archive::new();
    for (value, name) in (0..).zip(["a", "a b", "a-1", "a.0", "a.1", "a/2", "a0", "ab.2", "b.0"]) {
        archive.insert(name, &Tensor::scalar(value)).unwrap();
    }
    assert_eq!(archive.extract::<Tensor<i32, ()>>("a").unwrap().item(), 0);
    assert_eq!(archive.extract::<Vec<Tensor<i32, ()>>>("a").unwrap(), [3, 4].map(Tensor::scalar));
    let below: BTreeMap<String, AnyTensor> = archive.extract("a.").unwrap();
    assert!(below.keys().eq(["0", "1"]), "{below:?}");
    assert_eq!(archive.extract::<BTreeMap<String, AnyTensor>>("").unwrap(), archive.tensors);
}
