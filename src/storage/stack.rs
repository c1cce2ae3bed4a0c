//! A short array on the stack, of which only the part in use is initialised.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use super::FIXED_LEN;

/// Room for up to `LEN` values, by default the elements of a fixed tensor. It never drops them.
pub struct Stack<X, const LEN: usize = FIXED_LEN>([MaybeUninit<X>; LEN]);

impl<X: Clone, const LEN: usize> Stack<X, LEN> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; LEN])
    }

    /// The first `len` slots, each set to `value`. Panics if there are fewer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn filled(&mut self, len: usize, value: X) -> &mut [X] {
        let slots = &mut self.0[..len];
        for slot in &mut *slots {
            slot.write(value.clone());
        }
        // SAFETY: each of these slots has just been written.
        unsafe { slots.assume_init_mut() }
    }

    /// As [`Self::filled`], with zeros.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn zeros(&mut self, len: usize) -> &mut [X]
    where
        X: Default,
    {
        self.filled(len, X::default())
    }
}
