//! `to![..]`: a closure that `reshape` calls with a probe of the source's shape.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;

use crate::axis::{self, Axis, Kind};
use crate::syntax::local;

/// Returns the position of `_` among the axes that follow the kept ones.
fn check(new: &[Axis]) -> syn::Result<Option<usize>> {
    let mut inferred = None;
    for (position, axis) in new.iter().enumerate() {
        match &axis.kind {
            Kind::Inferred if inferred.replace(position).is_some() => {
                return Err(syn::Error::new(axis.span, "only one length can be left to `_`"));
            }
            Kind::Type(name) => {
                let name = name.to_token_stream();
                let message = format!(
                    "`{name}` needs a length here: write `{name} = n`, or `{{{name}}}` if it is a constant; \
                     only leading names keep the source's axis"
                );
                return Err(syn::Error::new(axis.span, message));
            }
            _ => {}
        }
    }
    Ok(inferred)
}

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let axes = axis::parse_all(input)?;
    let (kept, new) =
        axes.split_at(axes.iter().take_while(|axis| matches!(axis.kind, Kind::Type(_))).count());
    let (lengths, probe) = (local("lengths"), local("probe"));
    let blank = check(new)?;
    let beside = blank.map(|blank| {
        let known = (0..new.len()).map(|position| match syn::Index::from(position) {
            _ if position == blank => quote!(#krate::One),
            field => quote!(#lengths.#field),
        });
        quote!(.beside((#(#known,)*)))
    });
    let inferred = match blank {
        Some(position) => quote!(::core::option::Option::Some(#position)),
        None => quote!(::core::option::Option::None),
    };
    let kept = kept.iter().map(|axis| axis.expand(krate));
    let new = new.iter().map(|axis| match axis.kind {
        Kind::Inferred => quote!(#krate::__private::Inferred),
        _ => axis.expand(krate),
    });
    // The lengths are evaluated outside the closure, where `?` and `return` mean what the user expects.
    Ok(quote!({
        let #lengths = (#(#new,)*);
        move |#probe: #krate::__private::ReshapeProbe<_>| {
            use #krate::__private::CountLater as _;
            #probe.keep(::core::marker::PhantomData::<(#(#kept,)*)>).then(#lengths, #inferred)#beside.__compare()
        }
    }))
}
