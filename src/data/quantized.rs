//! A quantised weight as a member of a container.
//!
//! Plain floats are listed as any tensor is. Blocks are listed as their bytes, under one more part of the path, which names
//! the format: `layers.0.weight.Q4_0`. So every file of named tensors can hold them, and none can be misread.

use std::any::Any;

use super::erased::Batch;
use super::{Erased, FromTensors, MapTensors, Path, Rebuild, Source, Tensors, Visit, Visitor, Walk};
use crate::backend::{Array, Backend, BlockFormat, Cpu, Packed};
use crate::dtype::DType;
use crate::error::Result;
use crate::ops::Quantized;
use crate::shape::Shape;

impl Erased for Packed {
    fn describe(&self) -> (DType, &[usize]) {
        (self.data.dtype, self.data.dims())
    }

    fn with_array(&self, take: &mut dyn FnMut(&dyn Any)) {
        take(&self.data);
    }

    fn batch(&self) -> Box<dyn Batch> {
        Box::new(Vec::<(usize, Array<Cpu>)>::new())
    }

    fn is_parameter(&self) -> bool {
        false
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape> Tensors for Quantized<S> {
    fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
        match self.format() {
            format if format.is_plain() => visit(path, &self.packed),
            format => visit(&path.child(&format), &self.packed),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape> MapTensors for Quantized<S> {
    type Backend = Cpu;
    type On<B2: Backend> = Self;
}

impl<S: Shape> Rebuild<Self> for Quantized<S> {
    fn rebuild_from<V: Visitor>(source: &Self, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
        Ok(Self::typed(walk.visitor.visit_packed(path, &source.packed)))
    }
}

impl<S: Shape> FromTensors for Quantized<S> {
    fn claims_name(rest: Option<&str>) -> bool {
        rest.is_none_or(|rest| BlockFormat::QUANTIZED.iter().any(|format| format.to_string() == rest))
    }

    fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
        source.take_packed(path, |dims| S::PATTERN.check(dims)).map(Self::typed)
    }
}
