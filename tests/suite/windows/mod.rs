//! Convolution and pooling.

mod types;
