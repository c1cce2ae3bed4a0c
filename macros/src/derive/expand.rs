//! The impls. A bound under `for<'__any>` is checked where the impl is used and not where it is written, so a
//! struct that cannot meet it still derives the rest.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{GenericParam, Generics, Index, parse_quote};

use super::mentions;
use super::parameters::{Parameters, twin};
use super::parse::{Container, Field};
use crate::syntax::local;

/// A struct with more fields than this is handled in groups of this size, which keeps its compile time linear.
const GROUP: usize = 32;

pub fn impls(container: &Container, parameters: &Parameters) -> TokenStream {
    let list = tensors(container, parameters);
    if container.borrows() {
        return list;
    }
    let (rebuild, map) = (rebuild(container, parameters), map_tensors(container, parameters));
    let impls = [list, rebuild, map, from_tensors(container)];
    // rustc would list all of tenshape's own layers in each error about a type that is no container.
    let unlisted = container.krate.is_ident("crate").then(|| quote!(#[diagnostic::do_not_recommend]));
    quote!(#(#unlisted #impls)*)
}

/// The struct's generics, with more predicates.
pub fn bounded(container: &Container, predicates: impl IntoIterator<Item = TokenStream>) -> Generics {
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
    let visited = |Field { member, ty, segment }: &Field| quote!(#krate::__private::field::<#ty, _>().visit(&self.#member, &#path.child(&#segment), #visit););
    let groups = container.listed.chunks(GROUP).map(|group| {
        let fields = group.iter().map(visited);
        if container.listed.len() <= GROUP {
            return quote!(#(#fields)*);
        }
        quote!(#krate::__private::groups::apart(#visit, move |#visit| { #(#fields)* });)
    });
    quote! {
        #[automatically_derived]
        impl #declared #krate::Tensors for #name #arguments #clause {
            fn visit_tensors<'__a>(&'__a self, #path: &#krate::__private::Path<'_>, #visit: #krate::__private::Visit<'__a, '_>) {
                #(#groups)*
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
    let rebuilt = |Field { member, ty, segment }: &Field| quote!(#private::field::<#ty, _>().rebuild(&#source.#member, &#path.child(&#segment), #walk)?);
    let assemble = |values: Vec<TokenStream>| {
        let members = container.listed.iter().map(|field| &field.member);
        let skipped = container.skipped.iter().map(|field| &field.member);
        quote!(Self { #(#members: #values,)* #(#skipped: ::core::clone::Clone::clone(&#source.#skipped),)* })
    };
    let value = if container.listed.len() <= GROUP {
        assemble(container.listed.iter().map(rebuilt).collect())
    } else {
        let (mut parameters, mut places, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        for (position, group) in container.listed.chunks(GROUP).enumerate() {
            let (variable, blanks) = (local(&format!("group{position}")), group.iter().map(|_| quote!(_)));
            parameters.push(quote!(#variable: (#(#blanks,)*)));
            places.extend((0..group.len()).map(Index::from).map(|index| quote!(#variable.#index)));
            let fields = group.iter().map(rebuilt);
            groups.push(
                quote!(#private::groups::apart(#walk, move |#walk| #krate::Result::Ok((#(#fields,)*)))?),
            );
        }
        // The struct comes first, to give each field its new type. rustc is slow while many types are unknown.
        let (build, value) = (local("build"), assemble(places));
        quote!({
            let #build = |#(#parameters),*| #value;
            #build(#(#groups),*)
        })
    };
    quote! {
        #[automatically_derived]
        impl #declared #private::Rebuild<#name #old> for #name #new #clause {
            fn rebuild_from<__V: #private::Visitor>(
                #source: &#name #old,
                #path: &#private::Path<'_>,
                #walk: &mut #private::Walk<__V>,
            ) -> #krate::Result<Self> {
                ::core::result::Result::Ok(#value)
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

/// Fields as the type that implements `Group`, and each one's place in `value`, which has that type.
fn tree(fields: &[Field], value: TokenStream, places: &mut Vec<TokenStream>) -> TokenStream {
    if let [Field { ty, .. }] = fields {
        places.push(quote!(#value.0));
        return quote!((#ty,));
    }
    let (left, right) = fields.split_at(fields.len() / 2);
    let (left, right) = (tree(left, quote!(#value.0), places), tree(right, quote!(#value.1), places));
    quote!((#left, #right))
}

fn from_tensors(container @ Container { krate, name, listed, .. }: &Container) -> TokenStream {
    let (private, load) = (quote!(#krate::__private), quote!(#krate::bounds::FromTensors));
    let (rest, path, source) = (local("rest"), local("path"), local("source"));
    // A bound on a field that holds the struct itself would send the compiler round in a circle.
    let is_outer = |field: &Field| !mentions(&field.ty, name) && !mentions(&field.ty, "Self");
    let size = if listed.len() <= GROUP { 1 } else { GROUP };
    let groups = listed.chunk_by(|a, b| is_outer(a) == is_outer(b)).flat_map(|run| run.chunks(size));

    let (mut loadable, mut claims, mut loads) = (Vec::new(), Vec::new(), Vec::new());
    let (mut variables, mut places) = (Vec::new(), Vec::new());
    for (position, fields) in groups.enumerate() {
        let variable = local(&format!("group{position}"));
        let (ty, group) = (tree(fields, quote!(#variable), &mut places), quote!(#private::groups::Group));
        match fields {
            [first, ..] if !is_outer(first) => {}
            [Field { ty, .. }] => loadable.push(quote!(for<'__any> #ty: #load)),
            _ => loadable.push(quote!(for<'__any> #ty: #group)),
        }
        let segments: Vec<_> = fields.iter().map(|field| &field.segment).collect();
        claims.push(quote!(<#ty as #group>::claims_name(&[#(#segments),*], #rest)));
        loads.push(quote!(<#ty as #group>::from_source(&[#(#segments),*], #path, #source)));
        variables.push(variable);
    }
    let defaults = skipped_are(container, quote!(::core::default::Default));
    let generics = bounded(container, loadable.into_iter().chain(defaults));
    let (declared, arguments, clause) = generics.split_for_impl();
    let members = listed.iter().map(|field| &field.member);
    let skipped = container.skipped.iter().map(|field| &field.member);
    quote! {
        #[automatically_derived]
        impl #declared #load for #name #arguments #clause {
            fn claims_name(#rest: ::core::option::Option<&::core::primitive::str>) -> ::core::primitive::bool {
                false #(|| #claims)*
            }

            fn from_source(#path: &#private::Path<'_>, #source: &mut #private::Source) -> ::core::option::Option<Self> {
                #(let #variables = #loads;)*
                #(let #variables = #variables?;)*
                ::core::option::Option::Some(Self {
                    #(#members: #places,)*
                    #(#skipped: ::core::default::Default::default(),)*
                })
            }
        }
    }
}
