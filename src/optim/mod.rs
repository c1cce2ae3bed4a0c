//! Optimisers, schedules for their learning rates, and clipping. The [manual](crate::manual::training) has a whole training
//! loop.
//!
//! ```
//! use tenshape::{optim::AdamW, prelude::*};
//!
//! let (x, y) = (tensor![[1.0, 0.0], [1.0, 1.0]], tensor![1.0, 3.0]);
//! let mut weight = tensor![0.0, 0.0];
//! let mut adam = AdamW::new(&weight, 0.1).weight_decay(0.0);
//! for _ in 0..300 {
//!     let (_, grads) = value_and_grad(&weight, |w| (x.matmul(w) - &y).square().mean());
//!     adam.step(&mut weight, &grads);
//! }
//! assert_close!(weight, tensor![1.0, 2.0], atol = 1e-3);
//! ```

// Each module imports only from those above it.
mod clip;
mod method;
mod schedule;

mod optimizer;

mod adam;
#[cfg(feature = "safetensors")]
mod checkpoint;
mod sgd;

pub use adam::{Adam, AdamW};
pub use clip::{clip_grad_norm, try_clip_grad_norm};
pub use optimizer::Optimizer;
pub use schedule::Schedule;
pub use sgd::Sgd;
