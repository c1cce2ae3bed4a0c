//! Powers of `f32` from tables of 32 entries, which AVX-512 reads in one instruction.

use std::arch::x86_64::*;
use std::f64::consts::{LN_2, LOG2_E};

use super::F32x16;
use crate::math::Vector;

/// The bits of the least significand. From it, 32 bins of equal width in bits span an octave, with 1 amid its bin.
const LEAST: u32 = 1f32.to_bits() - (39 << 17);

/// For each bin: a number near its inverse, and that number's negated `log2` as a sum of two.
///
/// The inverse has so few bits that `significand * inverse - 1` is exact, and the logarithm's first part so few that
/// adding an exponent to it is.
const LOGARITHMS: [[f32; 32]; 3] = {
    let (mut table, mut bin) = ([[0.0; 32]; 3], 0);
    while bin < 32 {
        let centre = f32::from_bits(LEAST + ((bin as u32 * 2 + 1) << 17)) as f64;
        let grid = if centre < 1.0 { 32.0 } else { 64.0 };
        // Just below 1, a logarithm of zero leaves nothing to cancel.
        let inverse = if bin == 18 { 1.0 } else { (grid / centre).round() / grid };
        let s = (1.0 - inverse) / (1.0 + inverse);
        let (mut series, mut term) = (0.0, 12);
        while term > 0 {
            term -= 1;
            series = series * s * s + 2.0 / (2 * term + 1) as f64;
        }
        let log = series * s * LOG2_E;
        let high = (log * 65536.0).round() / 65536.0;
        (table[0][bin], table[1][bin], table[2][bin]) = (inverse as f32, high as f32, (log - high) as f32);
        bin += 1;
    }
    table
};

/// `2^(k / 32)`, and its relative rounding error.
const POWERS: [[f32; 32]; 2] = {
    let (mut table, mut k) = ([[0.0; 32]; 2], 0);
    while k < 32 {
        let (mut power, mut term) = (1.0, 20);
        while term > 0 {
            power = 1.0 + power * (k as f64 / 32.0 * LN_2) / term as f64;
            term -= 1;
        }
        (table[0][k], table[1][k]) = (power as f32, (power / power as f32 as f64 - 1.0) as f32);
        k += 1;
    }
    table
};

impl F32x16 {
    /// The entries that the low five bits of the lanes name.
    #[inline(always)]
    fn look_up(self, table: &[f32; 32]) -> Self {
        let (low, high) = (Self::load(self.1, &table[..16]), Self::load(self.1, &table[16..]));
        // SAFETY: `self` proves the instruction.
        Self(unsafe { _mm512_permutex2var_ps(low.0, _mm512_castps_si512(self.0), high.0) }, self.1)
    }
}

inline! {
    /// As [`Vector::quick_power`].
    pub(super) fn power(x: F32x16, y: F32x16) -> F32x16 {
        // x = 2^exponent * (1 + r) / inverse
        let offset = x.add_bits(x.bit_pattern(LEAST.wrapping_neg().into()));
        let (bin, exponent) = (offset.shift_right(18), offset.and(x.bit_pattern(0xff80_0000)));
        // SAFETY: `x` proves the instructions.
        let [significand, exponent] = unsafe {
            let exponent = _mm512_castps_si512(exponent.0);
            let significand = _mm512_castsi512_ps(_mm512_sub_epi32(_mm512_castps_si512(x.0), exponent));
            [F32x16(significand, x.1), F32x16(_mm512_cvtepi32_ps(exponent), x.1)]
        };
        let r = significand.mul_add(bin.look_up(&LOGARITHMS[0]), x.constant(-1.0));
        // log2(x) = high + low
        let coarse = exponent.mul_add(x.constant(1.0 / f64::from(1 << 23)), bin.look_up(&LOGARITHMS[1]));
        let high = r.mul_add(x.constant(LOG2_E), coarse);
        let series = r.mul_add(x.constant(LOG2_E / 5.0), x.constant(-LOG2_E / 4.0));
        let series = r.mul_add(r.mul_add(series, x.constant(LOG2_E / 3.0)), x.constant(-LOG2_E / 2.0));
        let series = r.mul_add(series, x.constant(LOG2_E - f64::from(LOG2_E as f32)));
        let low = r.mul_add(series, bin.look_up(&LOGARITHMS[2])) + r.mul_add(x.constant(LOG2_E), coarse - high);
        // y * log2(x) = steps + rest, where adding `rounder` leaves the 32nds of `steps` in the low bits.
        let (rounder, low) = (x.constant(f64::from(3 << 17)), y * low);
        let step = y.mul_add(high, low) + rounder;
        let steps = step - rounder;
        let rest = y.mul_add(high, -steps) + low;
        let series = rest.mul_add(x.constant(LN_2 * LN_2 * LN_2 / 6.0), x.constant(LN_2 * LN_2 / 2.0));
        let excess = rest.mul_add(rest.mul_add(series, x.constant(LN_2)), step.look_up(&POWERS[1]));
        let power = step.look_up(&POWERS[0]);
        // SAFETY: `x` proves the instruction.
        F32x16(unsafe { _mm512_scalef_ps(power.mul_add(excess, power).0, steps.0) }, x.1)
    }
}
