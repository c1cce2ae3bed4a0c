//! How derived code reaches a field, so that one which is no container gives a single error.
//!
//! Every derived method starts on a field with the same call to [`field`], and rustc prints equal errors
//! once. That call's result has a type only if the field is a container, so nothing after it is checked
//! otherwise.

use std::convert::Infallible;
use std::marker::PhantomData;

use super::{Path, Rebuild, Tensors, Visit, Visitor, Walk};
use crate::error::Result;

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor or a container of tensors",
    label = "mark this field `#[tensors(skip)]`, or derive `Tensors` for its type"
)]
pub trait Field<Access> {}

#[diagnostic::do_not_recommend]
impl<P: Tensors> Field<Container> for P {}

/// Nothing implements this. With one impl of [`Field`] alone, rustc would infer `Access` before testing it.
pub trait Nothing {}

#[diagnostic::do_not_recommend]
impl<P: Nothing> Field<PhantomData<Infallible>> for P {}

/// Gives the means to walk a field of type `P`.
pub fn field<P: Field<Access>, Access: Default>() -> Access {
    Access::default()
}

#[derive(Default)]
pub struct Container;

impl Container {
    pub fn visit<'a>(self, field: &'a impl Tensors, path: &Path<'_>, visit: Visit<'a, '_>) {
        field.visit_tensors(path, visit);
    }

    pub fn rebuild<P, Q: Rebuild<P>>(
        self,
        field: &P,
        path: &Path<'_>,
        walk: &mut Walk<impl Visitor>,
    ) -> Result<Q> {
        Q::rebuild_from(field, path, walk)
    }
}
