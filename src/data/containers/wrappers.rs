//! Pointers and `Option`, which add nothing to a path.

use std::sync::Arc;

use crate::backend::Backend;
use crate::data::{FromTensors, MapTensors, Path, Rebuild, Source, Tensors, Visit, Visitor, Walk};
use crate::error::Result;

macro_rules! pointers {
    ($($pointer:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<P: Tensors + ?Sized> Tensors for $pointer {
            fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
                P::visit_tensors(self, path, visit);
            }
        }
    )+};
}

pointers!(&P, &mut P, Box<P>, Arc<P>);

#[diagnostic::do_not_recommend]
impl<P: Tensors> Tensors for Option<P> {
    fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
        if let Some(inner) = self {
            inner.visit_tensors(path, visit);
        }
    }
}

impl<P, Q: Rebuild<P>> Rebuild<Box<P>> for Box<Q> {
    fn rebuild_from<V: Visitor>(source: &Box<P>, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
        Q::rebuild_from(source, path, walk).map(Self::new)
    }
}

impl<P, Q: Rebuild<P>> Rebuild<Option<P>> for Option<Q> {
    fn rebuild_from<V: Visitor>(source: &Option<P>, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
        source.as_ref().map(|inner| Q::rebuild_from(inner, path, walk)).transpose()
    }
}

macro_rules! owners {
    ($($owner:ident $(+ $outlives:lifetime)?, |$path:ident, $source:ident| $load:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<P: MapTensors $(+ $outlives)?> MapTensors for $owner<P> {
            type Backend = P::Backend;
            type On<B2: Backend> = $owner<P::On<B2>>;
        }

        impl<P: FromTensors> FromTensors for $owner<P> {
            fn claims_name(rest: Option<&str>) -> bool {
                P::claims_name(rest)
            }

            fn from_source($path: &Path<'_>, $source: &mut Source) -> Option<Self> {
                $load
            }
        }
    )+};
}

owners! {
    Box, |path, source| P::from_source(path, source).map(Self::new);
    Arc + 'static, |path, source| P::from_source(path, source).map(Self::new);
    Option, |path, source| if source.has(path) { P::from_source(path, source).map(Some) } else { Some(None) };
}
