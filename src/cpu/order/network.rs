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
pub(super) fn sort<T: Lane, I: Isa>(isa: I, source: Option<&[T]>, target: &mut [T]) {
    #[inline(never)]
    fn padded<const R: usize, T: Lane, I: Isa>(isa: I, source: Option<&[T]>, target: &mut [T]) {
        isa.enable(
            #[inline(always)]
            || on::<R, Native<T, I>>(isa, source, target),
        );
    }
    let registers = target.len().div_ceil(Native::<T, I>::LEN);
    if const { !Native::<T, I>::HAS_MASKS } && target.len() < Native::<T, I>::LEN {
        if let Some(source) = source {
            target.copy_from_slice(source);
        }
        sort_singly(target);
    } else if const { I::REGISTERS / 2 == MOST_REGISTERS } && registers > 8 {
        padded::<MOST_REGISTERS, T, I>(isa, source, target);
    } else if registers > 4 {
        padded::<8, T, I>(isa, source, target);
    } else {
        padded::<4, T, I>(isa, source, target);
    }
}

pub(super) fn sort_singly<T: Lane>(elements: &mut [T]) {
    elements.sort_unstable_by(|a, b| if a < b { std::cmp::Ordering::Less } else { (b < a).cmp(&false) });
}

/// Pads the elements with infinities. Without masks, they must fill a register.
#[inline(always)]
fn on<const R: usize, V: Register>(isa: V::Isa, source: Option<&[V::Lane]>, target: &mut [V::Lane]) {
    let (len, infinity) = (target.len(), V::Lane::narrow(f64::INFINITY));
    let mut registers = [V::filled(isa, infinity); R];
    if const { V::HAS_MASKS } {
        let (source, mut ranks) = (&source.unwrap_or(target)[..len], registers[0].positions());
        let count = ranks.constant(len as u32 as f64);
        for k in 0..R {
            registers[k] =
                V::load_first(isa, &source[len.min(k * V::LEN)..]).when(ranks.lt(count), registers[k]);
            ranks = ranks + V::LEN as f64;
        }
        let registers = in_registers(registers);
        for k in 0..R {
            registers[k].overwrite_first(&mut target[len.min(k * V::LEN)..]);
        }
    } else {
        // A register that would pass the end is moved back to it, and drops the lanes that an earlier one has.
        let (source, last) = (&source.unwrap_or(target)[..len], len - V::LEN);
        for (k, register) in registers.iter_mut().enumerate() {
            let start = last.min(k * V::LEN);
            let x = V::load(isa, &source[start..][..V::LEN]);
            *register = register.when(x.positions().below((k * V::LEN - start) as u32 as f64), x);
        }
        let (registers, mut padded) = (in_registers(registers), [[infinity; R]; 16]);
        let padded = &mut padded.as_flattened_mut()[..R * V::LEN];
        for k in 0..R {
            registers[k].store(&mut padded[k * V::LEN..][..V::LEN]);
        }
        for k in 0..R {
            let start = last.min(k * V::LEN);
            V::load(isa, &padded[start..][..V::LEN]).store(&mut target[start..][..V::LEN]);
        }
    }
}

#[cfg_attr(not(unoptimised), inline(always))]
fn in_registers<const R: usize, V: Register>(mut registers: [V; R]) -> [V; R] {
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
    registers
}

/// Puts in order each two elements whose ranks differ in the bits of `BITS`.
#[cfg_attr(not(unoptimised), inline(always))]
fn compare<const BITS: usize, const R: usize, V: Register>(registers: &mut [V; R]) {
    // The compiler would not unroll a loop this long, and would then keep the registers in memory.
    macro_rules! each {
        ($($first:literal)+) => {$(
            if const { $first < R && is_first_of_pair($first, BITS % R) } {
                let second = const { $first ^ (BITS % R) };
                (registers[second], registers[$first]) = compare_pair::<BITS, R, V>(registers[$first], registers[second]);
            }
        )+};
    }
    each!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}

const fn is_first_of_pair(register: usize, bits: usize) -> bool {
    register <= register ^ bits
}

/// Compares the lanes of two registers, or of one, whose numbers differ in the bits of `BITS / R`. Returns the new
/// second register, and the first.
#[cfg_attr(not(unoptimised), inline(always))]
fn compare_pair<const BITS: usize, const R: usize, V: Register>(first: V, second: V) -> (V, V) {
    if const { BITS < R } {
        return (first.quick_max(second), first.quick_min(second));
    }
    let (other, upper) = (second.exchange(BITS / R), const { 1 << ((BITS / R) | 1).ilog2() });
    let (low, high) = (first.quick_min(other), first.quick_max(other));
    let new = high.where_bit(upper, low);
    if const { BITS.is_multiple_of(R) } {
        (new, new)
    } else {
        (low.where_bit(upper, high).exchange(BITS / R), new)
    }
}
