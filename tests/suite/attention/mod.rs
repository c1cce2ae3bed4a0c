//! Attention, and the other steps of a language model.
