//! The layers of `nn`.
