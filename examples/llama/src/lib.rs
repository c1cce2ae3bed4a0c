//! The package `llama`.
