//! The procedural macros of `tenshape`. Use them through that crate.
//!
//! Each is wrapped there by a `macro_rules!` that holds its docs and passes `$crate` as the first token, so
//! that expansions work under any name for the crate.

mod axis;
mod literal;
mod reshape;
mod shape;
mod slice;
mod syntax;

use proc_macro::TokenStream;

#[doc(hidden)]
#[proc_macro]
pub fn tensor(input: TokenStream) -> TokenStream {
    syntax::run(input, literal::expand)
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
