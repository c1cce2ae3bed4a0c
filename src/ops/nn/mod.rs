//! The ops of neural networks.

mod norm;
mod softmax;
