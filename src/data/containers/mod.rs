//! The container traits for the standard library's types.

mod maps;
mod sequences;
mod tuples;
mod wrappers;
