//! Finds the dtype of a literal, and checks that each constant suits it.

use syn::{Error, Result, Type};

use super::constant::Constant;
use super::dtype::{DType, Kind};
use super::parse::Element;

pub enum Typing<'a> {
    /// Rust's rules give the elements one type: there is an expression among them, and no prefix.
    Inferred,
    /// The dtype is known, and holds every constant.
    Known { dtype: DType, prefix: Option<&'a Type> },
    /// The prefix is an alias, a path or a parameter, so the compiler must finish the check.
    Opaque {
        prefix: &'a Type,
        /// The dtype of any suffix, and the element that first has it.
        suffix: Option<(DType, &'a Element)>,
        /// For each dtype that holds the constants' kind but not their range, the first that is too large.
        misfits: Vec<(DType, &'a Element)>,
    },
}

pub fn constants<'a>(elements: &[&'a Element]) -> impl Iterator<Item = (&'a Element, &'a Constant)> {
    elements.iter().filter_map(|&element| Some((element, element.constant.as_ref()?)))
}

/// `default_float` is the dtype of floats, and of complex numbers' parts, that have no prefix or suffix.
pub fn infer<'a>(
    prefix: Option<&'a Type>,
    elements: &[&'a Element],
    default_float: DType,
) -> Result<Typing<'a>> {
    let named = prefix.map(dtype_of).transpose()?.flatten();
    if let Some(dtype) = named {
        check_all(dtype, elements, "")?;
        common_suffix(named, elements)?;
        return Ok(Typing::Known { dtype, prefix });
    }
    let kind = common_kind(elements)?;
    let suffix = common_suffix(None, elements)?;
    if let Some(prefix) = prefix {
        let misfits = (DType::NUMBERS.into_iter().filter(|dtype| dtype.kind().holds(kind)))
            .filter_map(|dtype| Some((dtype, constants(elements).find(|(_, x)| !dtype.fits(&x.value))?.0)))
            .collect();
        return Ok(Typing::Opaque { prefix, suffix, misfits });
    }
    // Rust has no literals of half precision, so such a suffix has to act as a prefix does.
    let has_expression = elements.iter().any(|element| element.constant.is_none());
    if has_expression && suffix.is_none_or(|(dtype, _)| dtype.is_primitive()) {
        check_all_fit(DType::C128, elements, "")?;
        return Ok(Typing::Inferred);
    }
    let (dtype, advice) = match (suffix, kind) {
        (Some((DType::F32, _)), Kind::Complex) => (DType::C64, ""),
        (Some((DType::F64, _)), Kind::Complex) => (DType::C128, ""),
        (Some((dtype, _)), _) => (dtype, ""),
        (None, Kind::Integer) => (DType::I32, "; a prefix picks another dtype, as in `tensor![i64: ..]`"),
        (None, Kind::Float) if default_float == DType::F64 => (DType::F64, ""),
        (None, Kind::Float) => (DType::F32, "; a prefix picks another dtype, as in `tensor![f64: ..]`"),
        (None, Kind::Complex) if default_float == DType::F64 => (DType::C128, ""),
        (None, Kind::Complex) => (DType::C64, ""),
        (None, Kind::Bool) => (DType::Bool, ""),
        (None, Kind::String) => (DType::String, ""),
    };
    check_all(dtype, elements, advice)?;
    Ok(Typing::Known { dtype, prefix: None })
}

/// The dtype of a prefix that is a dtype's own name.
fn dtype_of(prefix: &Type) -> Result<Option<DType>> {
    let name = match prefix {
        Type::Group(group) => return dtype_of(&group.elem),
        Type::Infer(_) => {
            return Err(Error::new_spanned(prefix, "the prefix must name a dtype, as `f64` does"));
        }
        Type::Path(path) if path.qself.is_none() => path.path.get_ident().map(ToString::to_string),
        _ => None,
    };
    match name.as_deref() {
        Some(name @ ("usize" | "isize" | "u128" | "i128")) => {
            Err(Error::new_spanned(prefix, format!("a tensor cannot hold `{name}`; use `i64` or `u64`")))
        }
        Some(name @ ("char" | "str")) => {
            Err(Error::new_spanned(prefix, format!("a tensor cannot hold `{name}`; use `String`")))
        }
        name => Ok(name.and_then(DType::named)),
    }
}

/// The kind that holds all the constants. With none, it is that of the default dtype.
fn common_kind(elements: &[&Element]) -> Result<Kind> {
    let Some((first, constant)) = constants(elements).next() else { return Ok(Kind::Float) };
    let first_kind = constant.value.kind();
    constants(elements).try_fold(first_kind, |common, (element, constant)| match constant.value.kind() {
        kind if common.holds(kind) => Ok(common),
        kind if kind.holds(common) => Ok(kind),
        kind => Err(element.error(format!(
            "`{}` is {}, but `{}` is {}; a tensor has one dtype",
            element.text(),
            kind.noun(),
            first.text(),
            first_kind.noun()
        ))),
    })
}

fn common_suffix<'a>(
    prefix: Option<DType>,
    elements: &[&'a Element],
) -> Result<Option<(DType, &'a Element)>> {
    let mut suffixed = constants(elements).filter_map(|(element, x)| Some((x.suffix?, element))).peekable();
    let Some(&(dtype, first)) = suffixed.peek() else { return Ok(None) };
    let wanted = prefix.unwrap_or(dtype);
    let Some((found, element)) = suffixed.find(|&(found, _)| found != wanted) else {
        return Ok(Some((dtype, first)));
    };
    let source = if prefix.is_some() { "the prefix".to_owned() } else { format!("`{}`", first.text()) };
    Err(element.error(format!("`{}` is `{found}`, but {source} is `{wanted}`", element.text())))
}

fn check_all(dtype: DType, elements: &[&Element], advice: &str) -> Result<()> {
    let kind = dtype.kind();
    if let Some((element, constant)) = constants(elements).find(|(_, x)| !kind.holds(x.value.kind())) {
        let noun = constant.value.kind().noun();
        return Err(element.error(format!("`{}` is {noun}, but the dtype is `{dtype}`", element.text())));
    }
    if let Some((element, _)) = constants(elements).find(|(_, x)| x.truncated && kind != Kind::Integer) {
        let text = element.text();
        return Err(element
            .error(format!("`{text}` divides integers, but the dtype is `{dtype}`; write them as floats")));
    }
    check_all_fit(dtype, elements, advice)
}

fn check_all_fit(dtype: DType, elements: &[&Element], advice: &str) -> Result<()> {
    match constants(elements).find(|(_, constant)| !dtype.fits(&constant.value)) {
        Some((element, _)) => Err(element.error(misfit(dtype, element) + advice)),
        None => Ok(()),
    }
}

pub fn misfit(dtype: DType, element: &Element) -> String {
    let range = dtype.range().map(|(least, greatest)| format!(", which holds {least} to {greatest}"));
    format!("`{}` does not fit in `{}`{}", element.text(), dtype.part(), range.unwrap_or_default())
}
