//! `#[tensors(derive(..))]`. Rust's own derives refuse a generic struct that has a macro, such as `shape![..]`, in a field's type.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Fields, Member};

use super::expand::bounded;
use super::parse::{Container, Standard};
use crate::syntax::{local, unlinted};

pub fn impls(container: &Container) -> impl Iterator<Item = TokenStream> {
    container.derives.iter().map(move |standard| {
        let (path, method) = match standard {
            Standard::Clone => (quote!(::core::clone::Clone), clone(container)),
            Standard::Debug => (quote!(::core::fmt::Debug), debug(container)),
        };
        let generics = bounded(container, generic_types(container).iter().map(|ty| quote!(#ty: #path)));
        let (name, (declared, arguments, clause)) = (&container.name, generics.split_for_impl());
        quote! {
            #[automatically_derived]
            impl #declared #path for #name #arguments #clause {
                #method
            }
        }
    })
}

/// The types that must have the trait: each type parameter, as in Rust's derives, and each field with a `T::Name` in it.
fn generic_types(Container { generics, fields, .. }: &Container) -> Vec<TokenStream> {
    let parameters: Vec<_> = generics.type_params().map(|parameter| &parameter.ident).collect();
    let types = fields.iter().map(|field| field.ty.to_token_stream());
    let projections = types.filter(|ty| has_projection(ty.clone(), &parameters));
    parameters.iter().map(ToTokens::to_token_stream).chain(projections).collect()
}

/// Whether `::` or `as` follows one of the parameters, at any depth.
fn has_projection(tokens: TokenStream, parameters: &[&Ident]) -> bool {
    let trees: Vec<_> = tokens.into_iter().collect();
    trees.iter().enumerate().any(|(at, tree)| match (tree, trees.get(at + 1)) {
        (TokenTree::Group(group), _) => has_projection(group.stream(), parameters),
        (TokenTree::Ident(name), Some(TokenTree::Punct(next))) => {
            next.as_char() == ':' && parameters.contains(&name)
        }
        (TokenTree::Ident(name), Some(TokenTree::Ident(next))) => next == "as" && parameters.contains(&name),
        _ => false,
    })
}

fn clone(Container { fields, .. }: &Container) -> TokenStream {
    let values = fields.members().zip(fields).map(|(member, field)| {
        quote_spanned!(unlinted(field.ty.span())=> #member: ::core::clone::Clone::clone(&self.#member))
    });
    quote! {
        fn clone(&self) -> Self {
            Self { #(#values),* }
        }
    }
}

fn debug(Container { name, fields, .. }: &Container) -> TokenStream {
    let (formatter, builder) = (local("formatter"), local("builder"));
    let start = if let Fields::Named(_) = fields { quote!(debug_struct) } else { quote!(debug_tuple) };
    let statements = fields.members().zip(fields).map(|(member, field)| {
        let label = match &member {
            Member::Named(name) => Some(name.unraw().to_string()),
            Member::Unnamed(_) => None,
        };
        let label = label.iter();
        quote_spanned!(unlinted(field.ty.span())=> #builder.field(#(#label,)* &self.#member);)
    });
    let name = name.unraw().to_string();
    quote! {
        fn fmt(&self, #formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let #builder = &mut ::core::fmt::Formatter::#start(#formatter, #name);
            #(#statements)*
            #builder.finish()
        }
    }
}
