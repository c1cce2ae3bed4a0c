mod api;
mod extremes;
#[cfg(feature = "gpu")]
mod gpu;
mod ops;
mod rules;
mod views;
