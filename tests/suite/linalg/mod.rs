//! Factorisations and linear systems. The ops behind the feature `linalg` are left out when it is off.

mod matrices;
mod ops;

mod batches;
mod faults;
mod recorded;
mod residuals;
#[cfg(feature = "linalg")]
mod spectra;
mod types;
