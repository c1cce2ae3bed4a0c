//! `#[tensors(derive(..))]`.

use tenshape::prelude::*;

#[derive(Tensors)]
#[tensors(derive(Clone, Debug))]
struct Tree<T: Float, I: Iterator, const N: usize, B: Backend = Cpu> {
    #[tensors(skip)]
    r#type: Option<I::Item>,
    weight: Tensor<T, shape![{ N }], B>,
    children: Vec<Pair<B>>,
}

#[derive(Tensors)]
#[tensors(derive(Debug))]
#[tensors(crate = tenshape, derive(Clone))]
struct Pair<B: Backend>(#[tensors(skip)] u8, Option<Box<Pair<B>>>, Option<Tensor<f32, shape![1], B>>);

#[derive(Tensors)]
#[tensors(derive(Debug))]
struct Unit;

#[test]
fn clone_and_debug_are_as_rust_derives_them() {
    let children = vec![Pair(1, Some(Box::new(Pair(2, None, None))), None)];
    let tree = Tree::<_, std::ops::Range<u8>, 2> { r#type: Some(7), weight: tensor![0.5, 1.0], children };
    let copy = tree.clone();
    assert_eq!(
        format!("{copy:?}"),
        format!(
            "Tree {{ type: Some(7), weight: {:?}, children: [Pair(1, Some(Pair(2, None, None)), None)] }}",
            tree.weight
        )
    );
    assert_eq!(format!("{:#?}", Pair::<Cpu>(3, None, None)), "Pair(\n    3,\n    None,\n    None,\n)");
    assert_eq!(format!("{Unit:?}"), "Unit");
}
