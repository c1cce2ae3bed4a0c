//! The procedural macros of `tenshape`. Use them through that crate.
//!
//! Each is wrapped there by a `macro_rules!` that holds its docs and passes `$crate` as the first token, so
//! that expansions work under any name for the crate.

mod axes;
mod axis;
mod bounds;
mod derive;
mod fallible;
mod fragments;
mod literal;
mod notation;
mod reshape;
mod shape;
mod slice;
mod syntax;
mod window;

use proc_macro::TokenStream;

#[doc(hidden)]
#[proc_macro]
pub fn tensor(input: TokenStream) -> TokenStream {
    syntax::run(input, literal::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn tensor64(input: TokenStream) -> TokenStream {
    syntax::run(input, literal::expand_f64)
}

#[doc(hidden)]
#[proc_macro]
pub fn axes(input: TokenStream) -> TokenStream {
    syntax::run(input, axes::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn shape(input: TokenStream) -> TokenStream {
    syntax::run(input, shape::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn to(input: TokenStream) -> TokenStream {
    syntax::run(input, reshape::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn s(input: TokenStream) -> TokenStream {
    syntax::run(input, slice::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn window(input: TokenStream) -> TokenStream {
    syntax::run(input, window::expand)
}

#[allow(missing_docs, reason = "its re-export has the docs, where the examples can run")]
#[proc_macro_derive(Tensors, attributes(tensors))]
pub fn tensors(input: TokenStream) -> TokenStream {
    syntax::report(syn::parse2(fragments::delimit(input.into())).and_then(derive::expand))
}

#[doc(hidden)]
#[proc_macro]
pub fn einsum(input: TokenStream) -> TokenStream {
    syntax::run(input, notation::einsum::expand)
}

#[doc(hidden)]
#[proc_macro]
pub fn rearrange(input: TokenStream) -> TokenStream {
    syntax::run(input, notation::rearrange::expand)
}

/// For the library's own generated methods, and so not wrapped.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn bounds_at(arguments: TokenStream, method: TokenStream) -> TokenStream {
    syntax::report(syn::parse(method).and_then(|method| bounds::expand(arguments.into(), method)))
}

/// For the library's own ops, and so not wrapped.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn fallible(owner: TokenStream, function: TokenStream) -> TokenStream {
    syntax::report(syn::parse(function).and_then(|function| fallible::expand(syn::parse(owner)?, function)))
}
