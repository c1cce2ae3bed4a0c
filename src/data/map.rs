//! Mapping, zipping and moving whole containers.

use std::any::Any;
use std::collections::HashMap;

use super::path::named;
use super::tensors::every_path;
use super::{AnyTensor, Leaf, Path, Rebuild, TensorRef, Tensors, Visitor, read_all, rebuild, same_backend};
use crate::backend::{Array, Backend, Cpu, Packed};
use crate::dtype::{DType, Element};
use crate::error::{Report, Result, attempt, ensure, error};
use crate::shape::{DynShape, Shape};
use crate::tensor::Tensor;

/// A container that owns its tensors, and so can be built again from new ones.
///
/// Everything that implements [`Tensors`] implements this too, but for references and slices, and the
/// [derive](macro@crate::Tensors) implements both. Tensors that share an `Arc` are rebuilt once and still
/// share one.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn descend<P: MapTensors>(params: &P, grads: &P) -> P {
///     params.zip_tensors::<f32>(grads, |p, g| p - g * 0.5)
/// }
/// let params = (tensor![1.0, 2.0], tensor![[3.0]]);
/// assert_eq!(descend(&params, &params), (tensor![0.5, 1.0], tensor![[1.5]]));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor or a container that owns its tensors",
    note = "a struct becomes one with `#[derive(Tensors)]`, unless it lists a borrowed field"
)]
pub trait MapTensors: Tensors + Rebuild<Self> {
    /// The backend of the tensors: a struct's backend parameter, or that of a tuple's first member.
    type Backend: Backend;

    /// The same container with its tensors on `B2`. A field whose type fixes its backend stays there.
    type On<B2: Backend>: MapTensors + Rebuild<Self>;

    /// Returns a copy in which each tensor of dtype `T` has passed through `f`. Those of other dtypes stay,
    /// as do [`Quantized`](crate::Quantized) weights, and skipped fields are cloned.
    ///
    /// # Panics
    ///
    /// If `f` changes a shape; if there are tensors but none of dtype `T`; or if one of that dtype is not on
    /// [`Self::Backend`]. [`Self::try_map_tensors`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let state = (tensor![1.0, -2.0], tensor![7]);
    /// assert_eq!(state.map_tensors::<f32>(|t| t.abs()), (tensor![1.0, 2.0], tensor![7]));
    /// ```
    #[must_use]
    #[track_caller]
    fn map_tensors<T: Element>(
        &self,
        f: impl FnMut(&Tensor<T, DynShape, Self::Backend>) -> Tensor<T, DynShape, Self::Backend>,
    ) -> Self {
        self.try_map_tensors(f).or_panic()
    }

    /// As [`Self::map_tensors`], but returns an error where that panics.
    fn try_map_tensors<T: Element>(
        &self,
        mut f: impl FnMut(&Tensor<T, DynShape, Self::Backend>) -> Tensor<T, DynShape, Self::Backend>,
    ) -> Result<Self> {
        replace_each(self, T::DTYPE, &mut |leaf| Ok(f(&Tensor::from_array(leaf.array)).into_array()))
            .in_op("map_tensors")
    }

    /// As [`Self::map_tensors`], but `f` also takes the tensor at the same path in `other`.
    ///
    /// # Panics
    ///
    /// As that does, and if a path is in one container only, or has another shape in each.
    /// [`Self::try_zip_tensors`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (a, b) = (vec![tensor![1, 2]], vec![tensor![10, 20]]);
    /// assert_eq!(a.zip_tensors::<i32>(&b, |a, b| a + b), [tensor![11, 22]]);
    ///
    /// let error = a.try_zip_tensors::<i32>(&vec![], |a, b| a + b).unwrap_err();
    /// assert_eq!(error.to_string(), "zip_tensors: `0` is only in the first container");
    /// ```
    #[must_use]
    #[track_caller]
    fn zip_tensors<T: Element>(
        &self,
        other: &Self,
        f: impl FnMut(
            &Tensor<T, DynShape, Self::Backend>,
            &Tensor<T, DynShape, Self::Backend>,
        ) -> Tensor<T, DynShape, Self::Backend>,
    ) -> Self {
        self.try_zip_tensors(other, f).or_panic()
    }

    /// As [`Self::zip_tensors`], but returns an error where that panics.
    fn try_zip_tensors<T: Element>(
        &self,
        other: &Self,
        mut f: impl FnMut(
            &Tensor<T, DynShape, Self::Backend>,
            &Tensor<T, DynShape, Self::Backend>,
        ) -> Tensor<T, DynShape, Self::Backend>,
    ) -> Result<Self> {
        attempt("zip_tensors", || {
            let partners = pair(&every_path(self), every_path(other))?;
            replace_each(self, T::DTYPE, &mut |leaf| {
                let partner = partners[&leaf.address].tensor.array_on().expect("both have one type");
                Ok(f(&Tensor::from_array(leaf.array), &Tensor::from_array(partner)).into_array())
            })
        })
    }

    /// Returns the container with its tensors on another backend, as [`Tensor::to`] does for one.
    ///
    /// # Panics
    ///
    /// If either device fails, or if there are tensors but their types let none of them move, as in a struct
    /// with no backend parameter. [`Self::try_to`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// fn table_beside<B: Backend>(x: &Tensor<f32, (), B>) -> Vec<Tensor<i32, shape![2], B>> {
    ///     vec![tensor![1, 2], tensor![3, 4]].to(x.backend())
    /// }
    /// assert_eq!(table_beside(&Tensor::scalar(0.0))[1], tensor![3, 4]);
    /// ```
    #[must_use]
    #[track_caller]
    fn to<B2: Backend>(&self, backend: &B2) -> Self::On<B2> {
        self.try_to(backend).or_panic()
    }

    /// As [`Self::to`], but returns an error where that panics.
    fn try_to<B2: Backend>(&self, backend: &B2) -> Result<Self::On<B2>> {
        attempt("to", || {
            let listed = self.tensors();
            let mut mover = Mover::new(backend, &listed)?;
            let moved = rebuild(self, &mut mover)?;
            let advice = "give the struct a parameter `B: Backend = Cpu`, and use it in each tensor's type";
            ensure!(
                mover.has_moved || listed.len() <= mover.quantized,
                Value,
                "no tensor here can change its backend; {advice}"
            );
            Ok(moved)
        })
    }

    /// Returns the container with its tensors on the CPU, after one wait for each device. It is `to(&Cpu)`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// fn read<B: Backend>(x: &Tensor<f32, shape![2], B>) -> (f32, f32) {
    ///     let (least, most) = (x.min(), x.max()).to_cpu();
    ///     (least.item(), most.item())
    /// }
    /// assert_eq!(read(&tensor![3.0, 1.0]), (1.0, 3.0));
    /// ```
    #[must_use]
    #[track_caller]
    fn to_cpu(&self) -> Self::On<Cpu> {
        self.try_to_cpu().or_panic()
    }

    /// As [`Self::to_cpu`], but returns an error where that panics.
    fn try_to_cpu(&self) -> Result<Self::On<Cpu>> {
        self.try_to(&Cpu).in_op("to_cpu")
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: Shape, B: Backend> MapTensors for Tensor<T, S, B> {
    type Backend = B;
    type On<B2: Backend> = Tensor<T, S, B2>;
}

#[diagnostic::do_not_recommend]
impl MapTensors for AnyTensor {
    type Backend = Cpu;
    type On<B2: Backend> = Self;
}

pub(super) type Replace<'f, B> = &'f mut dyn FnMut(Leaf<'_, B>) -> Result<Array<B>>;

/// Replaces the tensors of one dtype.
struct Mapper<'f, B: Backend> {
    dtype: DType,
    replace: Replace<'f, B>,
    has_replaced: bool,
    passed_over: Option<DType>,
    has_quantized: bool,
}

impl<B: Backend> Visitor for Mapper<'_, B> {
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>> {
        if leaf.array.dtype != self.dtype {
            self.passed_over.get_or_insert(leaf.array.dtype);
            return leaf.keep();
        }
        self.has_replaced = true;
        let Leaf { path, address, is_parameter, array } = leaf;
        same_backend(
            (self.replace)(Leaf { path, address, is_parameter, array: same_backend(array, path)? })?,
            path,
        )
    }

    fn visit_packed(&mut self, _: &Path<'_>, weight: &Packed) -> Packed {
        self.has_quantized = true;
        weight.clone()
    }
}

pub(super) fn replace_each<P: MapTensors>(
    container: &P,
    dtype: DType,
    replace: Replace<'_, P::Backend>,
) -> Result<P> {
    let mut mapper = Mapper { dtype, replace, has_replaced: false, passed_over: None, has_quantized: false };
    let mapped = rebuild(container, &mut mapper)?;
    // A literal in the closure can give it a dtype that nobody meant, and an update would then do nothing.
    match mapper.passed_over {
        Some(other) if !mapper.has_replaced => Err(error!(
            DType,
            "the closure takes {dtype}, but no tensor has that dtype; the first has {other}"
        )),
        None if mapper.has_quantized && !mapper.has_replaced => Err(error!(
            DType,
            "the closure takes {dtype}, but there are only quantised weights, which never change"
        )),
        _ => Ok(mapped),
    }
}

/// Finds each tensor's partner, by the former's address, and checks that the two containers are alike.
fn pair<'b>(first: &[TensorRef<'_>], second: Vec<TensorRef<'b>>) -> Result<HashMap<usize, TensorRef<'b>>> {
    let common = first.iter().zip(&second).take_while(|(a, b)| a.path() == b.path()).count();
    let lacks = |rest: &[TensorRef<'_>], path: &str| rest.iter().all(|entry| entry.path() != path);
    match (first.get(common), second.get(common)) {
        (None, None) => {}
        (Some(extra), _) if lacks(&second[common..], extra.path()) => {
            return Err(error!(Shape, "{} is only in the first container", named(extra.path())));
        }
        (Some(extra), None) | (_, Some(extra)) => {
            return Err(error!(Shape, "{} is only in the second container", named(extra.path())));
        }
    }
    let mut partners = HashMap::with_capacity(first.len());
    for (a, b) in first.iter().zip(second) {
        let name = || named(a.path());
        ensure!(a.dtype() == b.dtype(), DType, "{} has dtypes {} and {}", name(), a.dtype(), b.dtype());
        ensure!(a.dims() == b.dims(), Shape, "{} has shapes {:?} and {:?}", name(), a.dims(), b.dims());
        let address = b.tensor.address();
        let earlier: &TensorRef<'_> = partners.entry(a.tensor.address()).or_insert(b);
        let is_tied_alike = earlier.tensor.address() == address;
        ensure!(is_tied_alike, Shape, "{} is {} in the first container only", name(), named(earlier.path()));
    }
    Ok(partners)
}

/// Moves the tensors whose types let them.
struct Mover<'a, B> {
    backend: &'a B,
    /// What was read ahead in one batch, by address.
    downloaded: HashMap<usize, Array<Cpu>>,
    has_moved: bool,
    /// The number of quantised weights, which serve every backend from where they are.
    quantized: usize,
}

impl<'a, B: Backend> Mover<'a, B> {
    fn new(backend: &'a B, listed: &[TensorRef<'_>]) -> Result<Self> {
        let wanted = listed.iter().map(|entry| entry.tensor).filter(|_| B::HOST.is_some());
        let downloaded = wanted.clone().map(|tensor| tensor.address()).zip(read_all(wanted)?).collect();
        Ok(Self { backend, downloaded, has_moved: false, quantized: 0 })
    }
}

impl<B: Backend> Visitor for Mover<'_, B> {
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>> {
        let Some(backend) = (self.backend as &dyn Any).downcast_ref::<To>() else { return leaf.keep() };
        self.has_moved = true;
        match self.downloaded.remove(&leaf.address) {
            Some(host) => To::upload(backend, host),
            None => To::relocate(To::receive(backend, &leaf.array)?, backend),
        }
    }

    fn visit_packed(&mut self, _: &Path<'_>, weight: &Packed) -> Packed {
        self.quantized += 1;
        weight.clone()
    }

    /// A model is on a gradient backend only for the length of one loss.
    fn links_buffers(&self) -> bool {
        B::NESTING > 0
    }
}
