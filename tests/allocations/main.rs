//! Tests that count allocations, under a global allocator of their own.

mod counter;
mod inline;
