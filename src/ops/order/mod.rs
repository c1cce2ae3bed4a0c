//! Ops that sort, or work on sorted values.

mod search;
mod sets;
mod sort;
