//! Numerical methods on samples of a function.

mod calculus;
mod interpolate;
mod polynomial;
mod spacing;
