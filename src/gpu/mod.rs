//! The GPU backend, on wgpu.
//!
//! Each kernel writes its WGSL through a `shader::Shader`, with lengths, strides and numbers as parameters, so
//! that one compiled pipeline serves every size.

mod append;
mod attention;
mod backend;
mod channel_norm;
mod convolution;
mod descent;
mod device;
#[cfg(feature = "rand")]
mod dropout;
mod elementwise;
mod expression;
mod fault;
mod fused;
mod index;
mod layer_norm;
mod limits;
mod lock;
mod matmul;
mod memory;
mod pipeline;
mod pool;
mod pooling;
mod queue;
mod raw;
mod reduce;
mod resample;
mod rms_norm;
mod rope;
mod rows;
mod shader;
mod softmax;
mod stored;
mod team;
#[cfg(test)]
mod tests;
mod trace;
mod transfer;
mod transpose;
mod window;

pub use device::Gpu;
