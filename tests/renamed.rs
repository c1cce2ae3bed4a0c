//! The macros work when the crate has another name, and its own name means something else.

extern crate self as tenshape;
extern crate tenshape as renamed;

#[test]
fn tensor_finds_its_crate() {
    type Half = renamed::f16;
    let x: renamed::Tensor<f32, renamed::shape![2, 1]> = renamed::tensor![[1.0], [2.0]];
    assert_eq!(x[[1, 0]], 2.0);
    assert_eq!(renamed::tensor![Half: 300; 2][[1]].to_f32(), 300.0);
    assert_eq!(renamed::tensor!["a", 1.to_string()][[1]], "1");
}

#[test]
fn the_notations_find_their_crate() {
    let x = renamed::rearrange!("(r c) -> r c 1", renamed::tensor![1, 2, 3, 4], c = 2);
    assert_eq!(renamed::einsum!("ij...,ij...->", &x, &x).item(), 30);
    assert!(renamed::try_einsum!("i", x.clone().into_dyn()).is_err());
    assert!(renamed::try_rearrange!("i -> i", x.into_dyn()).is_err());
}

#[test]
fn the_derive_takes_the_crates_name() {
    use renamed::{MapTensors, Tensor, Tensors};

    #[derive(Tensors)]
    #[tensors(crate = renamed)]
    struct Inner<B: renamed::Backend>(Tensor<i32, renamed::shape![1], B>);

    #[derive(Tensors)]
    #[tensors(crate = "::renamed")]
    struct Outer(Inner<renamed::Cpu>);

    assert_eq!(Outer(Inner(renamed::tensor![1])).map_tensors::<i32>(|t| t + 1).0.0[[0]], 2);
}
