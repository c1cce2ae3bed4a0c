//! Finds which of a struct's type parameters are backends, and which are containers themselves.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, GenericArgument, PathArguments, Result, Type, TypeParamBound, WherePredicate};

use super::mentions;
use super::parse::Container;

#[derive(Default)]
pub struct Parameters {
    pub backends: Vec<Ident>,
    pub containers: Vec<Ident>,
    /// The containers that can follow the struct to another backend: nothing else is asked of them.
    pub movable: Vec<Ident>,
    /// The struct's bounds on its type parameters, wherever they were written.
    pub predicates: Vec<WherePredicate>,
}

impl Parameters {
    pub fn new(container: &Container) -> Result<Self> {
        let generics = &container.generics;
        let inline = generics
            .type_params()
            .map(|syn::TypeParam { ident, bounds, .. }| syn::parse_quote!(#ident: #bounds));
        let clause = generics.where_clause.iter().flat_map(|clause| clause.predicates.iter().cloned());
        let mut found = Self { predicates: inline.chain(clause).collect(), ..Self::default() };
        for name in generics.type_params().map(|parameter| &parameter.ident) {
            let bounds = found.traits_of(name);
            let is_container_trait = |bound: &String| bound == "Tensors" || bound == "MapTensors";
            let skipped = container.skipped.iter().find(|field| mentions(&field.ty, name));
            if bounds.iter().any(|bound| bound == "Backend") {
                if let Some(field) = skipped {
                    let message = format!(
                        "a skipped field cannot mention the backend `{name}`, because it is never moved"
                    );
                    return Err(Error::new_spanned(&field.ty, message));
                }
                found.backends.push(name.clone());
            } else if bounds.iter().any(is_container_trait)
                || container.listed.iter().any(|field| holds(&field.ty, name))
            {
                found.containers.push(name.clone());
                if skipped.is_none() && bounds.iter().all(is_container_trait) {
                    found.movable.push(name.clone());
                }
            }
        }
        Ok(found)
    }

    /// The last word of each trait that bounds a parameter.
    fn traits_of(&self, name: &Ident) -> Vec<String> {
        let bounds = self.predicates.iter().filter_map(|predicate| match predicate {
            WherePredicate::Type(predicate) if is_named(&predicate.bounded_ty, name) => {
                Some(&predicate.bounds)
            }
            _ => None,
        });
        let last_word = |bound: &TypeParamBound| match bound {
            TypeParamBound::Trait(bound) => Some(bound.path.segments.last()?.ident.to_string()),
            _ => None,
        };
        bounds.flatten().filter_map(last_word).collect()
    }

    /// The parameters that may differ between a struct and its rebuilt form.
    pub fn changing(&self) -> impl Iterator<Item = &Ident> {
        self.backends.iter().chain(&self.movable)
    }

    /// Puts each changing parameter's twin in its place.
    pub fn with_twins(&self, tokens: impl ToTokens) -> TokenStream {
        let replace = |token| match token {
            TokenTree::Ident(name) if self.changing().any(|known| *known == name) => twin(&name).into(),
            TokenTree::Group(group) => Group::new(group.delimiter(), self.with_twins(group.stream())).into(),
            other => other,
        };
        tokens.into_token_stream().into_iter().map(replace).collect::<TokenStream>()
    }

    /// What stands for a parameter once the struct is on `backend`.
    pub fn moved(&self, name: &Ident, backend: &Ident, krate: &syn::Path) -> TokenStream {
        if self.backends.contains(name) {
            quote!(#backend)
        } else if self.movable.contains(name) {
            quote!(<#name as #krate::MapTensors>::On<#backend>)
        } else {
            quote!(#name)
        }
    }
}

/// A parameter's name in the rebuilt struct.
pub fn twin(name: &Ident) -> Ident {
    format_ident!("__New{}", name)
}

fn is_named(ty: &Type, name: &Ident) -> bool {
    match ty {
        Type::Group(group) => is_named(&group.elem, name),
        Type::Path(path) => path.qself.is_none() && path.path.is_ident(name),
        _ => false,
    }
}

/// Whether `ty` is the parameter, or holds it through the standard library's containers.
fn holds(ty: &Type, name: &Ident) -> bool {
    match ty {
        Type::Array(syn::TypeArray { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. })
        | Type::Reference(syn::TypeReference { elem, .. })
        | Type::Slice(syn::TypeSlice { elem, .. }) => holds(elem, name),
        Type::Tuple(tuple) => tuple.elems.iter().any(|member| holds(member, name)),
        Type::Path(path) => {
            is_named(ty, name) || member_type(&path.path).is_some_and(|member| holds(member, name))
        }
        _ => false,
    }
}

fn member_type(path: &syn::Path) -> Option<&Type> {
    let last = path.segments.last()?;
    let position = match last.ident.to_string().as_str() {
        "Vec" | "Option" | "Box" | "Arc" => 0,
        "BTreeMap" | "HashMap" => 1,
        _ => return None,
    };
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(member) = arguments.args.get(position)? { Some(member) } else { None }
}
