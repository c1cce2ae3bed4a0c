//! Values and two orders of gradients against PyTorch's. `scripts/record_windows.py` defines the operands and the losses.

use serde_json::Value;
use tenshape::Activation;
use tenshape::prelude::*;

use super::settings::{Settings, channels_last};
use crate::common::layouts::{Dynamic, on_each_backend};
use crate::common::{assert_close, dims};

on_each_backend!(convolutions_match_pytorch, transposed_convolutions_match_pytorch, pools_match_pytorch);

struct Case {
    line: Value,
    settings: Settings,
}

fn cases(op: &str) -> Vec<Case> {
    let lines = include_str!("../../data/windows/recorded.jsonl").lines();
    let lines =
        lines.map(|line| serde_json::from_str::<Value>(line).unwrap()).filter(|line| line["op"] == op);
    let cases: Vec<_> = lines
        .map(|line| {
            let settings = Settings {
                size: dims(&line["size"]),
                stride: dims(&line["stride"]),
                dilation: dims(&line["dilation"]),
                pad: serde_json::from_value(line["pad"].clone()).unwrap(),
                output_pad: dims(&line["output_pad"]),
                groups: serde_json::from_value(line["groups"].clone()).unwrap(),
                same: line["same"] == true,
                ceil: line["ceil"] == true,
                exclude_pad: line["exclude_pad"] == true,
            };
            Case { line, settings }
        })
        .collect();
    assert_eq!(cases.len(), 60);
    cases
}

fn pattern<T: Float>(shape: &[usize], seed: usize) -> Dynamic<T> {
    let element = |k: usize| T::from(((k * k + (2 * seed + 3) * k + seed) % 101 % 7) as i32 - 3).unwrap();
    Tensor::from_vec(shape, (0..shape.iter().product()).map(element).collect()).unwrap()
}

impl Case {
    fn channel_axis(&self) -> usize {
        dims(&self.line["input"]).len() - self.settings.size.len() - 1
    }

    fn operands<T: Float>(&self) -> Vec<Dynamic<T>> {
        let (input, Settings { size, groups, .. }) = (dims(&self.line["input"]), &self.settings);
        let (channels, outputs) =
            (input[self.channel_axis()], self.line["outputs"].as_u64().unwrap() as usize);
        let weighted =
            |leading: [usize; 2]| vec![input.clone(), [&leading, &size[..]].concat(), vec![outputs]];
        let shapes = match self.line["op"].as_str().unwrap() {
            "conv" => weighted([outputs, channels / groups]),
            "conv_transpose" => weighted([channels, outputs / groups]),
            _ => vec![input],
        };
        shapes.iter().enumerate().map(|(seed, shape)| pattern(shape, seed)).collect()
    }

    fn apply<T: Float, B: Backend>(&self, operands: &[Dynamic<T, B>]) -> Dynamic<T, B> {
        let activation = if self.line["relu"] == true { Activation::Relu } else { Activation::Identity };
        match (self.line["op"].as_str().unwrap(), operands) {
            ("conv", [x, w, bias]) => self.settings.conv(x, [w, bias], activation),
            ("conv_transpose", [x, w, bias]) => self.settings.conv_transpose(x, [w, bias], activation),
            ("max_pool", _) => self.settings.max_pool(&operands[0]),
            _ => self.settings.avg_pool(&operands[0]),
        }
    }

    fn loss<T: Float, B: Backend>(&self, operands: &[Dynamic<T, B>]) -> Tensor<T, (), B> {
        let y = self.apply(operands);
        ((y.square() + &y) * pattern::<T>(y.dims(), 3)).sum()
    }

    fn check<B: Backend>(&self, operands: &Vec<Dynamic<f32, B>>) {
        let compare = |actual: &Dynamic<f32, B>, shape: &[usize], elements: &Value, what: &str| {
            let expected =
                Tensor::from_vec(shape, serde_json::from_value::<Vec<f32>>(elements.clone()).unwrap())
                    .unwrap();
            assert_close(&actual.to_cpu(), &expected, 2e-5, format_args!("{what} of {}", self.line));
        };
        compare(&self.apply(operands), &dims(&self.line["shape"]), &self.line["result"], "the result");
        let first = value_and_grad(operands, |operands| self.loss(operands)).1;
        let (_, second) = value_and_grad(operands, |operands| {
            let first = value_and_grad(operands, |operands| self.loss(operands)).1;
            first.iter().map(|g| (g * pattern::<f32>(g.dims(), 4)).sum()).reduce(|a, b| a + b).unwrap()
        });
        for (k, operand) in operands.iter().enumerate() {
            compare(&first[k], operand.dims(), &self.line["first"][k], "a gradient");
            compare(&second[k], operand.dims(), &self.line["second"][k], "a second gradient");
        }
    }
}

/// Every other case has its channels last.
fn check_all(op: &str, on: &impl Backend) {
    for (number, case) in cases(op).iter().enumerate() {
        let mut operands: Vec<_> = case.operands().iter().map(|x| x.to(on)).collect();
        if number % 2 == 1 {
            operands[0] = channels_last(&operands[0], case.channel_axis());
        }
        case.check(&operands);
    }
}

fn convolutions_match_pytorch(on: &impl Backend) {
    check_all("conv", on);
}

fn transposed_convolutions_match_pytorch(on: &impl Backend) {
    check_all("conv_transpose", on);
}

fn pools_match_pytorch(on: &impl Backend) {
    check_all("max_pool", on);
    check_all("avg_pool", on);
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f64 = 1e-6;
    let rng = &mut fastrand::Rng::with_seed(0);
    for case in ["conv", "conv_transpose", "max_pool", "avg_pool"].into_iter().flat_map(cases) {
        let shapes = case.operands::<f64>();
        let mut random =
            || -> Vec<_> { shapes.iter().map(|x| Tensor::from_fn(x.dims(), |_| rng.f64() - 0.5)).collect() };
        let (operands, direction) = (random(), random());
        let moved = |step: f64| {
            case.loss(&operands.iter().zip(&direction).map(|(x, along)| x + along * step).collect::<Vec<_>>())
                .item()
        };
        let gradients = value_and_grad(&operands, |operands| case.loss(operands)).1;
        let slope: f64 = gradients.iter().zip(&direction).map(|(g, along)| (g * along).sum().item()).sum();
        let measured = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
        assert!(
            (slope - measured).abs() <= 1e-6 * (1.0 + slope.abs()),
            "{slope} and {measured} in {}",
            case.line
        );
    }
}
