//! Each kernel of convolution, against its definition.

use std::ops::{Add, Mul};

use num_complex::Complex;

use super::*;
use crate::backend::FusedOp;
use crate::backend::convolution::{Convolution, ConvolutionOp, Finish};
use crate::backend::window::WindowAxis;

pub(super) const OPS: [ConvolutionOp; 3] = {
    use ConvolutionOp::*;
    [Forward(Finish::Identity), Transposed(Finish::Identity), ByWeight]
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    of: Convolution,
    images: usize,
    inputs: usize,
    outputs: usize,
}

fn axis(input: usize, size: usize, stride: usize, dilation: usize, [pad, after]: [usize; 2]) -> WindowAxis {
    let reach = (size - 1) * dilation + 1;
    let input = input.max(reach.saturating_sub(pad + after));
    WindowAxis { input, output: (input + pad + after - reach) / stride + 1, size, stride, dilation, pad }
}

impl Case {
    /// A square window on a plane, with `[size, stride, pad]`.
    pub(super) fn flat(
        [images, groups, inputs, outputs]: [usize; 4],
        lens: [usize; 2],
        window: [usize; 3],
    ) -> Self {
        let [h, w] = lens.map(|len| axis(len, window[0], window[1], 1, [window[2]; 2]));
        Self { of: Convolution { axes: [WindowAxis::UNIT, h, w], groups }, images, inputs, outputs }
    }

    /// Of a kind that some kernel is written for, with at most about `budget` multiplications.
    fn any(rng: &mut Rng, budget: usize) -> Self {
        let kind = rng.u8(..6);
        loop {
            let (rank, longest) =
                (rng.choice([1, 2, 2, 2, 3]).unwrap(), rng.choice([3, 9, 30, 300]).unwrap());
            let mut axes = [WindowAxis::UNIT; 3];
            for slot in &mut axes[if kind == 0 { 1 } else { 3 - rank }..] {
                let (len, pad) = (rng.usize(1..=longest), [rng.usize(..3), rng.usize(..4)]);
                *slot = match kind {
                    0 => axis(len, 3, 1, 1, pad),
                    1 => axis(len, 1, 1, 1, [0, 0]),
                    _ => {
                        let [stride, dilation] =
                            [(); 2].map(|()| rng.choice([1, 1, 1, 2, 2, 3, 4, 6]).unwrap());
                        axis(len, rng.usize(1..=5), stride, dilation, pad)
                    }
                };
            }
            let [groups, inputs, outputs] = match kind {
                0 => [rng.usize(1..3), rng.usize(16..80), rng.usize(12..40)],
                1 => [1, rng.usize(1..40), rng.usize(1..40)],
                2 => [rng.usize(2..40), 1, 1],
                3 => [rng.usize(1..4), rng.usize(1..4), rng.usize(1..15)],
                _ => [rng.usize(1..3), rng.usize(1..70), rng.usize(1..40)],
            };
            let case = Self { of: Convolution { axes, groups }, images: rng.usize(1..5), inputs, outputs };
            let [x, w, y] = case.dims().map(|dims| dims.into_iter().fold(1, usize::saturating_mul));
            if y.saturating_mul(w / (groups * outputs)).max(x.saturating_mul(20))
                <= budget * if kind == 0 { 3 } else { 1 }
            {
                return case;
            }
        }
    }

    /// The shapes of `x`, `w` and `y`.
    fn dims(&self) -> [[usize; 5]; 3] {
        let Self { of: Convolution { axes: [d, h, w], groups }, images, inputs, outputs } = *self;
        [
            [images, groups * inputs, d.input, h.input, w.input],
            [groups * outputs, inputs, d.size, h.size, w.size],
            [images, groups * outputs, d.output, h.output, w.output],
        ]
    }

    /// Which of `x`, `w` and `y` are the operands, and which is the result.
    fn roles(op: ConvolutionOp) -> [usize; 3] {
        match op {
            ConvolutionOp::Forward(_) => [0, 1, 2],
            ConvolutionOp::Transposed(_) => [2, 1, 0],
            ConvolutionOp::ByWeight => [0, 2, 1],
        }
    }

    pub(super) fn operands(&self, op: ConvolutionOp, mut make: impl FnMut(&[usize]) -> Host) -> [Host; 2] {
        [0, 1].map(|operand| make(&self.dims()[Self::roles(op)[operand]]))
    }

    pub(super) fn run(&self, op: ConvolutionOp, operands: &[Host]) -> Host {
        Host::fused(FusedOp::Convolution(op, self.of), &operands.iter().collect::<Vec<_>>()).unwrap()
    }

    /// The definition, on row-major operands.
    fn sums<T: Copy + Default + Add<Output = T> + Mul<Output = T>>(
        &self,
        op: ConvolutionOp,
        [a, b]: [&[T]; 2],
    ) -> Vec<T> {
        // The positions in `x`, `w` and `y` of each product within one pair of channels.
        let mut meetings = vec![[0; 3]];
        for WindowAxis { input, output, size, stride, dilation, pad } in self.of.axes {
            let pairs = (0..output)
                .flat_map(|o| (0..size).map(move |k| [(o * stride + k * dilation).wrapping_sub(pad), k, o]));
            let pairs: Vec<_> = pairs.filter(|at| at[0] < input).collect();
            let extend = |[x, w, y]: [usize; 3]| {
                pairs.iter().map(move |[i, k, o]| [x * input + i, w * size + k, y * output + o])
            };
            meetings = meetings.into_iter().flat_map(extend).collect();
        }
        let (dims, [first, second, result]) = (self.dims(), Self::roles(op));
        let meetings: Vec<_> = meetings.iter().map(|at| (at[first], at[second], at[result])).collect();
        let mut sums = vec![T::default(); dims[result].iter().product()];
        for image in 0..self.images {
            for output in 0..dims[2][1] {
                for input in 0..self.inputs {
                    let planes = [
                        image * dims[0][1] + output / self.outputs * self.inputs + input,
                        output * self.inputs + input,
                        image * dims[2][1] + output,
                    ];
                    let start = |role: usize| planes[role] * dims[role][2..].iter().product::<usize>();
                    let (a, b, sums) = (&a[start(first)..], &b[start(second)..], &mut sums[start(result)..]);
                    for &(i, j, k) in &meetings {
                        sums[k] = sums[k] + a[i] * b[j];
                    }
                }
            }
        }
        sums
    }
}

fn noise(rng: &mut Rng) -> Scalar {
    Scalar::Complex(2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0)
}

fn any_layout(rng: &mut Rng, dtype: DType, dims: &[usize], value: fn(&mut Rng) -> Scalar) -> Host {
    if rng.u8(..3) == 0 {
        return dense(rng, dtype, &[0, 2, 3, 4, 1].map(|axis| dims[axis]), value).move_axis(4, 1);
    }
    strided(rng, dtype, dims, value)
}

#[test]
fn floats_match_the_definition() {
    for_each_case(if cfg!(debug_assertions) { 30 } else { 300 }, |rng| {
        let case = Case::any(rng, if cfg!(debug_assertions) { 100_000 } else { 2_000_000 });
        let dtype = any_dtype(rng, DType::is_float);
        let finish = rng.choice([Finish::Identity, Finish::Relu]).unwrap();
        for op in [ConvolutionOp::Forward(finish), ConvolutionOp::Transposed(finish), ConvolutionOp::ByWeight]
        {
            let mut operands = case.operands(op, |dims| any_layout(rng, dtype, dims, noise)).to_vec();
            let mut expected = case.sums(op, [&doubles(&operands[0]), &doubles(&operands[1])]);
            let (scale, dims) =
                (expected.iter().fold(1.0, |most, x| x.abs().max(most)), case.dims()[Case::roles(op)[2]]);
            if op != ConvolutionOp::ByWeight && rng.bool() {
                operands.push(strided(rng, dtype, &[dims[1]], noise));
                let planes = expected
                    .chunks_mut(dims[2..].iter().product())
                    .zip(doubles(&operands[2]).into_iter().cycle());
                planes.for_each(|(plane, bias)| plane.iter_mut().for_each(|sum| *sum += bias));
            }
            let floor = if op == op.unfinished() { f64::NEG_INFINITY } else { 0.0 };
            let tolerance = match dtype {
                DType::F64 => 1e-13,
                DType::F32 => 1e-5,
                DType::F16 => 2e-3,
                _ => 1e-2,
            };
            let actual = case.run(op, &operands);
            assert_eq!((actual.dtype, actual.dims()), (dtype, &dims[..]));
            for (index, (a, b)) in doubles(&actual).into_iter().zip(expected).enumerate() {
                assert!(
                    (a - b.max(floor)).abs() <= tolerance * scale,
                    "{index}: {a}, not {b}, in {dtype} {op:?} {case:?}"
                );
            }
        }
    });
}

#[test]
fn integers_are_exact_and_wrap() {
    for_each_case(20, |rng| {
        let (case, dtype) = (Case::any(rng, 30_000), any_dtype(rng, DType::is_integer));
        let value = rng.choice([small as fn(&mut Rng) -> Scalar, |rng| Scalar::Signed(rng.i64(..))]).unwrap();
        let op = rng.choice(OPS).unwrap();
        let operands =
            case.operands(op, |dims| any_layout(rng, DType::I64, dims, value).cast(dtype).unwrap());
        let [a, b] = operands.clone().map(|x| {
            values::<i64>(&x.cast(DType::I64).unwrap())
                .into_iter()
                .map(std::num::Wrapping)
                .collect::<Vec<_>>()
        });
        let sums = case.sums(op, [&a, &b]);
        let expected =
            Host::from_iter(&[sums.len()], sums.iter().map(|sum| sum.0)).unwrap().cast(dtype).unwrap();
        let [actual, expected] =
            [case.run(op, &operands), expected].map(|x| values::<i64>(&x.cast(DType::I64).unwrap()));
        assert!(actual == expected, "{dtype} {op:?} {case:?}");
    });
}

#[test]
fn complex_numbers_match_the_definition() {
    for_each_case(6, |rng| {
        let (case, op) = (Case::any(rng, 20_000), rng.choice(OPS).unwrap());
        let operands = case.operands(op, |dims| any_layout(rng, DType::C128, dims, small));
        let expected = case.sums::<Complex<f64>>(op, [&values(&operands[0]), &values(&operands[1])]);
        assert!(values::<Complex<f64>>(&case.run(op, &operands)) == expected, "{op:?} {case:?}");
    });
}

/// `docs/accuracy.md` states these bounds.
#[test]
fn winograd_keeps_its_error_bound() {
    let (rng, case) = (&mut Rng::with_seed(1), Case::flat([1, 1, 70, 36], [13, 18], [3, 1, 1]));
    for (op, offset) in OPS.into_iter().zip([0.0, 1.0, 0.0]) {
        let operands = case.operands(op, |dims| {
            dense(rng, DType::F32, dims, |rng| Scalar::Float(2.0 * rng.f64() - 1.0 + offset))
        });
        let [a, b] = operands.each_ref().map(doubles);
        let sizes = case.sums(
            op,
            [&a, &b].map(|x| x.iter().map(|x| x.abs()).collect::<Vec<_>>()).each_ref().map(|x| &x[..]),
        );
        let errors = doubles(&case.run(op, &operands))
            .into_iter()
            .zip(case.sums(op, [&a, &b]))
            .map(|(a, b)| (a - b).abs());
        let worst = errors.fold(0.0, f64::max) / sizes.into_iter().fold(0.0, f64::max);
        println!("{op:?} {}", worst * 2f64.powi(24));
        assert!(worst <= 64.0 / 2f64.powi(24), "{op:?} errs by {worst}");
    }
}

#[test]
fn an_infinity_reaches_only_the_results_whose_windows_hold_it() {
    let cases =
        [Case::flat([1, 1, 32, 32], [12, 12], [3, 1, 1]), Case::flat([2, 1, 1, 1], [12, 12], [3, 1, 0])];
    for (case, op) in cases.into_iter().flat_map(|case| OPS.map(|op| (case, op))) {
        let mut operands = case.operands(op, |dims| Host::from_iter(dims, std::iter::repeat(1f32)).unwrap());
        operands[0].as_mut_slice::<f32>().unwrap()[5 * 12] = f32::INFINITY;
        let expected = case.sums(op, [&doubles(&operands[0]), &doubles(&operands[1])]);
        assert!(doubles(&case.run(op, &operands)) == expected, "{op:?}");
    }
}

#[test]
fn a_sum_of_no_terms_is_the_bias() {
    let case = Case::flat([1, 1, 0, 2], [1, 2], [1, 1, 0]);
    let op = ConvolutionOp::Forward(Finish::Relu);
    let [x, w] = case.operands(op, |dims| Host::from_vec::<f32>(dims, vec![]).unwrap());
    let y = case.run(op, &[x, w, Host::from_vec(&[2], vec![-1f32, 3.0]).unwrap()]);
    assert_holds(&y, &[1, 2, 1, 1, 2], &[0f32, 0.0, 3.0, 3.0], case);
}

#[test]
fn a_weight_that_dwarfs_the_input_is_taken_in_parts() {
    let (rng, case) = (&mut Rng::with_seed(2), Case::flat([1, 1, 90, 91], [2, 2], [3, 1, 1]));
    for op in &OPS[..2] {
        let mut operands = case
            .operands(*op, |dims| dense(rng, DType::F16, dims, |rng| Scalar::Signed(rng.i64(-1..=1))))
            .to_vec();
        let sums = case.sums(*op, [&doubles(&operands[0]), &doubles(&operands[1])]);
        operands.push(dense(rng, DType::F16, &[sums.len() / 4], small));
        let bias = doubles(&operands[2]);
        let expected: Vec<_> = sums.iter().enumerate().map(|(index, sum)| sum + bias[index / 4]).collect();
        assert_eq!(doubles(&case.run(*op, &operands)), expected, "{op:?}");
    }
}
