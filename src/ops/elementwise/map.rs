//! Users' own elementwise functions: `map` for a closure, and `apply` for a kernel.

use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::driver;
use crate::cpu::traversal::kernel::BLOCK;
use crate::cpu::traversal::reader::Reader;
use crate::dtype::{DType, Element};
use crate::error::{Report, Result};
use crate::shape::Shape;
use crate::storage::{Output, Slice, Stack};
use crate::tensor::Tensor;

/// An elementwise function of your own, which [`Tensor::apply`] runs as it runs the built-in ones: on
/// contiguous slices whatever the layout, compiled for each instruction set, and on several threads.
///
/// The type's fields are the kernel's attributes. Elements arrive in any order and on any thread, so a result
/// must depend on its element alone. Mark a short `call` `#[inline]`, and the compiler can vectorise it.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// struct LongerThan(usize);
///
/// impl UnaryKernel<String> for LongerThan {
///     type Output = bool;
///
///     fn call(&self, word: &String) -> bool {
///         word.chars().count() > self.0
///     }
/// }
///
/// assert_eq!(tensor!["to", "tensor"].apply(&LongerThan(3)), tensor![false, true]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel for `{T}` elements",
    label = "this needs `impl UnaryKernel<{T}>`; for a closure, use `map`"
)]
pub trait UnaryKernel<T: Element>: Sync {
    /// The result's dtype.
    type Output: Element;

    /// The name that an error about this kernel's result begins with. By default it is the type's.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }

    /// Returns the result for one element.
    fn call(&self, x: &T) -> Self::Output;

    /// Sets each of `output` to the result for the same position of `input`. The two have one length, which is
    /// never zero. Override it if a slice can be done faster than its elements, with the same results.
    #[inline(always)]
    fn call_slice(&self, input: &[T], output: &mut [Self::Output]) {
        for (result, x) in output.iter_mut().zip(input) {
            *result = self.call(x);
        }
    }
}

/// Shows `visit` the elements in row-major order, some at a time.
fn for_each_block(x: &Array<Cpu>, visit: &mut dyn FnMut(Slice<'_>)) -> Result<()> {
    Reader::new(x, 0..x.rank()).for_each_rows(0..x.len(), 1, x.dtype, &mut |_, block| {
        visit(block);
        Ok(())
    })
}

impl<T: Element, S: Shape> Tensor<T, S> {
    /// Calls `function` once on each element, in row-major order on this thread, and returns the results.
    ///
    /// [`Self::apply`] is faster on large tensors.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 20]].map(|x| format!("{x:02}")), tensor![["01", "20"]]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn map<U: Element>(&self, mut function: impl FnMut(&T) -> U) -> Tensor<U, S> {
        if const { Self::FIXED && Tensor::<U, S>::FIXED } {
            let stack = &mut Stack::new();
            let elements = self.row_major(stack);
            return Tensor::try_fixed_from_fn(|position| function(&elements[position]))
                .in_op("map")
                .or_panic();
        }
        if const { Tensor::<U, S>::INLINE } {
            let mut elements = self.iter();
            return Tensor::inline_from_fn(|_| function(elements.next().expect("the shapes are equal")));
        }
        let fill = |output: &mut Output<'_>| {
            let mut writer = output.writer();
            match self.as_slice() {
                Some(elements) => writer.extend(elements.iter().map(function)),
                None if T::DTYPE == DType::String => self.iter().for_each(|x| writer.push(function(x))),
                None => {
                    return for_each_block(&self.array(), &mut |block| {
                        writer.extend(block.get().iter().map(&mut function))
                    });
                }
            }
            Ok(())
        };
        Tensor::finish("map", Array::build(U::DTYPE, self.dims(), fill)).or_panic()
    }

    /// Runs a [`UnaryKernel`] on every element.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// struct Affine {
    ///     gain: f32,
    ///     bias: f32,
    /// }
    ///
    /// impl UnaryKernel<u8> for Affine {
    ///     type Output = f32;
    ///
    ///     #[inline]
    ///     fn call(&self, &x: &u8) -> f32 {
    ///         f32::from(x) * self.gain + self.bias
    ///     }
    /// }
    ///
    /// assert_eq!(tensor![u8: 0, 4].apply(&Affine { gain: 0.5, bias: -1.0 }), tensor![-1.0, 1.0]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn apply<K: UnaryKernel<T, Output = U> + ?Sized, U: Element>(&self, kernel: &K) -> Tensor<U, S> {
        if const { Self::FIXED && Tensor::<U, S>::FIXED } {
            let fill = |results: &mut [U]| {
                if !results.is_empty() {
                    kernel.call_slice(self.row_major(&mut Stack::new()), results);
                }
            };
            return Tensor::fixed_with(fill).in_op(kernel.name()).or_panic();
        }
        let on_slices = |inputs: &[Slice<'_>], output: &mut Output<'_>| {
            vectorized::<512, _>(
                #[inline(always)]
                || {
                    let mut writer = output.writer();
                    for block in inputs[0].get().chunks(BLOCK) {
                        kernel.call_slice(block, writer.slots(block.len()));
                    }
                },
            );
        };
        let cost = if [T::DTYPE, U::DTYPE].contains(&DType::String) { Cost::HEAVY } else { Cost::MEDIUM };
        Tensor::finish(kernel.name(), driver::map(&[&self.array()], U::DTYPE, cost, &on_slices)).or_panic()
    }
}
