//! Text from language models of the Llama family.
//!
//! [`Llama`] is the model, which takes token ids and needs only tenshape and serde_json. [`FineTuning`] trains an
//! [`Adapter`] for it. The default feature, `cli`, adds what takes it from a prompt to a reply.

mod adapter;
mod config;
mod error;
mod fine_tuning;
mod load;
mod mapped;
mod model;
pub use adapter::Adapter;
pub use config::Config;
pub use error::Result;
pub use fine_tuning::FineTuning;
pub use model::{Cache, Llama, Seq, Vocab};

#[cfg(feature = "cli")]
mod text;
#[cfg(feature = "cli")]
pub use text::{Files, Sampler, Sampling, Stream, Template, Vocabulary};
