//! `#[fallible]`, which the library puts on its own ops.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    FnArg, GenericArgument, GenericParam, ImplItemFn, Pat, PathArguments, ReturnType, Type, parse_quote,
};

/// The `T` of `-> Result<T>`.
fn success_type(output: &ReturnType) -> Option<&Type> {
    let ReturnType::Type(_, output) = output else { return None };
    let Type::Path(path) = &**output else { return None };
    let PathArguments::AngleBracketed(arguments) = &path.path.segments.last()?.arguments else { return None };
    if let GenericArgument::Type(success) = arguments.args.first()? { Some(success) } else { None }
}

/// Turns `fn op(..) -> Result<T>` into `try_op`, whose errors name the op, and `op`, which panics with them.
pub fn expand(ImplItemFn { attrs, vis, mut sig, block, .. }: ImplItemFn) -> syn::Result<TokenStream> {
    let at_name = sig.ident.span();
    crate::bounds::relocate(&mut sig, at_name)?;
    let success =
        success_type(&sig.output).ok_or_else(|| syn::Error::new_spanned(&sig, "expected a `Result`"))?;
    let (name, twin_name) = (sig.ident.to_string(), format_ident!("try_{}", sig.ident, span = at_name));
    let (mut plain, mut twin) = (sig.clone(), sig.clone());
    twin.ident = twin_name.clone();
    let returns_nothing = matches!(success, Type::Tuple(tuple) if tuple.elems.is_empty());
    plain.output = if returns_nothing { ReturnType::Default } else { parse_quote!(-> #success) };
    let must_use = (!returns_nothing).then(|| quote!(#[must_use]));

    let arguments = plain.inputs.iter_mut().map(|input| match input {
        FnArg::Receiver(receiver) => Ok(receiver.self_token.into()),
        FnArg::Typed(typed) => match &mut *typed.pat {
            Pat::Ident(binding) => {
                binding.mutability = None;
                Ok(binding.ident.clone())
            }
            other => Err(syn::Error::new_spanned(other, "expected a name")),
        },
    });
    let arguments: Vec<syn::Ident> = arguments.collect::<syn::Result<_>>()?;
    let generics = sig.generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    let undocumented = attrs.iter().filter(|attribute| !attribute.path().is_ident("doc"));
    let (twin_doc, output) =
        (format!("As [`Self::{name}`], but returns an error where that panics."), &sig.output);
    Ok(quote! {
        #(#attrs)*
        #must_use
        #[track_caller]
        #vis #plain {
            crate::error::Report::or_panic(Self::#twin_name::<#(#generics),*>(#(#arguments),*))
        }

        #[doc = #twin_doc]
        #(#undocumented)*
        #vis #twin {
            crate::error::attempt(#name, #[inline(always)] move || #output #block)
        }
    })
}
