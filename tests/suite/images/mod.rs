//! Resizing, sampling and normalising images.
