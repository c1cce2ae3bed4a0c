//! The elementary functions of complex numbers, from the vector kernels of real ones.
//!
//! Each is first found by a formula that holds for ordinary numbers, and gives NaN or infinity for the others. Those few
//! are then found again by `math::complex`, one at a time.

use std::f64::consts::{LN_2, LN_10};

use num_complex::Complex;

use super::functions::{self, Atan2};
use crate::backend::UnaryOp::{self, *};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::traversal::convert;
use crate::storage::{Output, Slice};

/// So many numbers' parts are held on the stack at a time.
const BLOCK: usize = 128;

/// A real number for each of a block.
type Part = [f64; BLOCK];

/// Runs an op on a slice: that of a real kernel, or of the scalar code for complex numbers.
type Run<'a> = &'a dyn Fn(UnaryOp, Slice<'_>, &mut Output<'_>);

/// Whether [`append`] takes this op.
pub(crate) const fn has_formula(op: UnaryOp) -> bool {
    !matches!(op, Neg | Conj | Re | Im | Abs | Square | IsNan | IsInfinite | IsFinite)
}

/// Appends the results of `op`, computed in `f64`.
pub(super) fn append(op: UnaryOp, input: Slice<'_>, run: Run<'_>, output: &mut Output<'_>) {
    let ([numbers, results], [x, y]) = (&mut [[Complex::<f64>::ZERO; BLOCK]; 2], &mut [[0.0; BLOCK]; 2]);
    for first in (0..input.len()).step_by(BLOCK) {
        let len = BLOCK.min(input.len() - first);
        let (numbers, results) = (&mut numbers[..len], &mut results[..len]);
        Output::overwrite(numbers, |numbers| convert::append(input.part(first, len), numbers));
        for (k, z) in numbers.iter().enumerate() {
            // Within these limits no product of two parts overflows or underflows.
            let is_ordinary = |part: f64| (part == 0.0) | (part.abs() > 1e-70) & (part.abs() < 1e70);
            let is_ordinary = is_ordinary(z.re) & is_ordinary(z.im);
            [x[k], y[k]] = [only_if(is_ordinary, z.re), only_if(is_ordinary, z.im)];
        }
        let [re, im] = &Block { len, run }.apply(op, x, y);
        for (k, result) in results.iter_mut().enumerate() {
            *result = Complex::new(re[k], im[k]);
            if !result.is_finite() {
                Output::overwrite(std::slice::from_mut(result), |result| {
                    run(op, Slice::new(&numbers[k..=k]), result)
                });
            }
        }
        convert::append(Slice::new(results), output);
    }
}

#[inline(always)]
fn only_if(holds: bool, value: f64) -> f64 {
    if holds { value } else { f64::NAN }
}

struct Block<'a> {
    len: usize,
    run: Run<'a>,
}

impl Block<'_> {
    /// The parts of `op` of `x + iy`. The formulas are those of `math::complex`.
    fn apply(&self, op: UnaryOp, x: &Part, y: &Part) -> [Part; 2] {
        match op {
            // A circular function is its hyperbolic twin with the parts exchanged.
            Sin | Tan | Asinh | Atan => {
                let twin = match op {
                    Sin => Sinh,
                    Tan => Tanh,
                    Asinh => Asin,
                    _ => Atanh,
                };
                let [im, re] = self.apply(twin, y, x);
                [re, im]
            }
            Cos => self.apply(Cosh, &self.real(Neg, y), x),
            Sign => {
                let modulus = self.modulus(x, y);
                [self.over(x, &modulus), self.over(y, &modulus)]
            }
            Recip => {
                // A quotient has its own rule for the sign of a zero.
                let squares = self.squares(&self.each(|k| only_if(x[k] * y[k] != 0.0, x[k])), y);
                [self.over(x, &squares), self.over(&self.real(Neg, y), &squares)]
            }
            Sqrt => self.root(x, y),
            Rsqrt => {
                let [re, im] = self.root(x, y);
                self.apply(Recip, &re, &im)
            }
            Exp => {
                let size = self.real(Exp, x);
                [Cos, Sin].map(|op| self.times(&size, &self.real(op, y)))
            }
            ExpM1 => {
                let ([re, im], growth) = (self.apply(Exp, x, y), self.real(ExpM1, x));
                let (cos, half) = (self.real(Cos, y), self.real(Sin, &self.each(|k| y[k] / 2.0)));
                let near = |k: usize| growth[k] * cos[k] - 2.0 * half[k] * half[k];
                [self.each(|k| if x[k].abs() > 1.0 { re[k] - 1.0 } else { near(k) }), im]
            }
            Sigmoid => {
                let toward_decay = |part: &Part| self.each(|k| if x[k] < 0.0 { part[k] } else { -part[k] });
                let [re, im] = self.apply(Exp, &toward_decay(x), &toward_decay(y));
                let [a, b] = self.apply(Recip, &self.each(|k| re[k] + 1.0), &im);
                [
                    self.each(|k| if x[k] < 0.0 { re[k] * a[k] - im[k] * b[k] } else { a[k] }),
                    self.each(|k| if x[k] < 0.0 { -b[k] } else { b[k] }),
                ]
            }
            Ln | Log2 | Log10 => {
                let squares = self.squares(x, y);
                let larger =
                    self.each(|k| if x[k].abs() > y[k].abs() { x[k].abs() } else { y[k].abs() } - 1.0);
                let smaller = self.each(|k| if x[k].abs() > y[k].abs() { y[k] } else { x[k] });
                let (near, far) = (self.ln_squares_near_one(&larger, &smaller), self.real(Ln, &squares));
                let re = self.each(
                    |k| if (squares[k] > 0.5625) & (squares[k] < 2.25) { near[k] } else { far[k] } / 2.0,
                );
                let base = [if op == Log2 { LN_2 } else { LN_10 }; BLOCK];
                [re, self.angle(y, x)].map(|part| if op == Ln { part } else { self.over(&part, &base) })
            }
            Ln1p => {
                let ([far, im], near) =
                    (self.apply(Ln, &self.each(|k| x[k] + 1.0), y), self.ln_squares_near_one(x, y));
                [self.each(|k| if x[k] * x[k] + y[k] * y[k] < 0.25 { near[k] / 2.0 } else { far[k] }), im]
            }
            Sinh | Cosh => {
                let [first, second] = if op == Sinh { [Sinh, Cosh] } else { [Cosh, Sinh] };
                [(first, Cos), (second, Sin)]
                    .map(|(of_x, of_y)| self.times(&self.real(of_x, x), &self.real(of_y, y)))
            }
            Tanh => {
                let [sinh, cosh, tan] =
                    [(Sinh, x), (Cosh, x), (Tan, y)].map(|(op, part)| self.real(op, part));
                let scaled = self.each(|k| only_if(x[k].abs() < 16.0, (1.0 + tan[k] * tan[k]) * sinh[k]));
                let divisor = self.each(|k| 1.0 + scaled[k] * sinh[k]);
                [self.over(&self.times(&scaled, &cosh), &divisor), self.over(&tan, &divisor)]
            }
            Asin | Acos | Acosh => {
                let [a_re, a_im] = self.root(&self.each(|k| 1.0 - x[k]), &self.real(Neg, y));
                let [b_re, b_im] = self.root(&self.each(|k| x[k] + 1.0), y);
                let size =
                    self.real(Asinh, &self.each(|k| (a_re[k] * b_im[k]).abs() + (a_im[k] * b_re[k]).abs()));
                let signed = |part: &Part| self.each(|k| part[k].copysign(y[k]));
                if op == Asin {
                    return [
                        self.angle(x, &self.each(|k| a_re[k] * b_re[k] - a_im[k] * b_im[k])),
                        signed(&size),
                    ];
                }
                let angle = self.times(&self.angle(&a_re, &b_re), &[2.0; BLOCK]);
                if op == Acos { [angle, self.real(Neg, &signed(&size))] } else { [size, signed(&angle)] }
            }
            Atanh => {
                let (size, gap) = (self.real(Abs, x), self.each(|k| 1.0 - x[k].abs()));
                let ratio = self.over(&self.times(&size, &[4.0; BLOCK]), &self.squares(&gap, y));
                let across = self.each(|k| gap[k] * (1.0 + size[k]) - y[k] * y[k]);
                let (re, im) = (self.real(Ln1p, &ratio), self.angle(&self.times(y, &[2.0; BLOCK]), &across));
                [self.each(|k| (re[k] / 4.0).copysign(x[k])), self.each(|k| (im[k] / 2.0).copysign(y[k]))]
            }
            _ => unreachable!("the typed front end admits no {op:?} on complex numbers"),
        }
    }

    #[inline(always)]
    fn each(&self, value: impl Fn(usize) -> f64) -> Part {
        let (mut part, mut k) = ([0.0; BLOCK], 0);
        while k < self.len.min(BLOCK) {
            part[k] = value(k);
            k += 1;
        }
        part
    }

    #[inline(never)]
    fn real(&self, op: UnaryOp, part: &Part) -> Part {
        let mut results = [0.0; BLOCK];
        Output::overwrite(&mut results[..self.len], |results| {
            (self.run)(op, Slice::new(&part[..self.len]), results)
        });
        results
    }

    #[inline(never)]
    fn angle(&self, y: &Part, x: &Part) -> Part {
        let (mut angles, parts) = ([0.0; BLOCK], [y, x].map(|part| Slice::new(&part[..self.len])));
        Output::overwrite(&mut angles[..self.len], |angles| functions::kernel::<Atan2, f64>(&parts, angles));
        angles
    }

    #[inline(never)]
    fn times(&self, a: &Part, b: &Part) -> Part {
        self.each(|k| a[k] * b[k])
    }

    #[inline(never)]
    fn over(&self, a: &Part, b: &Part) -> Part {
        vectorized::<256, _>(
            #[inline(always)]
            || self.each(|k| a[k] / b[k]),
        )
    }

    #[inline(never)]
    fn squares(&self, x: &Part, y: &Part) -> Part {
        self.each(|k| x[k] * x[k] + y[k] * y[k])
    }

    fn modulus(&self, x: &Part, y: &Part) -> Part {
        self.real(Sqrt, &self.squares(x, y))
    }

    #[inline(never)]
    fn root(&self, x: &Part, y: &Part) -> [Part; 2] {
        let modulus = self.modulus(x, y);
        let larger = self.real(Sqrt, &self.each(|k| (x[k].abs() + modulus[k]) / 2.0));
        let smaller = self.over(&self.each(|k| y[k].abs() / 2.0), &larger);
        [
            self.each(|k| if x[k] >= 0.0 { larger[k] } else { smaller[k] }),
            self.each(|k| if x[k] >= 0.0 { smaller[k] } else { larger[k] }.copysign(y[k])),
        ]
    }

    /// `ln((1 + x)^2 + y^2)`, which keeps the digits of a result near zero.
    #[inline(never)]
    fn ln_squares_near_one(&self, x: &Part, y: &Part) -> Part {
        let excess = vectorized::<256, _>(
            #[inline(always)]
            || {
                self.each(
                    #[inline(always)]
                    |k| x[k].mul_add(x[k], 2.0 * x[k] + y[k] * y[k]) + y[k].mul_add(y[k], -(y[k] * y[k])),
                )
            },
        );
        self.real(Ln1p, &excess)
    }
}
