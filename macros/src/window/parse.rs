//! The settings of `window![..]`, and the mistakes that show without knowing the op.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, ExprUnary, Ident, Lit, Result, Token, UnOp};

use crate::syntax::{refuse_cfg, unwrapped};

pub const MAX_AXES: usize = 3;

#[derive(Clone)]
pub enum Number {
    Literal(u64),
    /// `{N}`
    Constant(Box<Expr>),
    /// The expression at this position of [`Settings::numbers`].
    RunTime(usize),
}

#[derive(Clone)]
pub enum Padding {
    Same,
    Sides(Number, Number),
}

pub enum Flag {
    Literal(bool),
    RunTime(Box<Expr>),
}

/// A value for each axis. After the end of a short list, the last value repeats.
pub type PerAxis<X> = [X; MAX_AXES];

#[derive(Default)]
pub struct Settings {
    /// The names as written, in order.
    pub names: Vec<Ident>,
    /// The length of the lists, if there are any, and the place of the first.
    pub listed: Option<(usize, Span)>,
    pub numbers: Vec<Expr>,
    /// The constants that must not be zero.
    pub positive: Vec<Expr>,
    pub size: Option<PerAxis<Number>>,
    pub stride: Option<PerAxis<Number>>,
    pub dilation: Option<PerAxis<Number>>,
    pub pad: Option<PerAxis<Padding>>,
    pub output_pad: Option<PerAxis<Number>>,
    pub groups: Option<Number>,
    pub ceil: Option<Flag>,
    pub exclude_pad: Option<Flag>,
}

fn unknown(name: &Ident) -> Error {
    let ours = match name.to_string().as_str() {
        "padding" | "pads" => "`pad`",
        "kernel" | "kernel_size" => "`size`",
        "strides" => "`stride`",
        "dilations" => "`dilation`",
        "group" => "`groups`",
        "output_padding" => "`output_pad`",
        "ceil_mode" => "`ceil`",
        "count_include_pad" => "`exclude_pad`, which is its opposite",
        _ => "`size`, `stride`, `dilation`, `pad`, `output_pad`, `groups`, `ceil` or `exclude_pad`",
    };
    Error::new(name.span(), format!("a window has no setting `{name}`; use {ours}"))
}

fn value(name: &Ident, input: ParseStream<'_>) -> Result<Expr> {
    match input.parse::<Option<Token![=]>>()? {
        Some(_) => input.parse(),
        None => Err(Error::new(name.span(), format!("`{name}` needs a value, as in `{name} = 2`"))),
    }
}

fn flag(input: ParseStream<'_>) -> Result<Flag> {
    if input.parse::<Option<Token![=]>>()?.is_none() {
        return Ok(Flag::Literal(true));
    }
    let expr = input.parse()?;
    Ok(match unwrapped(&expr) {
        Expr::Lit(ExprLit { lit: Lit::Bool(flag), .. }) => Flag::Literal(flag.value),
        _ => Flag::RunTime(Box::new(expr)),
    })
}

impl Settings {
    pub fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut settings = Self::default();
        while !input.is_empty() {
            refuse_cfg(input)?;
            let unnamed = |error: Error| Error::new(error.span(), "expected a setting, such as `stride = 2`");
            settings.add(Ident::parse_any(input).map_err(unnamed)?, input)?;
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        let is_same = settings.pad.iter().flatten().any(|pad| matches!(pad, Padding::Same));
        match settings.name("output_pad") {
            Some(name) if is_same => Err(Error::new(
                name.span(),
                "`pad = same` fixes the result's lengths, so it takes no `output_pad`",
            )),
            _ => Ok(settings),
        }
    }

    pub fn name(&self, name: &str) -> Option<&Ident> {
        self.names.iter().find(|written| *written == name)
    }

    fn add(&mut self, name: Ident, input: ParseStream<'_>) -> Result<()> {
        if self.names.contains(&name) {
            return Err(Error::new(name.span(), format!("`{name}` is set twice")));
        }
        match name.to_string().as_str() {
            "size" => self.size = Some(self.per_axis(&name, input, Self::positive)?),
            "stride" => self.stride = Some(self.per_axis(&name, input, Self::positive)?),
            "dilation" => self.dilation = Some(self.per_axis(&name, input, Self::positive)?),
            "pad" => self.pad = Some(self.per_axis(&name, input, Self::padding)?),
            "output_pad" => self.output_pad = Some(self.per_axis(&name, input, Self::number)?),
            "groups" => self.groups = Some(self.positive(&name, &value(&name, input)?)?),
            "ceil" => self.ceil = Some(flag(input)?),
            "exclude_pad" => self.exclude_pad = Some(flag(input)?),
            _ => return Err(unknown(&name)),
        }
        self.names.push(name);
        Ok(())
    }

    fn per_axis<X: Clone>(
        &mut self,
        name: &Ident,
        input: ParseStream<'_>,
        read: fn(&mut Self, &Ident, &Expr) -> Result<X>,
    ) -> Result<PerAxis<X>> {
        let expr = value(name, input)?;
        let values = match unwrapped(&expr) {
            Expr::Array(list) => {
                self.count_list(name, list.elems.len(), list)?;
                list.elems.iter().map(|expr| read(self, name, expr)).collect::<Result<_>>()?
            }
            Expr::Tuple(_) => {
                let message =
                    format!("write one value for each axis in square brackets, as in `{name} = [2, 1]`");
                return Err(Error::new_spanned(expr, message));
            }
            _ => vec![read(self, name, &expr)?],
        };
        Ok(std::array::from_fn(|axis| values[axis.min(values.len() - 1)].clone()))
    }

    fn count_list(&mut self, name: &Ident, len: usize, list: &syn::ExprArray) -> Result<()> {
        let (earlier, _) = *self.listed.get_or_insert((len, list.span()));
        let message = if !(1..=MAX_AXES).contains(&len) {
            format!("a window has 1 to {MAX_AXES} axes, but `{name}` lists {len}")
        } else if len != earlier {
            format!("`{name}` lists {len} axes, but an earlier setting lists {earlier}")
        } else {
            return Ok(());
        };
        Err(Error::new_spanned(list, message))
    }

    fn number(&mut self, name: &Ident, expr: &Expr) -> Result<Number> {
        let refuse =
            || Error::new_spanned(expr, format!("`{name}` takes a whole number that is not negative"));
        match unwrapped(expr) {
            Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => {
                int.base10_parse().map(Number::Literal).map_err(|_| refuse())
            }
            Expr::Lit(_) | Expr::Array(_) | Expr::Tuple(_) => Err(refuse()),
            Expr::Unary(ExprUnary { op: UnOp::Neg(_), .. }) => Err(refuse()),
            block @ Expr::Block(_) => Ok(Number::Constant(Box::new(block.clone()))),
            _ => {
                self.numbers.push(expr.clone());
                Ok(Number::RunTime(self.numbers.len() - 1))
            }
        }
    }

    fn positive(&mut self, name: &Ident, expr: &Expr) -> Result<Number> {
        let number = self.number(name, expr)?;
        match &number {
            Number::Literal(0) => return Err(Error::new_spanned(expr, format!("`{name}` cannot be 0"))),
            Number::Constant(block) => self.positive.push(Expr::clone(block)),
            _ => {}
        }
        Ok(number)
    }

    fn padding(&mut self, name: &Ident, expr: &Expr) -> Result<Padding> {
        match unwrapped(expr) {
            Expr::Path(word) if word.path.is_ident("same") => Ok(Padding::Same),
            Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => {
                Err(Error::new_spanned(expr, "`pad` takes a number, or `same` without quotes"))
            }
            Expr::Tuple(pair) if pair.elems.len() == 2 => {
                Ok(Padding::Sides(self.number(name, &pair.elems[0])?, self.number(name, &pair.elems[1])?))
            }
            _ => self.number(name, expr).map(|both| Padding::Sides(both.clone(), both)),
        }
    }
}
