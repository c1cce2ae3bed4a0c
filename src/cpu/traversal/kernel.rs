//! The form of an elementwise kernel.

use crate::storage::{Output, Slice};

/// Takes one slice for each operand, all of one length, and appends that many results to the output.
///
/// The slices come in any order, of any length but zero, and on any thread. A kernel reads them with
/// `inputs[0].get::<T>()` and writes through `output.writer::<U>()`.
pub(crate) type Kernel<'a> = dyn Fn(&[Slice<'_>], &mut Output<'_>) + Sync + 'a;

/// A [`Kernel`] with no attributes.
pub(crate) type KernelFn = fn(&[Slice<'_>], &mut Output<'_>);

/// The elements that a kernel's wrapper holds on the stack at a time. A `Scratch` holds as many numbers.
pub(crate) const BLOCK: usize = 1024;
