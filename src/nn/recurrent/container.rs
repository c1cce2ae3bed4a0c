//! The recurrent layers as containers. The derive cannot write these impls, because PyTorch numbers the layers within the names
//! of their tensors.

use std::collections::BTreeMap;

use super::layers::{Gru, Lstm};
use super::sizes::RecurrentSizes;
use super::stack::{KINDS, Plan, name};
use crate::backend::Backend;
use crate::data::{FromTensors, MapTensors, Path, Rebuild, Source, Tensors, Visit, Visitor, Walk};
use crate::dtype::Float;
use crate::error::Result;
use crate::shape::DynShape;
use crate::tensor::Tensor;

/// Loads all but the first direction of the first layer.
fn load_others<T: Float, S: RecurrentSizes>(
    path: &Path<'_>,
    source: &mut Source,
) -> Option<BTreeMap<String, Tensor<T, DynShape>>> {
    let plan = Plan::of::<S>(|name| source.has(&path.child(&name)));
    let plan = source.accept(&path.child(&name(KINDS[0], 0, 0)), plan)?;
    let kinds = if source.has(&path.child(&name(KINDS[2], 0, 0))) { &KINDS[..] } else { &KINDS[..2] };
    let names = plan
        .cells()
        .skip(1)
        .flat_map(|(layer, direction)| kinds.iter().map(move |kind| name(kind, layer, direction)));
    // All are tried, so that the error lists every fault.
    let loaded: Vec<_> = names
        .map(|name| Tensor::from_source(&path.child(&name), source).map(|tensor| (name, tensor)))
        .collect();
    loaded.into_iter().collect()
}

macro_rules! containers {
    ($($Layer:ident)+) => {$(containers!($Layer: weight_ih_l0 weight_hh_l0 bias_ih_l0 bias_hh_l0);)+};
    ($Layer:ident: $($field:ident)+) => {
        #[diagnostic::do_not_recommend]
        impl<T: Float, S: RecurrentSizes, B: Backend> Tensors for $Layer<T, S, B> {
            fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
                $(self.$field.visit_tensors(&path.child(&stringify!($field)), visit);)+
                self.others.visit_tensors(path, visit);
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Float, S: RecurrentSizes, B: Backend> MapTensors for $Layer<T, S, B> {
            type Backend = B;
            type On<B2: Backend> = $Layer<T, S, B2>;
        }

        #[diagnostic::do_not_recommend]
        impl<T: Float, S: RecurrentSizes, From: Backend, To: Backend> Rebuild<$Layer<T, S, From>> for $Layer<T, S, To> {
            fn rebuild_from<V: Visitor>(source: &$Layer<T, S, From>, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
                Ok(Self {
                    $($field: Rebuild::rebuild_from(&source.$field, &path.child(&stringify!($field)), walk)?,)+
                    others: Rebuild::rebuild_from(&source.others, path, walk)?,
                })
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Float, S: RecurrentSizes> FromTensors for $Layer<T, S> {
            fn claims_name(rest: Option<&str>) -> bool {
                rest.is_some_and(|rest| !rest.contains('.') && KINDS.iter().any(|kind| rest.starts_with(kind)))
            }

            fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
                $(let $field = FromTensors::from_source(&path.child(&stringify!($field)), source);)+
                let others = load_others::<T, S>(path, source)?;
                Some(Self { $($field: $field?,)+ others })
            }
        }
    };
}

containers!(Lstm Gru);
