//! Errors for other libraries' names of ops, where rustc would suggest the wrong method.
//!
//! No tensor meets the bounds of these impls. So method resolution passes over them, and finds a method of that name in
//! the user's own trait if there is one. Otherwise it reports the bound's message.

use crate::backend::Backend;
use crate::dtype::Element;
use crate::shape::Shape;
use crate::tensor::Tensor;

macro_rules! misnamed {
    ($($name:ident, $Bound:ident: $message:literal, $label:literal;)+) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        pub trait $Bound {}

        #[doc(hidden)]
        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> where Self: $Bound {
            pub fn $name(&self) {}
        }
    )+};
}

misnamed! {
    log, HasLog: "tensors have no method `log`", "the natural logarithm is `ln()`";
    t, HasT: "tensors have no method `t`", "write `transpose()`";
}
