//! Making containers from named tensors, which is what loading a checkpoint comes to.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use tenshape::__private::Source;
use tenshape::bounds::FromTensors;
use tenshape::prelude::*;

use crate::containers::{Linear, Model, model};

fn named(container: &impl Tensors) -> BTreeMap<String, AnyTensor> {
    container.tensors().iter().map(|entry| (entry.path().to_owned(), entry.to_cpu())).collect()
}

fn ones(names: &[&str]) -> Source {
    Source::new(names.iter().map(|&name| (name.to_owned(), Tensor::scalar(1).into())), false)
}

type Unit = Tensor<i32, ()>;

#[test]
fn lengths_options_and_keys_come_from_the_names() {
    let mut tensors = named(&model(1.0));
    tensors.insert("pooler.weight".to_owned(), tensor![1].into());
    let built: Model = Source::new(tensors, false).build().unwrap();
    assert_eq!(built, Model { name: String::new(), ..model(1.0) });

    let flat: HashMap<String, AnyTensor> = Source::new(named(&model(1.0)), false).build().unwrap();
    assert_eq!(named(&flat), named(&model(1.0)));

    let sparse: Vec<Option<Unit>> = ones(&["0", "2", "03", "+4"]).build().unwrap();
    assert!(sparse.iter().map(Option::is_some).eq([true, false, true]));
    let long = Vec::from_iter((0..12).map(Tensor::scalar));
    assert_eq!(Source::new(named(&long), false).build::<Vec<Unit>>().unwrap(), long);
}

#[test]
fn every_fault_is_reported_at_once() {
    let mut tensors = named(&model(1.0));
    tensors.remove("encoder.layer.0.weight");
    tensors.insert("heads.m.weight".to_owned(), tensor![1.0].into());
    tensors.insert("type.0".to_owned(), tensor![1, 2, 3].into());
    let expected = "3 tensors do not fit:
  `encoder.layer.0.weight` is missing
  `heads.m.weight`: expected shape [2, 3], but found [1]
  `type.0`: expected dtype i64, but found i32";
    assert_eq!(Source::new(tensors.clone(), true).build::<Model>().unwrap_err().to_string(), expected);
    assert_eq!(Source::new(tensors, true).build_like(&model(0.0)).unwrap_err().to_string(), expected);

    let error = ones(&["1", "x"]).build::<BTreeMap<u8, Unit>>().unwrap_err();
    assert_eq!(error.to_string(), "`x` does not end in a key of type u8");
}

#[test]
fn floats_convert_only_when_asked() {
    let tensors = || [("weight".to_owned(), tensor![f16: [1, 2], [3, 4]].into())];
    let error = Source::new(tensors(), false).build::<Linear<2, 2>>().unwrap_err();
    assert_eq!(error.to_string(), "`weight`: expected dtype f32, but found f16");
    let built: Linear<2, 2> = Source::new(tensors(), true).build().unwrap();
    assert_eq!(built.weight, tensor![[1.0, 2.0], [3.0, 4.0]]);
}

#[test]
fn an_existing_value_gives_its_skipped_fields_and_its_ties() {
    #[derive(Clone, Debug, PartialEq)]
    struct NoDefault(u8);

    #[derive(Tensors)]
    struct Inner(Arc<Unit>, #[tensors(skip)] NoDefault);

    #[derive(Tensors)]
    struct Outer(Inner, Arc<Unit>);

    let shared = Arc::new(Tensor::scalar(0));
    let built = ones(&["0.0"]).build_like(&Outer(Inner(shared.clone(), NoDefault(9)), shared)).unwrap();
    assert_eq!((built.1.item(), built.0.1), (1, NoDefault(9)));
    assert!(Arc::ptr_eq(&built.0.0, &built.1));
}

#[test]
fn a_name_cannot_ask_for_unbounded_work() {
    #[derive(Tensors, Debug)]
    struct Chain {
        next: Option<Box<Chain>>,
        value: Option<Unit>,
    }

    let error = ones(&["4000000000"]).build::<Vec<Option<Unit>>>().unwrap_err();
    assert_eq!(error.to_string(), "`4000000000` comes after 4000000000 positions with no tensor");

    let chain = |links| ones(&[&("next.".repeat(links) + "value")]).build::<Chain>();
    assert_eq!(chain(127).unwrap().tensors().len(), 1);
    assert_eq!(
        chain(100_000).unwrap_err().to_string(),
        "a tensor's name has 100001 parts, above the limit of 128"
    );
}

#[test]
fn layers_are_not_lost_in_silence() {
    type Network<Layers> = (Unit, Layers);
    let error = ones(&["0", "h.0", "h.1"]).build::<Network<Vec<Unit>>>().unwrap_err();
    assert_eq!(error.to_string(), "`1` would be empty, while the container has no place for `h.0`");
    let error = ones(&["0", "1.0", "1.1"]).build::<Network<[Unit; 1]>>().unwrap_err();
    assert_eq!(error.to_string(), "`1.1` is past the end of an array of 1");
    // What was saved with an empty `Vec` loads, and so does a part of a larger model.
    assert!(ones(&["0"]).build::<Network<Vec<Unit>>>().unwrap().1.is_empty());
    assert_eq!(ones(&["0", "1.0", "pooler"]).build::<Network<Vec<Unit>>>().unwrap().1.len(), 1);
}

macro_rules! wide {
    ($($before:ident)+; $($after:ident)+) => {
        #[derive(Debug, PartialEq, Tensors)]
        struct Wide<B: Backend = Cpu> {
            $($before: Tensor<i32, (), B>,)+
            next: Option<Box<Self>>,
            #[tensors(skip)]
            rate: u8,
            $($after: Tensor<i32, (), B>,)+
        }
        const WIDE: &[&str] = &[$(stringify!($before),)+ $(stringify!($after),)+];
    };
}
wide!(
    a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2;
    d3 d4 d5 d6 d7 d8 d9 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 g0 g1 g2 g3 g4 g5 g6 g7
);

#[test]
fn a_struct_of_many_fields_keeps_each_in_its_place() {
    let (before, after) = WIDE.split_at(33);
    let own = |names: &'static [&str]| names.iter().map(|name| name.to_string());
    let names: Vec<_> =
        own(before).chain(own(WIDE).map(|name| format!("next.{name}"))).chain(own(after)).collect();
    let numbered =
        |scale: i32| names.iter().cloned().zip((0..).map(move |n| Tensor::scalar(n * scale).into()));
    let wide: Wide = Source::new(numbered(1), false).build().unwrap();
    assert_eq!([&wide.a0, &wide.d2, &wide.d3, &wide.g7].map(Tensor::item), [0, 32, 101, 135]);
    assert!(wide.tensors().iter().map(TensorRef::path).eq(&names));
    assert_eq!(named(&wide), numbered(1).collect());

    let doubled = Wide { rate: 3, ..wide }.map_tensors::<i32>(|x| x * 2);
    assert_eq!((named(&doubled), doubled.rate), (numbered(2).collect(), 3));

    let partial = numbered(1).filter(|(name, _)| !["a1", "b9", "g7"].contains(&name.as_str()));
    assert_eq!(
        Source::new(partial, false).build::<Wide>().unwrap_err().to_string(),
        "3 tensors do not fit:\n  `a1` is missing\n  `b9` is missing\n  `g7` is missing"
    );
    assert!(names.iter().all(|name| <Wide>::claims_name(Some(name))) && !<Wide>::claims_name(Some("g8")));
}
