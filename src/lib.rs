//! Tensors whose shapes and dtypes are checked at compile time.
