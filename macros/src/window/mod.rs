//! `window![..]`: the settings as values, and a closure that checks the operands and works out the result's shape type.

mod parse;

use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Ident, Index};

use self::parse::{Flag, MAX_AXES, Number, Padding, PerAxis, Settings};
use crate::syntax::{argument, local, static_axis, unlinted};

/// The settings that only some ops take. The probe has a method of each name.
const RESTRICTED: [&str; 5] = ["size", "output_pad", "groups", "ceil", "exclude_pad"];

/// The settings of one axis, with their defaults.
struct Axis {
    size: Option<Number>,
    stride: Number,
    dilation: Number,
    pad: Padding,
    output_pad: Number,
}

impl Axis {
    fn of(settings: &Settings, axis: usize) -> Self {
        let given = |values: &Option<PerAxis<Number>>| values.as_ref().map(|values| values[axis].clone());
        let unpadded = Padding::Sides(Number::Literal(0), Number::Literal(0));
        Self {
            size: given(&settings.size),
            stride: given(&settings.stride).or(given(&settings.size)).unwrap_or(Number::Literal(1)),
            dilation: given(&settings.dilation).unwrap_or(Number::Literal(1)),
            pad: settings.pad.as_ref().map_or(unpadded, |pad| pad[axis].clone()),
            output_pad: given(&settings.output_pad).unwrap_or(Number::Literal(0)),
        }
    }

    fn value(&self, private: &TokenStream) -> TokenStream {
        let size = self.size.as_ref().map_or(quote!(1), value);
        let [stride, dilation, output_pad] = [&self.stride, &self.dilation, &self.output_pad].map(value);
        let pad = match &self.pad {
            Padding::Same => quote!(Same),
            Padding::Sides(before, after) => {
                let [before, after] = [before, after].map(value);
                quote!(Sides(#before, #after))
            }
        };
        quote!(#private::AxisSettings {
            size: #size, stride: #stride, dilation: #dilation, pad: #private::Padding::#pad, output_pad: #output_pad
        })
    }
}

fn variable(position: usize) -> Ident {
    local(&format!("number{position}"))
}

fn value(number: &Number) -> TokenStream {
    match number {
        Number::Literal(literal) => argument(&Literal::u64_unsuffixed(*literal)),
        Number::Constant(block) => argument(block),
        Number::RunTime(position) => argument(&variable(*position)),
    }
}

/// The statements of the closure. Each check passes the probe on, so that none follows one that has failed.
struct Checks<'a> {
    krate: &'a TokenTree,
    settings: &'a Settings,
    statements: TokenStream,
}

impl Checks<'_> {
    /// Calls a method of the probe. If its bound fails, the error points at `place`.
    fn check(&mut self, method: &str, place: Span, arguments: TokenStream) {
        let (probe, method) = (local("probe"), Ident::new(method, unlinted(place)));
        self.statements.extend(quote!(let #probe = #probe.#method #arguments;));
    }

    /// The axis that stands for a number, as a value.
    fn dim(&self, number: &Number) -> TokenStream {
        let krate = self.krate;
        match number {
            Number::Literal(literal) => static_axis(krate, u128::from(*literal)),
            Number::Constant(block) => {
                let block = argument(block);
                quote!(#krate::Len::<#block>)
            }
            Number::RunTime(_) => quote!(#krate::Dyn),
        }
    }

    fn settings_apply(&mut self, axes: &[Axis]) {
        let (settings, probe) = (self.settings, local("probe"));
        for name in RESTRICTED.iter().filter_map(|name| settings.name(name)) {
            self.check(&name.to_string(), name.span(), quote!(()));
        }
        if settings.size.is_none() {
            self.check("no_size", Span::call_site(), quote!(()));
        }
        if let Some((len, place)) = settings.listed {
            self.check("listed", place, quote!(::<#len, _>()));
        }
        for block in &settings.positive {
            let dim = self.dim(&Number::Constant(Box::new(block.clone())));
            self.check("positive", block.span(), quote!(((&#probe).number(#dim).__evaluate())));
        }
        for axis in axes {
            if let [Number::Literal(pad), Number::Literal(stride), Number::Literal(dilation)] =
                [&axis.output_pad, &axis.stride, &axis.dilation]
                && let Some(name) = settings.name("output_pad").filter(|_| pad >= stride.max(dilation))
            {
                self.check("excess_output_pad", name.span(), quote!(::<#pad, #stride, _>()));
            }
        }
    }

    /// Gives the expression of the result's channels.
    fn channels(&mut self) -> TokenStream {
        let (probe, here) = (local("probe"), Span::call_site());
        let groups = match &self.settings.groups {
            None | Some(Number::Literal(1)) => {
                self.check("same_channels", here, quote!(()));
                return quote!((&#probe).channels());
            }
            Some(groups) => self.dim(groups),
        };
        self.check("same_grouped_channels", here, quote!(()));
        for channels in [quote!(input_channels), quote!(weight_channels)] {
            let operands = quote!((&#probe).#channels(), #groups);
            self.check("divides", here, quote!((#operands, (&#probe).remainder(#operands).__evaluate())));
        }
        self.check("fills_groups", here, quote!((#groups, (&#probe).surplus(#groups).__evaluate())));
        let all_groups = quote!((&#probe).all_groups(#groups).__evaluate());
        quote!((&#probe).grouped_channels(#all_groups.or_kept((&#probe).group_channels(), #groups).__choose()))
    }

    /// Gives the expression of the result's axis.
    fn length(&mut self, position: usize, axis: &Axis) -> TokenStream {
        let (probe, result, index) =
            (local("probe"), local(&format!("axis{position}")), Index::from(position));
        let input = quote!((&#probe).lengths().#index);
        let size = axis.size.as_ref().map_or(quote!((&#probe).sizes().#index), |size| self.dim(size));
        let [stride, dilation, extra] = [&axis.stride, &axis.dilation, &axis.output_pad].map(|n| self.dim(n));
        let Padding::Sides(before, after) = &axis.pad else {
            return quote!((&#probe).same(#input, #stride).__evaluate().or_kept(#input, #stride).__choose());
        };
        let [before, after] = [before, after].map(|side| self.dim(side));
        let operands = quote!(#input, #size, #stride, #dilation, (#before, #after));
        let formula = match self.settings.ceil {
            None | Some(Flag::Literal(false)) => quote!(slide(#operands, #extra)),
            Some(Flag::Literal(true)) => quote!(slide_ceil(#operands)),
            Some(Flag::RunTime(_)) => return self.dim(&Number::RunTime(0)),
        };
        self.statements.extend(quote!(let #result = (&#probe).#formula.__evaluate();));
        self.check("fits", Span::call_site(), quote!((#input, #size, #result)));
        quote!(#result.axis())
    }
}

pub fn expand(krate: &TokenTree, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let settings = Settings::parse(input)?;
    let axes: PerAxis<Axis> = std::array::from_fn(|axis| Axis::of(&settings, axis));
    let (private, probe) = (quote!(#krate::__private::sliding), local("probe"));

    let mut checks = Checks { krate, settings: &settings, statements: TokenStream::new() };
    checks.settings_apply(&axes);
    checks.check("input", Span::call_site(), quote!(()));
    checks.check("weight", Span::call_site(), quote!(()));
    let channels = checks.channels();
    let lengths: [_; MAX_AXES] = std::array::from_fn(|axis| checks.length(axis, &axes[axis]));
    let statements = checks.statements;

    // Expressions are evaluated outside the closure, where `?` and `return` mean what the user expects.
    let mut values = TokenStream::new();
    for (position, expr) in settings.numbers.iter().enumerate() {
        let (name, expr) = (variable(position), argument(expr));
        values.extend(quote!(let #name: ::core::primitive::usize = #expr;));
    }
    let [ceil, exclude_pad] =
        [("ceil", &settings.ceil), ("exclude_pad", &settings.exclude_pad)].map(|(name, flag)| match flag {
            None => quote!(false),
            Some(Flag::Literal(flag)) => quote!(#flag),
            Some(Flag::RunTime(expr)) => {
                let (name, expr) = (local(name), argument(expr));
                values.extend(quote!(let #name: ::core::primitive::bool = #expr;));
                quote!(#name)
            }
        });
    let groups = settings.groups.as_ref().map_or(quote!(1), value);
    let axes = axes.iter().map(|axis| axis.value(&private));
    Ok(quote!({
        #values
        move |#probe: #private::Probe<_, _, _, _>| {
            use #private::{EvaluateLater as _, TakeComputed as _};
            #statements
            #probe.finish(
                #channels,
                (#(#lengths),*),
                #private::Settings { axes: [#(#axes),*], groups: #groups, ceil: #ceil, exclude_pad: #exclude_pad },
            )
        }
    }))
}
