//! Reads a struct and its `#[tensors(..)]` attributes.

use std::collections::HashSet;

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, Generics, Ident, LitStr, Member, Path, Result, Type,
    parse_quote,
};

use crate::syntax::any_token;

pub struct Container {
    pub krate: Path,
    pub name: Ident,
    pub generics: Generics,
    /// The standard traits that were asked for.
    pub derives: Vec<Standard>,
    /// Every field, in the order written.
    pub fields: Fields,
    pub listed: Vec<Field>,
    pub skipped: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    Clone,
    Debug,
}

pub struct Field {
    pub member: Member,
    pub ty: Type,
    /// The field's part of a path.
    pub segment: String,
}

impl Container {
    pub fn new(DeriveInput { attrs, ident: name, generics, data, .. }: DeriveInput) -> Result<Self> {
        let Data::Struct(data) = data else {
            let message = "`Tensors` can be derived only for a struct; hold each alternative in an `Option`";
            return Err(Error::new(name.span(), message));
        };
        let ((krate, derives), fields) = (struct_options(&attrs)?, data.fields.clone());
        let mut container = Self { krate, name, generics, derives, fields, listed: vec![], skipped: vec![] };
        let mut segments = HashSet::new();
        for (member, field) in data.fields.members().zip(&data.fields) {
            container.add(member, field, &mut segments)?;
        }
        Ok(container)
    }

    fn add(&mut self, member: Member, field: &syn::Field, segments: &mut HashSet<String>) -> Result<()> {
        let (mut skip, mut rename) = (false, None::<LitStr>);
        each_option(&field.attrs, |option| {
            if skip || rename.is_some() {
                return Err(option.error("a field takes one of `skip` and `rename`, once"));
            } else if option.path.is_ident("skip") {
                skip = true;
            } else if option.path.is_ident("rename") {
                rename = Some(option.value()?.parse()?);
            } else {
                return Err(option.error("expected `skip` or `rename = \"..\"`"));
            }
            Ok(())
        })?;
        let (segment, span) = match (&rename, &member) {
            (Some(text), _) => (text.value(), text.span()),
            (None, Member::Named(name)) => (name.unraw().to_string(), name.span()),
            (None, Member::Unnamed(position)) => (position.index.to_string(), position.span),
        };
        if segment.is_empty() {
            return Err(Error::new(span, "a field's name in a path cannot be empty"));
        }
        if !skip && !segments.insert(segment.clone()) {
            return Err(Error::new(span, format!("two fields have the path `{segment}`")));
        }
        let fields = if skip { &mut self.skipped } else { &mut self.listed };
        fields.push(Field { member, ty: field.ty.clone(), segment });
        Ok(())
    }

    /// Whether a listed field has a lifetime in its type, and so may hold tensors that are not the struct's.
    pub fn borrows(&self) -> bool {
        let is_tick = |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        self.listed.iter().any(|field| any_token(&field.ty, &is_tick))
    }
}

fn each_option(attrs: &[Attribute], mut read: impl FnMut(ParseNestedMeta<'_>) -> Result<()>) -> Result<()> {
    let mut ours = attrs.iter().filter(|attribute| attribute.path().is_ident("tensors"));
    ours.try_for_each(|attribute| attribute.parse_nested_meta(&mut read))
}

/// The crate's path, and the standard traits to derive. A derive is not given `$crate`, so a user who has renamed the
/// crate must say so.
fn struct_options(attrs: &[Attribute]) -> Result<(Path, Vec<Standard>)> {
    let (mut path, mut derives) = (parse_quote!(::tenshape), Vec::new());
    each_option(attrs, |option| {
        if option.path.is_ident("derive") {
            return option.parse_nested_meta(|name| add_derive(&name, &mut derives));
        }
        if !option.path.is_ident("crate") {
            return Err(
                option.error("expected `derive(..)` or `crate = ..`; `skip` and `rename` go on a field")
            );
        }
        let value = option.value()?;
        path = if value.peek(LitStr) { value.parse::<LitStr>()?.parse()? } else { value.parse()? };
        Ok(())
    })?;
    Ok((path, derives))
}

fn add_derive(name: &ParseNestedMeta<'_>, derives: &mut Vec<Standard>) -> Result<()> {
    let standard = match name.path.get_ident() {
        Some(ident) if ident == "Clone" => Standard::Clone,
        Some(ident) if ident == "Debug" => Standard::Debug,
        _ => return Err(name.error("expected `Clone` or `Debug`; implement any other trait by hand")),
    };
    if derives.contains(&standard) {
        return Err(name.error("this trait is listed twice"));
    }
    derives.push(standard);
    Ok(())
}
