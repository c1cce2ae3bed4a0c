//! A random generator as a member of a container, so that a checkpoint can hold it. It is listed as the bytes of its state.

use std::any::Any;

use super::erased::Batch;
use super::{Erased, FromTensors, MapTensors, Path, Rebuild, Source, Tensors, Visit, Visitor, Walk};
use crate::backend::{Array, Backend, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::ops::Generator;
use crate::shape::Len;
use crate::tensor::Tensor;

const STATE_LEN: usize = 32;

type State = Tensor<u8, (Len<STATE_LEN>,)>;

fn state(generator: &Generator) -> Array<Cpu> {
    Array::from_iter(&[STATE_LEN], generator.state()).expect("32 bytes fit in memory")
}

fn restored(state: &State) -> Generator {
    Generator::from_state(std::array::from_fn(|position| state[position]))
}

impl Erased for Generator {
    fn describe(&self) -> (DType, &[usize]) {
        (DType::U8, &[STATE_LEN])
    }

    fn with_array(&self, take: &mut dyn FnMut(&dyn Any)) {
        take(&state(self));
    }

    fn batch(&self) -> Box<dyn Batch> {
        Box::new(Vec::<(usize, Array<Cpu>)>::new())
    }
}

#[diagnostic::do_not_recommend]
impl Tensors for Generator {
    fn visit_tensors<'a>(&'a self, path: &Path<'_>, visit: Visit<'a, '_>) {
        visit(path, self);
    }
}

#[diagnostic::do_not_recommend]
impl MapTensors for Generator {
    type Backend = Cpu;
    type On<B2: Backend> = Self;
}

impl Rebuild<Self> for Generator {
    fn rebuild_from<V: Visitor>(source: &Self, path: &Path<'_>, walk: &mut Walk<V>) -> Result<Self> {
        walk.replace(source, state(source), path).map(|state| restored(&State::from_array(state)))
    }
}

impl FromTensors for Generator {
    fn claims_name(rest: Option<&str>) -> bool {
        rest.is_none()
    }

    fn from_source(path: &Path<'_>, source: &mut Source) -> Option<Self> {
        State::from_source(path, source).as_ref().map(restored)
    }
}
