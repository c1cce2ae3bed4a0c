//! The ops of neural networks.

mod channel_norm;
mod norm;
mod softmax;
