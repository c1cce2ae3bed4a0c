//! When a small part of a large buffer is copied, and not shared.
//!
//! A part that shares its buffer keeps all of it alive, and makes the next write to the whole copy all of it. So a
//! loop that reads one row and writes the next would take quadratic time. To prevent that, a write that had to copy
//! a buffer gives the copy as much credit as it cost, and small slices spend that credit on copying themselves.
//! The slices thus never copy more than the writes already have.

use std::sync::atomic::Ordering::Relaxed;

use super::{Array, Primitives};
use crate::error::Result;
use crate::storage::Footprint;

/// Keeping this much alive needlessly costs less than a copy.
const NEGLIGIBLE_BYTES: usize = 1024;

impl<B: Primitives> Array<B> {
    #[inline]
    fn footprint(&self) -> Footprint<'_> {
        B::footprint(&self.buffer, self.dtype)
    }

    /// A number that is the same for all arrays with this buffer, and for no others, as long as it lives.
    pub(crate) fn buffer_id(&self) -> usize {
        std::ptr::from_ref(self.footprint().copy_credit).addr()
    }

    /// Whether the buffer has well over twice as many elements as this array.
    #[inline]
    pub(crate) fn is_small_part(&self) -> bool {
        let excess = self.footprint().len.saturating_sub(self.len().saturating_mul(2));
        excess != 0 && excess * self.dtype.element_size() > NEGLIGIBLE_BYTES
    }

    /// This array as a result, which holds about its own size.
    pub(crate) fn compact(self) -> Result<Self> {
        if self.is_small_part() { B::copy(&self) } else { Ok(self) }
    }

    /// Notes that a write has just copied this array from a shared buffer.
    pub(crate) fn grant_copy_credit(&self) {
        self.footprint().copy_credit.store(self.len(), Relaxed);
    }

    /// Runs a write to a region of this array, and grants credit if that had to replace a shared buffer.
    pub(crate) fn write_region(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (before, was_contiguous) = (self.buffer_id(), self.layout.is_contiguous());
        write(self)?;
        if was_contiguous && self.buffer_id() != before {
            self.grant_copy_credit();
        }
        Ok(())
    }

    /// This array as a value to write into `target`. A small part of the target's own buffer is copied, since the write
    /// would otherwise copy the whole target.
    pub(crate) fn apart_from<C: Primitives>(self, target: &Array<C>) -> Result<Self> {
        if self.buffer_id() == target.buffer_id() { self.compact() } else { Ok(self) }
    }

    /// This slice, copied if its buffer has credit for that.
    #[inline]
    pub(crate) fn spend_copy_credit(self) -> Result<Self> {
        let credit = self.footprint().copy_credit;
        let is_paid = credit.load(Relaxed) != 0
            && self.is_small_part()
            && credit.fetch_update(Relaxed, Relaxed, |credit| credit.checked_sub(self.len())).is_ok();
        if is_paid { B::copy(&self) } else { Ok(self) }
    }
}
