//! A container's parameters as a flat list of arrays, and changing them in place.
//!
//! A parameter is a tensor of real or complex floats that is neither a [`Buffer`](super::Buffer) nor a quantised weight. One
//! that several `Arc`s lead to counts once.

use std::any::TypeId;

use super::{Leaf, MapTensors, Tensors, Visitor, named, rebuild, same_backend};
use crate::backend::{Array, Backend};
use crate::error::{Result, error};

/// The parameters that are on `B`, in the order of the listing.
pub(crate) fn arrays_on<B: Backend>(container: &impl Tensors) -> Vec<Array<B>> {
    let listed = container.tensors();
    listed
        .iter()
        .filter(|entry| entry.tensor.is_parameter())
        .filter_map(|entry| entry.tensor.array_on())
        .collect()
}

/// Every parameter with its path. It fails if one is not on `B`.
pub(crate) fn named_arrays<B: Backend>(container: &impl Tensors) -> Result<Vec<(String, Array<B>)>> {
    let parameters = container.tensors().into_iter().filter(|entry| entry.tensor.is_parameter());
    parameters
        .map(|entry| match entry.tensor.array_on() {
            Some(array) => Ok((entry.path, array)),
            None => Err(error!(
                Value,
                "{} is not on the container's backend; give its type the parameter `B: Backend = Cpu`, or skip it",
                named(entry.path)
            )),
        })
        .collect()
}

/// Exchanges each parameter on `B` with the next array of a list.
struct Swap<'a, B: Backend> {
    arrays: std::slice::IterMut<'a, Array<B>>,
}

impl<B: Backend> Visitor for Swap<'_, B> {
    fn visit<From: Backend, To: Backend>(&mut self, leaf: Leaf<'_, From>) -> Result<Array<To>> {
        if !leaf.is_parameter || TypeId::of::<From>() != TypeId::of::<B>() {
            return leaf.keep();
        }
        let other = self.arrays.next().expect("there is an array for each parameter");
        same_backend(std::mem::replace(other, same_backend(leaf.array, leaf.path)?), leaf.path)
    }
}

/// Returns `container` with `arrays` in place of what [`arrays_on`] lists, and leaves the old ones in `arrays`.
pub(crate) fn swapped<P: MapTensors, B: Backend>(container: &P, arrays: &mut [Array<B>]) -> Result<P> {
    rebuild(container, &mut Swap { arrays: arrays.iter_mut() })
}

/// Takes the parameters out of `container`, so that `update` can write to their buffers, and puts them back even if it fails.
/// Meanwhile the container holds `stand_ins`, which have the parameters' dtypes and shapes.
pub(crate) fn update_in_place<P: MapTensors, B: Backend>(
    container: &mut P,
    stand_ins: Vec<Array<B>>,
    update: impl FnOnce(&mut [Array<B>]) -> Result<()>,
) -> Result<()> {
    let mut arrays = stand_ins;
    *container = swapped(container, &mut arrays)?;
    let outcome = update(&mut arrays);
    *container = swapped(container, &mut arrays)?;
    outcome
}
