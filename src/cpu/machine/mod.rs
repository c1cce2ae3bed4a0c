//! The processor: its instruction sets, its threads and its caches.

#[cfg(feature = "parallel")]
mod helpers;
pub(crate) mod isa;
pub(crate) mod prefetch;
pub(crate) mod threads;
