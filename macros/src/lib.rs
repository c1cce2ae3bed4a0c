//! The procedural macros of `tenshape`. Use them through that crate.
