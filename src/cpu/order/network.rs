//! A bitonic sorting network on a few registers.
//!
//! An element's rank is `lane * R + register` while it runs. Most comparisons are then between whole registers, and
//! need no shuffle.

use crate::math::{Isa, Lane, Native, Register, Vector};

/// The most registers that are sorted at once.
const MOST_REGISTERS: usize = 16;

/// The most elements that [`sort`] takes.
pub(super) const fn capacity<T: Lane, I: Isa>() -> usize {
    I::REGISTERS / 2 * Native::<T, I>::LEN
}

/// Sorts up to [`capacity`] elements, none of them NaN, into `target`. With no `source`, they are there already.
#[inline(always)]
pub(super) fn sort<T: Lane, I: Isa>(isa: I, source: Option<&[T]>, target: &mut [T]) {
    let (len, lanes) = (target.len(), Native::<T, I>::LEN);
    let mut padded = [T::narrow(f64::INFINITY); MOST_REGISTERS * 16];
    padded[..len].copy_from_slice(source.unwrap_or(target));
    match len.div_ceil(lanes) {
        ..=2 => in_registers::<2, Native<T, I>>(isa, &mut padded),
        3..=4 => in_registers::<4, Native<T, I>>(isa, &mut padded),
        9.. if const { I::REGISTERS / 2 == MOST_REGISTERS } => {
            in_registers::<MOST_REGISTERS, Native<T, I>>(isa, &mut padded);
        }
        _ => in_registers::<8, Native<T, I>>(isa, &mut padded),
    }
    target.copy_from_slice(&padded[..len]);
}

#[cfg_attr(not(unoptimised), inline(always))]
fn in_registers<const R: usize, V: Register>(isa: V::Isa, elements: &mut [V::Lane]) {
    let mut registers = [V::load(isa, &elements[..V::LEN]); R];
    for (index, register) in registers.iter_mut().enumerate() {
        *register = V::load(isa, &elements[index * V::LEN..][..V::LEN]);
    }
    // Each line merges pairs of sorted runs: the first step compares mirror images, and the others halve.
    macro_rules! merges {
        ($($mirror:literal $($distance:literal)*;)+) => {$(
            if const { $mirror < R * V::LEN } {
                compare::<$mirror, R, V>(&mut registers);
                $(compare::<$distance, R, V>(&mut registers);)*
            }
        )+};
    }
    merges! {
        1;
        3 1;
        7 2 1;
        15 4 2 1;
        31 8 4 2 1;
        63 16 8 4 2 1;
        127 32 16 8 4 2 1;
        255 64 32 16 8 4 2 1;
    }
    // Each perfect shuffle moves one bit of the register's number below those of the lane's.
    for _ in 0..R.ilog2() {
        let before = registers;
        for k in 0..R / 2 {
            (registers[2 * k], registers[2 * k + 1]) = before[k].interleave(before[k + R / 2]);
        }
    }
    for (index, register) in registers.into_iter().enumerate() {
        register.store(&mut elements[index * V::LEN..][..V::LEN]);
    }
}

/// Puts in order each two elements whose ranks differ in the bits of `BITS`.
#[cfg_attr(not(unoptimised), inline(always))]
fn compare<const BITS: usize, const R: usize, V: Register>(registers: &mut [V; R]) {
    // The compiler would not unroll a loop this long, and would then keep the registers in memory.
    macro_rules! each {
        ($($first:literal)+) => {$(
            if const { $first < R && is_first_of_pair($first, BITS % R) } {
                compare_pair(registers, $first, $first ^ (BITS % R), BITS / R);
            }
        )+};
    }
    each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}

const fn is_first_of_pair(register: usize, bits: usize) -> bool {
    register <= register ^ bits
}

/// Compares the lanes of two registers, or of one, whose numbers differ in the bits of `of_lane`.
#[cfg_attr(not(unoptimised), inline(always))]
fn compare_pair<V: Register>(registers: &mut [V], first: usize, second: usize, of_lane: usize) {
    let (a, b) = (registers[first], registers[second].exchange(of_lane));
    let (low, high) = (a.quick_min(b), a.quick_max(b));
    if of_lane == 0 {
        (registers[first], registers[second]) = (low, high);
    } else {
        let is_upper = a.lanes_with_bit(1 << of_lane.ilog2());
        registers[second] = low.when(is_upper, high).exchange(of_lane);
        registers[first] = high.when(is_upper, low);
    }
}
