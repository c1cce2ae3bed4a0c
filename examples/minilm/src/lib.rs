//! Sentence embeddings from sentence-transformers/all-MiniLM-L6-v2.
//!
//! [`MiniLm`] is the model, which needs tenshape alone. The default feature, `cli`, adds what takes it from
//! text to embeddings.

mod model;
pub use model::{Batch, Embeddings, MiniLm, Seq, Tokens, VOCABULARY};

#[cfg(feature = "cli")]
mod embedder;
#[cfg(feature = "cli")]
pub use embedder::{Embedder, MAX_TOKENS};

#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
pub use files::Files;
