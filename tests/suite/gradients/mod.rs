mod api;
#[cfg(feature = "gpu")]
mod gpu;
mod ops;
mod rules;
