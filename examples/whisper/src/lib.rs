//! Speech to text with openai/whisper-tiny.
//!
//! [`log_mel`] and [`Whisper`] are the front end and the model, which need tenshape alone. The default feature, `cli`,
//! adds what takes them from a WAV file to text.

mod features;
pub use features::{Features, SAMPLE_RATE, log_mel};

mod pieces;
pub use pieces::pieces;

mod layers;

mod model;
pub use model::{Decoding, Encoded, Logits, VOCABULARY, Whisper};

mod greedy;
pub use greedy::Generation;

#[cfg(feature = "cli")]
mod audio;
#[cfg(feature = "cli")]
pub use audio::read_wav;

#[cfg(feature = "cli")]
mod transcriber;
#[cfg(feature = "cli")]
pub use transcriber::{MODEL, Transcriber};
