//! What the tests share: the conformance data as tensors, and ways to compare tensors.

mod cases;
mod compare;
pub mod layouts;
mod summary;

pub(crate) use cases::{Case, Recorded, cases, cases_in, dims, dtype_name, tensor_of, with_dtype};
#[cfg(feature = "gpu")]
pub(crate) use compare::ulps;
pub(crate) use compare::{assert_close, assert_same, assert_ulps};
pub(crate) use summary::{assert_summary, pattern};

/// Runs `work` in a pool of `count` threads, or on this one where there are no others.
pub(crate) fn on_threads<R: Send>(count: usize, work: impl FnOnce() -> R + Send) -> R {
    #[cfg(all(feature = "parallel", not(target_family = "wasm")))]
    return rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work);
    #[cfg(not(all(feature = "parallel", not(target_family = "wasm"))))]
    {
        let _ = count;
        work()
    }
}
