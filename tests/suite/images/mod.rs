//! Resizing, sampling, and normalisation by channel.

mod normalisation;
mod ops;
mod recorded;
mod resizing;
mod sampling;
