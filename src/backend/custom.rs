//! How the gradient of a function is found when its own record is not kept.

use std::sync::Arc;

use super::{Array, Primitives};
use crate::error::Result;

/// What a gradient rule is given.
pub struct Pull<'a, B: Primitives> {
    pub inputs: &'a [Array<B>],
    /// Empty for [`Backward::Recompute`].
    pub outputs: &'a [Array<B>],
    /// That of each output, unless the loss does not depend on it.
    pub gradients: Vec<Option<Array<B>>>,
    /// Whether the gradient by each input is needed.
    pub wanted: &'a [bool],
}

/// Gives the gradient by each input, unless it is zero or not wanted.
pub type PullBack<B> = Arc<dyn Fn(Pull<'_, B>) -> Result<Vec<Option<Array<B>>>> + Send + Sync>;

/// A function from its inputs to its outputs.
pub type Block<B> = Arc<dyn Fn(Vec<Array<B>>) -> Result<Vec<Array<B>>> + Send + Sync>;

pub enum Backward<B: Primitives> {
    Rule(PullBack<B>),
    /// The function runs again, and is differentiated as any other.
    Recompute(Block<B>),
}
