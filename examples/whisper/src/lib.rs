//! The package `whisper`.
