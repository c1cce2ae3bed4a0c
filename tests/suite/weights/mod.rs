//! Narrow and quantised weights, and their files.
