//! The package `hub`.
