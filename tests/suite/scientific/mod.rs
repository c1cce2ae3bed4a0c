//! The Array API's functions and everyday NumPy.

mod ops;

mod derivatives;
mod edges;
mod recorded;
