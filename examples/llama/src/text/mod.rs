//! What takes the model from a prompt to a reply.

// Each module imports only from those above it.
mod sampler;

mod stream;

mod template;

mod gguf_tokenizer;

mod vocabulary;

mod files;

pub use files::Files;
pub use sampler::{Sampler, Sampling};
pub use stream::Stream;
pub use template::Template;
pub use vocabulary::Vocabulary;
