//! Making a container from named tensors, such as a file's: from nothing, or after an existing one.

use std::collections::{BTreeMap, BTreeSet};

use super::convert::check_type;
use super::path::named;
use super::{AnyTensor, Leaf, MapTensors, Path, Visitor, rebuild};
use crate::backend::{Array, Backend, BlockFormat, Cpu, Packed};
use crate::cpu::quantized::dequantize::dequantize;
use crate::dtype::{DType, Element};
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// The most parts in a name, which bounds the recursion into a container that can hold its own type.
const MAX_DEPTH: usize = 128;
/// The most positions of `Vec`s that may have no tensor under them, so that a name cannot size an allocation.
const MAX_GAPS: usize = 4096;

/// A container on the CPU that can be made from named tensors alone. [`Tensors`](macro@crate::Tensors)
/// derives it, for a struct whose skipped fields have a `Default`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be made from named tensors",
    note = "load on the CPU and move the result with `to`, or load into an existing value"
)]
pub trait FromTensors: Sized {
    /// Whether a tensor belongs here, given what is left of its name; `None` if nothing is.
    #[doc(hidden)]
    fn claims_name(rest: Option<&str>) -> bool;

    /// Gives `None` once it has told `source` of every fault.
    #[doc(hidden)]
    fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self>;
}

/// Whether a name belongs to the member `P` called `segment`.
pub fn claims_under<P: FromTensors>(segment: &str, rest: Option<&str>) -> bool {
    match rest.and_then(|rest| rest.strip_prefix(segment)) {
        Some("") => P::claims_name(None),
        Some(below) => below.strip_prefix('.').is_some_and(|below| P::claims_name(Some(below))),
        None => false,
    }
}

/// Named tensors to make one container of. Those that it has no place for are ignored, unless it is strict.
pub struct Source {
    tensors: BTreeMap<String, AnyTensor>,
    /// Every name, even of a tensor that was not read. Names alone tell how long a `Vec` is.
    names: BTreeSet<String>,
    converts_floats: bool,
    is_strict: bool,
    gaps_left: usize,
    /// The first `Vec` that had nothing under its name.
    first_empty: Option<String>,
    /// The names that a place has asked for.
    placed: BTreeSet<String>,
    faults: Vec<(ErrorKind, String)>,
}

impl Source {
    /// With `converts_floats`, a tensor of one real float dtype may stand for another.
    pub fn new(tensors: impl IntoIterator<Item = (String, AnyTensor)>, converts_floats: bool) -> Self {
        let tensors: BTreeMap<_, _> = tensors.into_iter().collect();
        Self {
            names: tensors.keys().cloned().collect(),
            tensors,
            converts_floats,
            is_strict: false,
            gaps_left: MAX_GAPS,
            first_empty: None,
            placed: BTreeSet::new(),
            faults: Vec::new(),
        }
    }

    /// With `is_strict`, each tensor that the container has no place for is a fault.
    #[cfg(feature = "_files")]
    pub(crate) fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Whether [`Self::build`] needs the tensor of this name: to place it, or to refuse it as too deep.
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    pub(crate) fn wants<P: FromTensors>(name: &str) -> bool {
        name.split('.').count() > MAX_DEPTH
            || P::claims_name(Some(name))
            || (name.is_empty() && P::claims_name(None))
    }

    /// Adds the names of the tensors that were left unread.
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    pub(crate) fn among(mut self, names: Vec<String>) -> Self {
        self.names.extend(names);
        self
    }

    /// Makes a container, finding its `Vec`s' lengths, its `Option`s and its keys from the names.
    pub fn build<P: FromTensors>(mut self) -> Result<P> {
        let depth = self.tensors.keys().map(|name| name.split('.').count()).max().unwrap_or(0);
        ensure!(
            depth <= MAX_DEPTH,
            Value,
            "a tensor's name has {depth} parts, above the limit of {MAX_DEPTH}"
        );
        let built = P::from_source(&Path::ROOT, &mut self);
        // A misnamed `Vec`, or a container of nothing but `Vec`s and `Option`s, would otherwise come out empty.
        let spare =
            self.names.difference(&self.placed).next().filter(|_| self.faults.is_empty() && !self.is_strict);
        let sentence = spare.map(named).and_then(|spare| match &self.first_empty {
            _ if self.placed.is_empty() => {
                Some(format!("the container has no place for any tensor here, such as {spare}"))
            }
            Some(empty) => {
                Some(format!("{empty} would be empty, while the container has no place for {spare}"))
            }
            None => None,
        });
        self.faults.extend(sentence.map(|sentence| (ErrorKind::Value, sentence)));
        self.report()?;
        Ok(built.expect("every failure is a fault"))
    }

    /// Makes a container with the structure, shapes, backends and skipped fields of `model`.
    pub fn build_like<P: MapTensors>(mut self, model: &P) -> Result<P> {
        let built = rebuild(model, &mut self)?;
        self.report().map(|()| built)
    }

    fn report(mut self) -> Result<()> {
        for (name, spare) in self.tensors.iter().filter(|_| self.is_strict) {
            let sentence = format!("there is no place for {}, of shape {:?}", named(name), spare.dims());
            self.faults.push((ErrorKind::Shape, sentence));
        }
        let sentences: Vec<&str> = self.faults.iter().map(|(_, sentence)| sentence.as_str()).collect();
        let message = match sentences[..] {
            [] => return Ok(()),
            [only] => only.to_owned(),
            _ => format!("{} tensors do not fit:\n  {}", sentences.len(), sentences.join("\n  ")),
        };
        Err(Error::new(self.faults[0].0, message))
    }

    pub(super) fn refuse<X>(&mut self, kind: ErrorKind, sentence: String) -> Option<X> {
        self.faults.push((kind, sentence));
        None
    }

    /// What follows `path` and a dot in each name that starts so.
    pub(super) fn names_under(&self, path: &Path<'_>) -> impl Iterator<Item = &str> + use<'_> {
        let prefix = if path.is_root() { String::new() } else { format!("{path}.") };
        self.names.range(prefix.clone()..).map_while(move |name| name.strip_prefix(&prefix))
    }

    /// Whether there is a tensor at `path` or under it.
    pub(crate) fn has(&self, path: &Path<'_>) -> bool {
        self.names.contains(&path.to_string()) || self.names_under(path).next().is_some()
    }

    /// The length of the `Vec` at `path`: up to the last position that has a tensor.
    pub(super) fn len_at(&mut self, path: &Path<'_>) -> Option<usize> {
        let positions: BTreeSet<usize> =
            self.names_under(path).filter_map(|rest| split_position(rest).0).collect();
        let Some(&last) = positions.last() else {
            self.first_empty.get_or_insert_with(|| named(path).to_string());
            return Some(0);
        };
        let gaps = last - (positions.len() - 1);
        let Some(left) = self.gaps_left.checked_sub(gaps) else {
            let name = named(path.child(&last));
            return self
                .refuse(ErrorKind::Index, format!("{name} comes after {gaps} positions with no tensor"));
        };
        self.gaps_left = left;
        Some(last + 1)
    }

    /// Takes out the array called `name`, so that each original is freed as soon as it is converted.
    fn remove(&mut self, name: String) -> Option<Array<Cpu>> {
        let found = self.tensors.remove(&name);
        self.placed.insert(name);
        found.map(|tensor| tensor.0)
    }

    /// The formats in which there are blocks at `path`.
    fn formats_at(&self, path: &Path<'_>) -> Vec<BlockFormat> {
        if self.names_under(path).next().is_none() {
            return Vec::new();
        }
        let is_there = |format: &BlockFormat| self.names.contains(&path.child(format).to_string());
        BlockFormat::QUANTIZED.into_iter().filter(is_there).collect()
    }

    /// Records a failure as a fault of the tensor at `path`.
    pub(crate) fn accept<X>(&mut self, path: &Path<'_>, outcome: Result<X>) -> Option<X> {
        outcome.map_or_else(|error| self.refuse(error.kind(), format!("{}: {error}", named(path))), Some)
    }

    /// The tensor at `path`, in `dtype` if floats may be converted, once it has passed `check`.
    fn take(
        &mut self,
        path: &Path<'_>,
        dtype: Option<DType>,
        check: impl FnOnce(&Array<Cpu>) -> Result<()>,
    ) -> Option<Array<Cpu>> {
        let converted = dtype.filter(|wanted| self.converts_floats && wanted.is_float());
        let found = match (self.remove(path.to_string()), converted) {
            (Some(array), _) => Ok(array),
            (None, Some(_)) => dequantize(&self.take_packed(path, |_| Ok(()))?),
            (None, None) => match self.formats_at(path).first() {
                Some(format) => Err(error!(
                    DType,
                    "it is stored as {format}; load it as a `Quantized`, or dequantise it with `convert_floats`"
                )),
                None => return self.refuse(ErrorKind::Value, format!("{} is missing", named(path))),
            },
        };
        let outcome = found.and_then(|array| {
            let dtype = converted.filter(|_| array.dtype.is_float()).unwrap_or(array.dtype);
            array.cast(dtype).and_then(|array| check(&array).map(|()| array))
        });
        self.accept(path, outcome)
    }

    /// The weight at `path`, in whichever format it has, once its lengths have passed `check`.
    pub(super) fn take_packed(
        &mut self,
        path: &Path<'_>,
        check: impl FnOnce(&[usize]) -> Result<()>,
    ) -> Option<Packed> {
        let found = match (self.remove(path.to_string()), &self.formats_at(path)[..]) {
            (Some(array), []) => match BlockFormat::of_dtype(array.dtype) {
                Some(format) => Packed::new(format, array),
                None if self.converts_floats && array.dtype.is_float() => {
                    array.cast(DType::F32).and_then(|array| Packed::new(BlockFormat::F32, array))
                }
                None => Err(error!(
                    DType,
                    "expected f32, f16, bf16 or quantised blocks, but found {}", array.dtype
                )),
            },
            (None, formats @ ([] | [_])) => {
                let stored =
                    |&format| Some(Packed::new(format, self.remove(path.child(&format).to_string())?));
                match formats.first().and_then(stored) {
                    Some(found) => found,
                    None => return self.refuse(ErrorKind::Value, format!("{} is missing", named(path))),
                }
            }
            (_, [.., format]) => Err(error!(Value, "it is stored both as {format} and in another format")),
        };
        self.accept(path, found.and_then(|weight| check(&weight.dims).map(|()| weight)))
    }
}

/// Splits a name into its first part, if that is a position as a path writes it, and the rest.
pub(super) fn split_position(name: &str) -> (Option<usize>, Option<&str>) {
    let (first, rest) = name.split_once('.').map_or((name, None), |(first, rest)| (first, Some(rest)));
    (first.parse().ok().filter(|position: &usize| position.to_string() == first), rest)
}

impl Visitor for Source {
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>> {
        let path = leaf.path;
        let old: Array<To> = leaf.keep()?;
        let (dtype, dims) = (old.dtype, old.dims());
        let found = self.take(path, Some(dtype), |new| {
            check_type(new, dtype, crate::shape::Pattern(None))?;
            check_dims(new.dims(), dims)
        });
        // After a fault the old tensor holds the place, so that the walk goes on to find the rest.
        match found {
            Some(new) => old.constant(new),
            None => Ok(old),
        }
    }

    fn visit_packed(&mut self, path: &Path<'_>, old: &Packed) -> Packed {
        self.take_packed(path, |dims| check_dims(dims, &old.dims)).unwrap_or_else(|| old.clone())
    }
}

fn check_dims(found: &[usize], wanted: &[usize]) -> Result<()> {
    ensure!(found == wanted, Shape, "expected shape {wanted:?}, but found {found:?}");
    Ok(())
}

impl<T: Element, S: Shape> FromTensors for Tensor<T, S> {
    fn claims_name(rest: Option<&str>) -> bool {
        rest.is_none()
    }

    fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
        source
            .take(path, Some(T::DTYPE), |array| check_type(array, T::DTYPE, S::PATTERN))
            .map(Self::from_array)
    }
}

impl FromTensors for AnyTensor {
    fn claims_name(rest: Option<&str>) -> bool {
        rest.is_none()
    }

    fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
        source.take(path, None, |_| Ok(())).map(Self)
    }
}
