//! Tests that count allocations, under a global allocator of their own.

mod counter;
mod display;
mod gradients;
mod inline;
mod lazy;
mod literal;
mod unary;
