//! Losses and dropout.
