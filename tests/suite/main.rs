//! The integration tests, in one binary so that they link once.

#[allow(dead_code, unused_imports)]
mod common;

mod build;
mod display;
mod kernel;
mod literal;
mod literal_conformance;
mod typing;
mod unary;
mod unary_layouts;
