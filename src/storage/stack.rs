//! A short array on the stack, of which only the part in use is initialised.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

/// Room for up to `LEN` values.
pub struct Stack<X, const LEN: usize>(MaybeUninit<[X; LEN]>);

impl<X: Copy, const LEN: usize> Stack<X, LEN> {
    #[inline(always)]
    pub const fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// The first `len` slots, each set to `value`. Panics if there are fewer.
    #[inline(always)]
    pub fn filled(&mut self, len: usize, value: X) -> &mut [X] {
        // SAFETY: an array of `MaybeUninit` has the layout of the array, and needs no initialising.
        let slots = &mut unsafe { &mut *self.0.as_mut_ptr().cast::<[MaybeUninit<X>; LEN]>() }[..len];
        for slot in &mut *slots {
            slot.write(value);
        }
        // SAFETY: each of these slots has just been written.
        unsafe { slots.assume_init_mut() }
    }
}
