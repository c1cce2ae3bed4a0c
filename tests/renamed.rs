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
