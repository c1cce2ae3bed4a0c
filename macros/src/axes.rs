//! `axes!`: a unit struct for each name.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, Token, Visibility};

struct Declaration {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            name: input.parse()?,
        })
    }
}

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let declarations = input.parse_terminated(Declaration::parse, Token![,])?;
    let items = declarations.iter().map(|Declaration { attributes, visibility, name }| {
        let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let visibility = match visibility {
            Visibility::Inherited => quote!(pub),
            given => given.to_token_stream(),
        };
        quote! {
            #(#attributes)*
            #[doc = ""]
            #[doc = "An axis name."]
            #[derive(
                ::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::default::Default,
                ::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash,
            )]
            #visibility struct #name;

            #(#conditions)*
            impl #krate::bounds::Named for #name {
                const NAME: &'static ::core::primitive::str = ::core::stringify!(#name);
            }
        }
    });
    Ok(items.collect())
}
