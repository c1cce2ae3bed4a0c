//! Listing, mapping, zipping and moving containers, and the forms of struct that derive them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tenshape::ErrorKind;
use tenshape::prelude::*;

#[derive(Tensors, Clone, Debug, PartialEq)]
pub struct Linear<const I: usize, const O: usize, B: Backend = Cpu> {
    pub weight: Tensor<f32, (Len<I>, Len<O>), B>,
    pub bias: Option<Tensor<f32, (Len<O>,), B>>,
}

type Ids<B> = Tensor<i64, shape![Dyn], B>;

#[derive(Tensors, Clone, Debug, PartialEq)]
pub struct Model<B = Cpu>
where
    B: Backend,
{
    #[tensors(rename = "encoder.layer")]
    pub layers: Vec<Linear<2, 2, B>>,
    pub heads: HashMap<String, Box<Linear<2, 3, B>>>,
    pub r#type: (Ids<B>, [Tensor<f32, (), B>; 2]),
    #[tensors(skip)]
    pub name: String,
}

fn linear<const O: usize>(x: f32, has_bias: bool) -> Linear<2, O> {
    Linear {
        weight: Tensor::full(shape![2, { O }], x),
        bias: has_bias.then(|| Tensor::full(shape![{ O }], -x)),
    }
}

pub fn model(x: f32) -> Model {
    let heads = [("z", 3.0), ("a.b", 4.0), ("m", 5.0)];
    Model {
        layers: vec![linear(x, true), linear(2.0 * x, false)],
        heads: heads.map(|(key, times)| (key.to_owned(), Box::new(linear(times * x, false)))).into(),
        r#type: (Tensor::full([3], 7), [Tensor::scalar(6.0 * x), Tensor::scalar(7.0 * x)]),
        name: "tiny".to_owned(),
    }
}

fn paths(container: &(impl Tensors + ?Sized)) -> Vec<String> {
    container.tensors().iter().map(|entry| entry.path().to_owned()).collect()
}

#[test]
fn paths_follow_fields_positions_and_sorted_keys() {
    let expected = [
        "encoder.layer.0.weight",
        "encoder.layer.0.bias",
        "encoder.layer.1.weight",
        "heads.a.b.weight",
        "heads.m.weight",
        "heads.z.weight",
        "type.0",
        "type.1.0",
        "type.1.1",
    ];
    assert_eq!(paths(&model(1.0)), expected);
    assert_eq!(paths(&tensor![1]), [""]);
    assert_eq!(paths(&BTreeMap::from([(10, tensor![1]), (9, tensor![2])])), ["9", "10"]);
    let erased: [&dyn Tensors; 3] = [&tensor![1], &(), &vec![AnyTensor::from(tensor!["a"])]];
    assert_eq!(paths(&erased[..]), ["0", "2.0"]);
}

#[test]
fn a_listed_tensor_can_be_inspected_and_read() {
    let model = model(1.0);
    let entry = &model.tensors()[6];
    assert_eq!(format!("{entry:?}"), r#"TensorRef { path: "type.0", dtype: i64, shape: [3] }"#);
    assert_eq!(entry.to_cpu(), tensor![i64: 7, 7, 7].into());
    assert!(std::ptr::eq(entry.downcast_ref::<Tensor<i64, shape![Dyn]>>().unwrap(), &model.r#type.0));
    assert!(entry.downcast_ref::<Tensor<i64, shape![3]>>().is_none());
}

#[test]
fn identity_is_the_address() {
    let (model, shared) = (model(1.0), Arc::new(tensor![1.0]));
    assert!(model.contains_tensor(&model.heads["m"].weight));
    assert!(!model.contains_tensor(&model.r#type.0.clone()));
    assert_eq!(paths(&(&model, &model.layers)).len(), 9);

    let tied = (shared.clone(), shared.clone(), (*shared).clone());
    assert_eq!(paths(&tied), ["0", "2"]);
    assert!(tied.contains_tensor(&shared));
}

#[test]
fn mapping_changes_one_dtype_and_keeps_the_rest() {
    assert_eq!(model(1.0).map_tensors::<f32>(|t| t * 2.0), model(2.0));
    let counted = model(1.0).map_tensors(|t: &Tensor<i64, DynShape>| t + 1);
    assert_eq!(counted, Model { r#type: (Tensor::full([3], 8), model(1.0).r#type.1), ..model(1.0) });
    assert_eq!(model(1.0).to(&Cpu).to_cpu(), model(1.0));
}

#[test]
fn the_closure_sees_tensors_in_the_listed_order() {
    let (model, mut seen) = (model(1.0), Vec::new());
    let _ = model.map_tensors::<f32>(|t| {
        seen.push(t.max().item());
        t.clone()
    });
    assert_eq!(seen, [1.0, -1.0, 2.0, 4.0, 5.0, 3.0, 6.0, 7.0]);
}

#[test]
fn zipping_goes_by_key() {
    // Each map has a seed of its own, so their members lie in different orders.
    for _ in 0..8 {
        assert_eq!(model(5.0).zip_tensors::<f32>(&model(2.0), |a, b| a - b), model(3.0));
    }
}

#[test]
fn tied_tensors_are_mapped_once_and_stay_tied() {
    let (shared, mut calls) = (Arc::new(tensor![1.0]), 0);
    let tied = (shared.clone(), shared);
    let doubled = tied.zip_tensors::<f32>(&tied, |a, b| {
        calls += 1;
        a + b
    });
    assert_eq!((calls, doubled.0[[0]]), (1, 2.0));
    assert!(Arc::ptr_eq(&doubled.0, &doubled.1));

    let untied = (Arc::new(tensor![1.0]), Arc::new(tensor![2.0]));
    let error = tied.try_zip_tensors::<f32>(&untied, |a, b| a + b).unwrap_err();
    assert_eq!(error.to_string(), "zip_tensors: `1` is `0` in the first container only");
    assert_eq!(untied.zip_tensors::<f32>(&tied, |a, b| a + b).1[[0]], 3.0);
}

#[test]
fn containers_that_differ_are_refused_by_path() {
    let refusal = |change: fn(&mut Model)| {
        let mut other = model(1.0);
        change(&mut other);
        model(1.0).try_zip_tensors::<f32>(&other, |_, _| unreachable!()).unwrap_err().to_string()
    };
    let only = |path, side| format!("zip_tensors: `{path}` is only in the {side} container");
    assert_eq!(refusal(|m| m.layers[0].bias = None), only("encoder.layer.0.bias", "first"));
    assert_eq!(refusal(|m| m.layers.push(linear(0.0, true))), only("encoder.layer.2.weight", "second"));
    assert_eq!(refusal(|m| drop(m.heads.remove("m"))), only("heads.m.weight", "first"));
    assert_eq!(
        refusal(|m| m.r#type.0 = Tensor::full([1], 7)),
        "zip_tensors: `type.0` has shapes [3] and [1]"
    );
}

#[test]
fn a_closure_may_not_change_a_shape() {
    let error = model(1.0).try_map_tensors::<i64>(|t| t.slice_axis(0, 0..2, 1)).unwrap_err();
    assert_eq!(error.to_string(), "map_tensors: `type.0` has shape [3], but became [2]");
}

#[test]
fn a_dtype_that_inference_picked_is_not_a_silent_no_op() {
    let error = model(1.0).try_map_tensors(|t| Tensor::full(t.shape(), 0.5)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::DType);
    assert_eq!(
        error.to_string(),
        "map_tensors: the closure takes f64, but no tensor has that dtype; the first has f32"
    );
    assert!(Vec::<Linear<2, 2>>::new().map_tensors::<f64>(Tensor::clone).is_empty());
}

#[test]
fn adam_is_generic_over_the_container_and_the_dtype() {
    fn minimize<T: Float, P: MapTensors>(mut params: P, gradient: impl Fn(&P) -> P) -> P {
        let mut mean = params.map_tensors::<T>(|p| p.zeros_like());
        let mut square = params.map_tensors::<T>(|p| p.zeros_like());
        for step in 1..=300 {
            let grads = gradient(&params);
            mean = mean.zip_tensors::<T>(&grads, |m, g| m * 0.9 + g * 0.1);
            square = square.zip_tensors::<T>(&grads, |v, g| v * 0.999 + g.square() * 0.001);
            let (first, second) = (1.0 - 0.9f64.powi(step), 1.0 - 0.999f64.powi(step));
            let update = mean.zip_tensors::<T>(&square, |m, v| m / first / ((v / second).sqrt() + 1e-8));
            params = params.zip_tensors::<T>(&update, |p, u| p - u * 0.05);
        }
        params
    }
    let target = linear::<3>(1.5, true);
    let found = minimize::<f32, _>(linear(0.0, true), |p| p.zip_tensors::<f32>(&target, |p, t| p - t));
    assert!((found.weight - target.weight).abs().max().item() < 1e-3);
    assert!((found.bias.unwrap() - target.bias.unwrap()).abs().max().item() < 1e-3);
}

#[test]
fn generic_and_tuple_structs_derive() {
    #[derive(Tensors, Debug, PartialEq)]
    struct Pair<T: Float, D: Dim, B: Backend>(Tensor<T, (D,), B>, #[tensors(skip)] T, Tensor<T, (), B>);

    #[derive(Tensors, Debug, PartialEq)]
    struct Stack<P, Note>
    where
        Note: Default,
    {
        blocks: Vec<(P, Option<P>)>,
        #[tensors(skip)]
        note: Note,
    }

    #[derive(Tensors, Debug, PartialEq)]
    struct Frozen<P: Clone + MapTensors>(Stack<P, u8>);

    fn moved<B: Backend>(
        stack: &Stack<Pair<f64, Len<2>, Cpu>, u8>,
        to: &B,
    ) -> Stack<Pair<f64, Len<2>, B>, u8> {
        stack.to(to)
    }

    let stack =
        |x| Stack { blocks: vec![(Pair(tensor![f64: 1, 2] * x, 0.5, Tensor::scalar(x)), None)], note: 1 };
    assert_eq!(paths(&stack(1.0)), ["blocks.0.0.0", "blocks.0.0.2"]);
    assert_eq!(moved(&stack(1.0), &Cpu).map_tensors::<f64>(|t| t * 3), stack(3.0));

    let frozen = |x| Frozen(Stack { blocks: vec![(Tensor::scalar(x), None)], note: 0 });
    assert_eq!(frozen(1).map_tensors::<i32>(|t| t + 1), frozen(2));
}

#[test]
fn recursive_borrowing_and_empty_structs_derive() {
    #[derive(Tensors)]
    struct Tree<B: Backend = Cpu> {
        value: Tensor<i32, shape![], B>,
        children: Vec<Self>,
        annex: Option<Box<Annex<B>>>,
    }

    #[derive(Tensors)]
    struct Annex<B: Backend>(Tree<B>);

    #[derive(Tensors)]
    struct Unit;

    struct NotClone;

    #[derive(Tensors)]
    struct View<'a>(&'a Tree, Unit);

    #[derive(Tensors)]
    struct ListedOnly(Tensor<i32, ()>, #[tensors(skip)] NotClone);

    let leaf = || Tree { value: Tensor::scalar(1), children: vec![], annex: None };
    let tree = Tree { children: vec![leaf()], annex: Some(Box::new(Annex(leaf()))), ..leaf() };
    assert_eq!(paths(&View(&tree, Unit)), ["0.value", "0.children.0.value", "0.annex.0.value"]);
    assert_eq!(tree.map_tensors::<i32>(|t| t + 1).annex.unwrap().0.value.item(), 2);
    assert_eq!(paths(&ListedOnly(Tensor::scalar(1), NotClone)), ["0"]);
}
