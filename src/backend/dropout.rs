//! The mask of dropout, which is a function of a seed and of each element's position.
//!
//! A seed's mask is public API. `gpu::dropout` has the same hash as a shader.

/// `[x]` gives `[y]`, element by element, at any rank. No mask is stored: the op is linear, and is its own backward op.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dropout {
    pub keys: [u32; 2],
    /// An element is dropped if its hash is at most this.
    pub last_dropped: u32,
    /// The factor of the elements that stay.
    pub scale: f64,
}

impl Dropout {
    /// The multipliers of MurmurHash3's finaliser, which is in the public domain.
    pub const MULTIPLIERS: [u32; 2] = [0x85eb_ca6b, 0xc2b2_ae35];

    /// `p` is above 0 and at most 1.
    pub fn new(p: f64, seed: u64) -> Self {
        let dropped = (p * (1u64 << 32) as f64).ceil() as u64;
        let scale = if p < 1.0 { 1.0 / (1.0 - p) } else { 0.0 };
        Self { keys: [seed as u32, (seed >> 32) as u32], last_dropped: (dropped - 1) as u32, scale }
    }

    /// The op that treats the elements from `position` on as this one does, up to the next multiple of 2^32.
    pub fn skip(self, position: usize) -> Self {
        let (low, high) = (position as u32, (position as u64 >> 32) as u32);
        Self { keys: [self.keys[0].wrapping_add(low), self.keys[1] ^ mix(high)], ..self }
    }

    /// Whether the element at a row-major position stays. With one round, two seeds would give shifts of one mask.
    #[inline(always)]
    pub fn keeps(self, position: u32) -> bool {
        mix(mix(position.wrapping_add(self.keys[0])) ^ self.keys[1]) > self.last_dropped
    }
}

/// A permutation in which each bit of the result depends on every bit of `x`. It keeps zero.
#[inline(always)]
fn mix(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(Dropout::MULTIPLIERS[0]);
    let x = (x ^ (x >> 13)).wrapping_mul(Dropout::MULTIPLIERS[1]);
    x ^ (x >> 16)
}
