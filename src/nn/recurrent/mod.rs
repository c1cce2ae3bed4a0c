//! The LSTM and the GRU.

// Each module imports only from those above it.
mod sizes;

mod stack;

mod layers;

mod container;

pub use layers::{Gru, Lstm};
pub use sizes::RecurrentSizes;
