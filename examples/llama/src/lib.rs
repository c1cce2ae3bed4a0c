//! Text from language models of the Llama family.
//!
//! [`Llama`] is the model, which takes token ids and needs only tenshape and serde_json. The default feature, `cli`, adds
//! what takes it from a prompt to a reply.

mod config;
mod error;
mod load;
mod mapped;
mod model;
pub use config::Config;
pub use error::Result;
pub use model::{Cache, Llama, Seq, Vocab};

#[cfg(feature = "cli")]
mod text;
#[cfg(feature = "cli")]
pub use text::{Files, Sampler, Sampling, Stream, Template, Vocabulary};
