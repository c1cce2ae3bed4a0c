//! The one way to build a container from another: mapping, zipping, moving, loading and gradients share it.

use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;
use std::sync::Arc;

use super::path::named;
use super::{AnyTensor, Erased, Path};
use crate::backend::{Array, Backend, Packed};
use crate::dtype::Element;
use crate::error::{Result, ensure, error};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// A container that can be built from `Source`, which differs from it in its backends at most.
#[diagnostic::on_unimplemented(
    message = "`{Source}` can be listed, but not rebuilt",
    note = "mark it `#[tensors(skip)]`, or let it own its tensors"
)]
pub trait Rebuild<Source>: Sized {
    /// Visits the tensors in the order that `tensors()` lists them.
    #[doc(hidden)]
    fn rebuild_from<V: Visitor>(source: &Source, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self>;
}

/// Gives each tensor's replacement. It sees arrays, so it is compiled once for a backend, not for each shape.
pub trait Visitor {
    /// Returns an array of the same dtype and lengths on `To`, the backend of this place in the new
    /// container. That is `From` again where a field's type fixes its backend: see `Leaf::keep`.
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>>;

    /// Returns the replacement of a quantised weight, with the same lengths.
    fn visit_packed(&mut self, _: &Path<'_>, weight: &Packed) -> Packed {
        weight.clone()
    }

    /// Whether the new container stands for the old one, so that a value set in one of its buffers reaches the old one.
    fn links_buffers(&self) -> bool {
        false
    }
}

impl<V: Visitor> Visitor for &mut V {
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>> {
        V::visit(self, leaf)
    }

    fn visit_packed(&mut self, path: &Path<'_>, weight: &Packed) -> Packed {
        V::visit_packed(self, path, weight)
    }

    fn links_buffers(&self) -> bool {
        V::links_buffers(self)
    }
}

/// A tensor of the source.
pub struct Leaf<'a, B: Backend> {
    pub(crate) path: &'a Path<'a>,
    /// The same as in a listing of the source.
    pub(crate) address: usize,
    pub(crate) is_parameter: bool,
    pub(crate) array: Array<B>,
}

impl<B: Backend> Leaf<'_, B> {
    /// Leaves the tensor as it is.
    pub(crate) fn keep<To: Backend>(self) -> Result<Array<To>> {
        same_backend(self.array, self.path)
    }
}

/// Shows the compiler that two backends are one, or blames the tensor at `path`.
pub(crate) fn same_backend<From: Backend, To: Backend>(
    array: Array<From>,
    path: &Path<'_>,
) -> Result<Array<To>> {
    array.downcast().ok_or_else(|| {
        let (name, from, to) = (named(path), backend_name::<From>(), backend_name::<To>());
        error!(
            Value,
            "{name} is on {from}, not on {to}; give it the container's backend parameter, or skip it"
        )
    })
}

/// A backend's type without its modules.
fn backend_name<B>() -> String {
    type_name::<B>().split_inclusive('<').filter_map(|part| part.rsplit("::").next()).collect()
}

/// A rebuild in progress.
pub struct Walk<V> {
    pub(super) visitor: V,
    /// What each `Arc` met so far has become.
    shared: HashMap<(usize, TypeId), Box<dyn Any>>,
}

/// Builds a container like `source`, of the tensors that `visitor` gives.
pub(crate) fn rebuild<P, Q: Rebuild<P>>(source: &P, visitor: &mut impl Visitor) -> Result<Q> {
    Q::rebuild_from(source, &Path::ROOT, &mut Walk { visitor, shared: HashMap::new() })
}

impl<V: Visitor> Walk<V> {
    pub(super) fn replace<From: Backend, To: Backend>(
        &mut self,
        tensor: &dyn Erased,
        array: Array<From>,
        path: &Path<'_>,
    ) -> Result<Array<To>> {
        let (dtype, dims) = tensor.describe();
        let leaf = Leaf { path, address: tensor.address(), is_parameter: tensor.is_parameter(), array };
        let new: Array<To> = self.visitor.visit(leaf)?;
        assert!(new.dtype == dtype, "a visitor changed a dtype");
        ensure!(new.dims() == dims, Shape, "{} has shape {dims:?}, but became {:?}", named(path), new.dims());
        Ok(new)
    }
}

impl<T: Element, S: Shape, From: Backend, To: Backend> Rebuild<Tensor<T, S, From>> for Tensor<T, S, To> {
    fn rebuild_from<V: Visitor>(
        source: &Tensor<T, S, From>,
        path: &Path<'_>,
        walk: &mut Walk<V>,
    ) -> Result<Self> {
        walk.replace(source, source.array(), path).map(Self::from_array)
    }
}

impl Rebuild<Self> for AnyTensor {
    fn rebuild_from<V: Visitor>(source: &Self, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
        walk.replace(source, source.0.clone(), path).map(Self)
    }
}

/// What was shared is rebuilt once and stays shared, so tied weights stay tied.
impl<P, Q: Rebuild<P> + 'static> Rebuild<Arc<P>> for Arc<Q> {
    fn rebuild_from<V: Visitor>(source: &Arc<P>, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
        let key = (Arc::as_ptr(source).addr(), TypeId::of::<Q>());
        if let Some(done) = walk.shared.get(&key).and_then(|done| done.downcast_ref::<Self>()) {
            return Ok(Self::clone(done));
        }
        let new = Self::new(Q::rebuild_from(source, path, walk)?);
        walk.shared.insert(key, Box::new(Self::clone(&new)));
        Ok(new)
    }
}
