//! The layers of `nn`.

mod behaviour;
mod errors;
#[cfg(feature = "safetensors")]
mod files;
mod init;
#[cfg(feature = "safetensors")]
mod recorded;
mod recurrent;
