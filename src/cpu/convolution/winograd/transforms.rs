//! The transforms of Winograd's F(4x4, 3x3), on a register of channels at a time.
//!
//! They evaluate and interpolate polynomials at 0, `A`, `-A`, `B`, `-B` and infinity. `A` and `B` lie on either side of 1, which keeps
//! their powers of like size, and those powers are exact in binary.

use crate::cpu::machine::isa::choose;
use crate::math::{Isa, Native, Vector};

const A: f64 = 0.625;
const B: f64 = 1.5;

/// For the points 0, `A` and `B`: one over the product of the distances to the other finite points.
const SCALES: [f64; 3] =
    [1.0 / (A * A * B * B), 0.5 / (A * A * (A * A - B * B)), 0.5 / (B * B * (B * B - A * A))];

/// A linear map of `N` numbers to `M`, which is applied down a square and then across it.
pub(super) trait Transform<const N: usize, const M: usize> {
    fn line<V: Vector>(x: [V; N]) -> [V; M];
}

/// `x * factor + term`.
#[inline(always)]
fn scaled<V: Vector>(x: V, factor: f64, term: V) -> V {
    x.mul_add(x.constant(factor), term)
}

/// From a tile of the input.
pub(super) struct Input;

impl Transform<6, 6> for Input {
    #[inline(always)]
    fn line<V: Vector>([d0, d1, d2, d3, d4, d5]: [V; 6]) -> [V; 6] {
        let (product, sum) = (A * A * B * B, A * A + B * B);
        let (even_a, odd_a) = (scaled(d2, -B * B, d4), scaled(d1, -B * B, d3));
        let (even_b, odd_b) = (scaled(d2, -A * A, d4), scaled(d1, -A * A, d3));
        [
            scaled(d0, product, scaled(d2, -sum, d4)),
            scaled(odd_a, A, even_a),
            scaled(odd_a, -A, even_a),
            scaled(odd_b, B, even_b),
            scaled(odd_b, -B, even_b),
            scaled(d1, product, scaled(d3, -sum, d5)),
        ]
    }
}

/// From a window of the weight. Its transpose leads to the gradient by that window.
pub(super) struct Weight;

impl Transform<3, 6> for Weight {
    #[inline(always)]
    fn line<V: Vector>([g0, g1, g2]: [V; 3]) -> [V; 6] {
        let (even_a, odd_a) = (scaled(g2, A * A * SCALES[1], g0 * SCALES[1]), g1 * (A * SCALES[1]));
        let (even_b, odd_b) = (scaled(g2, B * B * SCALES[2], g0 * SCALES[2]), g1 * (B * SCALES[2]));
        [g0 * SCALES[0], even_a + odd_a, even_a - odd_a, even_b + odd_b, even_b - odd_b, g2]
    }
}

impl Transform<6, 3> for Weight {
    #[inline(always)]
    fn line<V: Vector>([m0, m1, m2, m3, m4, m5]: [V; 6]) -> [V; 3] {
        let (even_a, even_b) = ((m1 + m2) * SCALES[1], (m3 + m4) * SCALES[2]);
        [
            scaled(m0, SCALES[0], even_a + even_b),
            scaled(m1 - m2, A * SCALES[1], (m3 - m4) * (B * SCALES[2])),
            scaled(even_a, A * A, scaled(even_b, B * B, m5)),
        ]
    }
}

/// To a tile of the result. Its transpose starts from the gradient of that tile.
pub(super) struct Output;

impl Transform<6, 4> for Output {
    #[inline(always)]
    fn line<V: Vector>([m0, m1, m2, m3, m4, m5]: [V; 6]) -> [V; 4] {
        let (even_a, odd_a, even_b, odd_b) = (m1 + m2, m1 - m2, m3 + m4, m3 - m4);
        [
            m0 + even_a + even_b,
            scaled(odd_a, A, odd_b * B),
            scaled(even_a, A * A, even_b * (B * B)),
            scaled(odd_a, A * A * A, scaled(odd_b, B * B * B, m5)),
        ]
    }
}

impl Transform<4, 6> for Output {
    #[inline(always)]
    fn line<V: Vector>([y0, y1, y2, y3]: [V; 4]) -> [V; 6] {
        let (even_a, odd_a) = (scaled(y2, A * A, y0), scaled(y3, A * A, y1));
        let (even_b, odd_b) = (scaled(y2, B * B, y0), scaled(y3, B * B, y1));
        [
            y0,
            scaled(odd_a, A, even_a),
            scaled(odd_a, -A, even_a),
            scaled(odd_b, B, even_b),
            scaled(odd_b, -B, even_b),
            y3,
        ]
    }
}

/// The distances between the rows of a square, between its columns, and to the next square.
pub(super) type Strides = [usize; 3];

/// Transforms `count` squares, each of whose entries is a run of `width` channels, a multiple of 16.
pub(super) fn apply<const N: usize, const M: usize, K: Transform<N, M>>(
    [count, width]: [usize; 2],
    source: (&[f32], Strides),
    target: (&mut [f32], Strides),
) {
    choose!(isa => on::<N, M, K, _>(isa, [count, width], source, target));
}

#[inline(never)]
fn on<const N: usize, const M: usize, K: Transform<N, M>, I: Isa>(
    isa: I,
    [count, width]: [usize; 2],
    (source, from): (&[f32], Strides),
    (target, to): (&mut [f32], Strides),
) {
    isa.enable(
        #[inline(always)]
        move || {
            let lanes = Native::<f32, I>::LEN;
            let mut half = [[Native::<f32, I>::load(isa, &source[..lanes]); N]; M];
            for square in 0..count {
                for channel in (0..width).step_by(lanes) {
                    for column in 0..N {
                        let (mut line, mut at) = (half[0], square * from[2] + channel + column * from[1]);
                        for entry in &mut line {
                            *entry = Native::<f32, I>::load(isa, &source[at..at + lanes]);
                            at += from[0];
                        }
                        let line = K::line(line);
                        for row in 0..M {
                            half[row][column] = line[row];
                        }
                    }
                    for (row, &line) in half.iter().enumerate() {
                        let mut at = square * to[2] + channel + row * to[0];
                        for entry in K::line(line) {
                            entry.store(&mut target[at..at + lanes]);
                            at += to[1];
                        }
                    }
                }
            }
        },
    );
}
