//! The impls. A bound under `for<'__any>` is checked where the impl is used and not where it is written, so a
//! struct that cannot meet it still derives the rest.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{GenericParam, Generics, parse_quote};

use super::mentions;
use super::parameters::{Parameters, twin};
use super::parse::{Container, Field};
use crate::syntax::local;

pub fn impls(container: &Container, parameters: &Parameters) -> TokenStream {
    let list = tensors(container, parameters);
    if container.borrows() {
        return list;
    }
    let (rebuild, map) = (rebuild(container, parameters), map_tensors(container, parameters));
    let load = from_tensors(container);
    quote!(#list #rebuild #map #load)
}

/// The struct's generics, with more predicates.
fn bounded(container: &Container, predicates: impl IntoIterator<Item = TokenStream>) -> Generics {
    let mut generics = container.generics.clone();
    let parsed = predicates.into_iter().map(|predicate| -> syn::WherePredicate { parse_quote!(#predicate) });
    generics.make_where_clause().predicates.extend(parsed);
    generics
}

fn skipped_are(container: &Container, bound: TokenStream) -> impl Iterator<Item = TokenStream> {
    container.skipped.iter().map(move |Field { ty, .. }| quote!(for<'__any> #ty: #bound))
}

fn tensors(container @ Container { krate, name, .. }: &Container, parameters: &Parameters) -> TokenStream {
    let generics =
        bounded(container, parameters.containers.iter().map(|inner| quote!(#inner: #krate::Tensors)));
    let (declared, arguments, clause) = generics.split_for_impl();
    let (path, visit) = (local("path"), local("visit"));
    let fields = container.listed.iter().map(|Field { member, ty, segment }| {
        quote!(#krate::__private::field::<#ty, _>().visit(&self.#member, &#path.child(&#segment), #visit);)
    });
    quote! {
        #[automatically_derived]
        impl #declared #krate::Tensors for #name #arguments #clause {
            fn visit_tensors<'__a>(&'__a self, #path: &#krate::__private::Path<'_>, #visit: #krate::__private::Visit<'__a, '_>) {
                #(#fields)*
            }
        }
    }
}

fn rebuild(container @ Container { krate, name, .. }: &Container, parameters: &Parameters) -> TokenStream {
    let private = quote!(#krate::__private);
    let inner = parameters.containers.iter().flat_map(|old| {
        let new = parameters.with_twins(old);
        [quote!(#old: #krate::Tensors), quote!(#new: #krate::Tensors + #private::Rebuild<#old>)]
    });
    let is_changing = |predicate: &&_| parameters.changing().any(|name| mentions(predicate, name));
    let twinned =
        parameters.predicates.iter().filter(is_changing).map(|predicate| parameters.with_twins(predicate));
    let mut generics =
        bounded(container, inner.chain(twinned).chain(skipped_are(container, quote!(::core::clone::Clone))));
    generics.params.extend(parameters.changing().map(|name| GenericParam::Type(twin(name).into())));
    let (declared, _, clause) = generics.split_for_impl();
    let (_, old, _) = container.generics.split_for_impl();
    let new = parameters.with_twins(&old);

    let (source, path, walk) = (local("source"), local("path"), local("walk"));
    let listed = container.listed.iter().map(|Field { member, ty, segment }| {
        quote!(#member: #private::field::<#ty, _>().rebuild(&#source.#member, &#path.child(&#segment), #walk)?)
    });
    let skipped = container.skipped.iter().map(|field| &field.member);
    quote! {
        #[automatically_derived]
        impl #declared #private::Rebuild<#name #old> for #name #new #clause {
            fn rebuild_from<__V: #private::Visitor>(
                #source: &#name #old,
                #path: &#private::Path<'_>,
                #walk: &mut #private::Walk<__V>,
            ) -> #krate::Result<Self> {
                ::core::result::Result::Ok(Self {
                    #(#listed,)*
                    #(#skipped: ::core::clone::Clone::clone(&#source.#skipped),)*
                })
            }
        }
    }
}

fn map_tensors(
    container @ Container { krate, name, .. }: &Container,
    parameters: &Parameters,
) -> TokenStream {
    let inner = parameters.containers.iter().map(|inner| quote!(#inner: #krate::MapTensors));
    let generics = bounded(container, inner.chain(skipped_are(container, quote!(::core::clone::Clone))));
    let (declared, arguments, clause) = generics.split_for_impl();
    let backend = match (parameters.backends.first(), parameters.containers.first()) {
        (Some(backend), _) => quote!(#backend),
        (None, Some(inner)) => quote!(<#inner as #krate::MapTensors>::Backend),
        (None, None) => quote!(#krate::Cpu),
    };
    let target = format_ident!("__B2");
    let moved = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(parameter) => parameters.moved(&parameter.ident, &target, krate),
        GenericParam::Const(syn::ConstParam { ident, .. }) => quote!(#ident),
        GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => quote!(#lifetime),
    });
    quote! {
        #[automatically_derived]
        impl #declared #krate::MapTensors for #name #arguments #clause {
            type Backend = #backend;
            type On<#target: #krate::Backend> = #name<#(#moved),*>;
        }
    }
}

fn from_tensors(container @ Container { krate, name, listed, .. }: &Container) -> TokenStream {
    let (private, load) = (quote!(#krate::__private), quote!(#krate::bounds::FromTensors));
    // A bound on a field that holds the struct itself would send the compiler round in a circle.
    let outer = listed.iter().filter(|field| !mentions(&field.ty, name) && !mentions(&field.ty, "Self"));
    let loadable = outer.map(|Field { ty, .. }| quote!(for<'__any> #ty: #load));
    let generics =
        bounded(container, loadable.chain(skipped_are(container, quote!(::core::default::Default))));
    let (declared, arguments, clause) = generics.split_for_impl();

    let (rest, path, source) = (local("rest"), local("path"), local("source"));
    let types: Vec<_> = listed.iter().map(|field| &field.ty).collect();
    let segments: Vec<_> = listed.iter().map(|field| &field.segment).collect();
    let values: Vec<_> = (0..listed.len()).map(|position| local(&format!("field{position}"))).collect();
    let members = listed.iter().map(|field| &field.member);
    let skipped = container.skipped.iter().map(|field| &field.member);
    quote! {
        #[automatically_derived]
        impl #declared #load for #name #arguments #clause {
            fn claims_name(#rest: ::core::option::Option<&::core::primitive::str>) -> ::core::primitive::bool {
                false #(|| #private::claims_under::<#types>(#segments, #rest))*
            }

            fn from_source(#path: &#private::Path<'_>, #source: &mut #private::Source) -> ::core::option::Option<Self> {
                #(let #values = <#types as #load>::from_source(&#path.child(&#segments), #source);)*
                ::core::option::Option::Some(Self {
                    #(#members: #values?,)*
                    #(#skipped: ::core::default::Default::default(),)*
                })
            }
        }
    }
}
