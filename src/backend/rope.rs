//! Rotary position embedding, as backends see it.

/// Which two elements of a row turn together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pairing {
    /// Each element of the first half of the rotated part, with the matching one of the second.
    Halves,
    /// Elements `2k` and `2k + 1`.
    Neighbours,
}

/// `[x, table]` gives `[y]`. The table has the leading axes of `x`, mostly by broadcasting, and contiguous rows.
///
/// A row of the table has a cosine for each rotated element, and then a sine for each, which is negated for the first of
/// a pair. So an element's result is `element * cosine + partner * sine`. The elements after those are copied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation {
    pub pairing: Pairing,
    /// Whether it turns the other way, as the gradient does.
    pub inverse: bool,
}

impl Rotation {
    /// What the sines are multiplied by.
    pub fn sign(self) -> f64 {
        if self.inverse { -1.0 } else { 1.0 }
    }
}
