//! Optimisers, checkpoints, and control over gradients.
