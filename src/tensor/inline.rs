//! Straight-line arithmetic on inline tensors: the only code that bypasses the backend.
