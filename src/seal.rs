//! Keeps users from implementing a trait whose parameters would let them.

/// Users cannot name this type, so they cannot implement a trait that has a constant of it.
pub struct Seal;
