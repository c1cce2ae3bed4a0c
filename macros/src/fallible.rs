//! `#[fallible]`, which the library puts on its own ops.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{
    Attribute, FnArg, GenericArgument, GenericParam, ImplItemFn, Pat, PathArguments, ReturnType, Signature,
    Type, parse_quote,
};

/// The `T` of `-> Result<T>`.
fn success_type(output: &ReturnType) -> Option<&Type> {
    let ReturnType::Type(_, output) = output else { return None };
    let Type::Path(path) = &**output else { return None };
    let PathArguments::AngleBracketed(arguments) = &path.path.segments.last()?.arguments else { return None };
    if let GenericArgument::Type(success) = arguments.args.first()? { Some(success) } else { None }
}

/// The line that rustc is to quote in an error about a call. That is the method's name, unless the `Result` is on the same line:
/// the form that panics has none, so the quote is then the first line of the docs.
fn quoted_line(attributes: &[Attribute], signature: &Signature) -> Span {
    let (name, line) = (signature.ident.span(), |span: Span| span.unwrap().line());
    let summary = attributes.iter().find(|attribute| attribute.path().is_ident("doc"));
    match (&signature.output, summary) {
        (ReturnType::Type(arrow, _), Some(summary)) if line(arrow.spans[0]) == line(name) => {
            name.located_at(summary.pound_token.span)
        }
        _ => name,
    }
}

/// Turns `fn op(..) -> Result<T>` into `try_op`, whose errors name the op, and `op`, which panics with them.
/// With an `owner`, as in `#[fallible(Linear)]`, the errors say `Linear::op`.
pub fn expand(
    owner: Option<syn::Ident>,
    ImplItemFn { attrs, vis, mut sig, block, .. }: ImplItemFn,
) -> syn::Result<TokenStream> {
    let at_name = sig.ident.span();
    let quoted = quoted_line(&attrs, &sig);
    crate::bounds::relocate(&mut sig, quoted)?;
    let success =
        success_type(&sig.output).ok_or_else(|| syn::Error::new_spanned(&sig, "expected a `Result`"))?;
    let (name, twin_name) = (sig.ident.to_string(), format_ident!("try_{}", sig.ident, span = at_name));
    let (mut plain, mut twin) = (sig.clone(), sig.clone());
    twin.ident = twin_name.clone();
    plain.ident.set_span(quoted);
    let returns_nothing = matches!(success, Type::Tuple(tuple) if tuple.elems.is_empty());
    plain.output = if returns_nothing { ReturnType::Default } else { parse_quote!(-> #success) };
    let must_use = (!returns_nothing).then(|| quote!(#[must_use]));

    let arguments = plain.inputs.iter_mut().map(|input| match input {
        FnArg::Receiver(receiver) => Ok(receiver.self_token.into()),
        FnArg::Typed(typed) => match &mut *typed.pat {
            Pat::Ident(binding) => {
                binding.mutability = None;
                binding.ident.set_span(binding.ident.span().located_at(quoted));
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
    let name = owner.map_or(name.clone(), |owner| format!("{owner}::{name}"));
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
