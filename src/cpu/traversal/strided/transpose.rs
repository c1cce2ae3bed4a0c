//! Transposing a plane in vector registers.

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u16x8, u32x4, u64x2};

use super::bytes::{Bytes, Plain};
use super::plane::Plane;
use crate::cpu::machine::isa::dispatch_256;
use crate::cpu::machine::prefetch::{prefetch, prefetch_far};
use crate::math::Register;
use crate::storage::nest::{Axis, Position};

/// The source's columns are taken this many at a time, or if they are short, four times as many.
const BAND: usize = 64;

/// How many of the source's rows ahead are prefetched.
const AHEAD: isize = 16;

/// Whether the plane is contiguous along its rows in the source and along its columns in the target, and holds a square.
pub(super) fn takes(Plane { item, rows, columns }: Plane) -> bool {
    matches!(item, 1 | 2 | 4 | 8)
        && [rows.strides[0], columns.strides[1]] == [item as isize; 2]
        && rows.len.min(columns.len) * item >= 16
}

pub(super) fn copy(bytes: &mut Bytes<'_>, plane: Plane, origin: Position) {
    // Only AVX-512 shuffles a whole register in one step.
    #[cfg(target_arch = "x86_64")]
    if let crate::cpu::machine::isa::Level::Avx512(isa) = crate::cpu::machine::isa::level()
        && plane.item >= 4
        && plane.rows.len.min(plane.columns.len) * plane.item >= 64
    {
        use crate::math::{Avx512, Isa, Native};
        return isa.enable(
            #[inline(always)]
            || match plane.item {
                4 => in_squares::<16, 16, Native<f32, Avx512>>(isa, bytes, plane, origin),
                _ => in_squares::<8, 8, Native<f64, Avx512>>(isa, bytes, plane, origin),
            },
        );
    }
    // Lines that are a multiple of a page apart share a set of the cache, so each is best read or written at once.
    let is_crowded =
        [plane.columns.strides[0], plane.rows.strides[1]].iter().any(|stride| stride % 1024 == 0);
    let has_lines = is_crowded && plane.rows.len.min(plane.columns.len) * plane.item >= 64;
    macro_rules! kernel {
        ($side:literal, $lanes:literal, $Register:ident) => {
            |bytes, plane, origin| dispatch_256!(simd => in_squares::<$side, $lanes, Narrow<_, $Register<_>>>(simd, bytes, plane, origin))
        };
    }
    let kernel: fn(&mut Bytes<'_>, Plane, Position) = match (plane.item, has_lines) {
        (1, _) => kernel!(16, 16, u8x16),
        (2, _) => kernel!(8, 8, u16x8),
        (4, false) => kernel!(4, 4, u32x4),
        (4, true) => kernel!(16, 4, u32x4),
        (_, false) => kernel!(2, 2, u64x2),
        (_, true) => kernel!(8, 2, u64x2),
    };
    kernel(bytes, plane, origin);
}

/// A register that is one row of a square of elements.
trait Row: Copy {
    type Element;
    type Isa: Copy;

    fn read(isa: Self::Isa, elements: &[Self::Element]) -> Self;
    fn write(self, elements: &mut [Self::Element]);
    /// The lanes of the two in turn.
    fn shuffle(self, other: Self) -> (Self, Self);
}

/// A register of 128 bits, which every instruction set shuffles in one step.
#[derive(Clone, Copy)]
struct Narrow<S, V>(V, std::marker::PhantomData<S>);

impl<S: Simd, V: SimdBase<S>> Row for Narrow<S, V> {
    type Element = V::Element;
    type Isa = S;

    #[inline(always)]
    fn read(isa: S, elements: &[V::Element]) -> Self {
        Self(V::from_slice(isa, elements), Default::default())
    }

    #[inline(always)]
    fn write(self, elements: &mut [V::Element]) {
        self.0.store_slice(elements);
    }

    #[inline(always)]
    fn shuffle(self, other: Self) -> (Self, Self) {
        let (low, high) = self.0.interleave(other.0);
        (Self(low, self.1), Self(high, self.1))
    }
}

impl<V: Register> Row for V {
    type Element = V::Lane;
    type Isa = V::Isa;

    #[inline(always)]
    fn read(isa: V::Isa, elements: &[V::Lane]) -> Self {
        V::load(isa, elements)
    }

    #[inline(always)]
    fn write(self, elements: &mut [V::Lane]) {
        self.store(elements);
    }

    #[inline(always)]
    fn shuffle(self, other: Self) -> (Self, Self) {
        self.interleave(other)
    }
}

/// Copies squares with a side of `N`, in registers of `LANES`. Those at the far edges overlap their neighbours.
#[inline(always)]
fn in_squares<const N: usize, const LANES: usize, V: Row<Element: Plain>>(
    isa: V::Isa,
    bytes: &mut Bytes<'_>,
    Plane { item, rows, columns }: Plane,
    origin: Position,
) {
    let (from_step, to_step) = (columns.strides[0], rows.strides[1]);
    let (along, across) =
        if rows.len < BAND / 2 && columns.len > rows.len { (columns, rows) } else { (rows, columns) };
    let (most, steps) =
        (if across.len < BAND / 2 { 4 * BAND } else { BAND }, along.strides.map(|step| step * N as isize));
    let mut band = 0;
    while band < along.len {
        band = band.min(along.len - N);
        let squares = Axis { len: most.min(along.len - band) / N, strides: steps };
        for line in 0..across.len.div_ceil(N) {
            let at = across.advance(along.advance(origin, band), (line * N).min(across.len - N));
            let (mut from, mut to) = ([at[0]; N], [at[1]; N]);
            for k in 1..N {
                from[k] = from[k - 1].wrapping_add_signed(from_step);
                to[k] = to[k - 1].wrapping_add_signed(to_step);
            }
            // No processor foresees so many short runs, each on its own page.
            if most == BAND && from_step.unsigned_abs() > BAND * item {
                for start in from {
                    let ahead = start.wrapping_add_signed(from_step.wrapping_mul(AHEAD));
                    prefetch(bytes.source.as_ptr().wrapping_add(ahead), squares.len * N * item);
                }
            }
            // Nor does it foresee the next cache line of so many rows of the target. If those share a set of the cache,
            // what is fetched early only evicts the rest.
            let is_scattered = most == BAND && to_step.unsigned_abs() > BAND * item && to_step % 1024 != 0;
            if is_scattered && (line * N * item).is_multiple_of(64) {
                for row in 0..(squares.len * N) as isize {
                    prefetch_far(
                        bytes.target.as_ptr().wrapping_add(at[1] + 192).wrapping_offset(row * to_step),
                    );
                }
            }
            bytes.walk(
                squares,
                from,
                to,
                #[inline(always)]
                |square| transposed::<N, LANES, V>(isa, square),
            );
        }
        band += squares.len * N;
    }
}

#[inline(always)]
fn transposed<const N: usize, const LANES: usize, V: Row<Element: Plain>>(
    isa: V::Isa,
    lines: [[V::Element; N]; N],
) -> [[V::Element; N]; N] {
    let mut turned = lines;
    for part in 0..(N / LANES).pow(2) {
        let (top, left) = (part % (N / LANES) * LANES, part / (N / LANES) * LANES);
        let mut square = [V::read(isa, &lines[top][left..left + LANES]); LANES];
        for k in 1..LANES {
            square[k] = V::read(isa, &lines[top + k][left..left + LANES]);
        }
        // Each perfect shuffle of the square rotates the bits of an element's index by one.
        for _ in 0..LANES.ilog2() {
            let before = square;
            for k in 0..LANES / 2 {
                (square[2 * k], square[2 * k + 1]) = before[k].shuffle(before[k + LANES / 2]);
            }
        }
        for k in 0..LANES {
            square[k].write(&mut turned[left + k][top..top + LANES]);
        }
    }
    turned
}
