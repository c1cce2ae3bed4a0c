//! Twenty steps of each optimiser, beside PyTorch's. `scripts/record_optimizers.py` has the twin of each case.

use serde_json::Value;
use tenshape::optim::{Adam, AdamW, Optimizer, Schedule, Sgd, clip_grad_norm};
use tenshape::prelude::*;

use crate::common::layouts::on_each_backend;

on_each_backend!(single_precision_matches, double_precision_matches, complex_weights_match);

type Model<T, B> = (Tensor<T, shape![19], B>, Tensor<T, shape![3, 2], B>);
type Loss<'a, T, B> = &'a dyn Fn(&Model<T, B>) -> (f64, Model<T, B>);

#[derive(Default)]
struct Extras {
    schedule: Option<Schedule>,
    max_norm: Option<f64>,
    frozen_steps: usize,
}

struct Problem<'a, T: Element, B: Backend> {
    start: Model<T, B>,
    loss: Loss<'a, T, B>,
    weights: fn(&Model<T, B>) -> Vec<Complex<f64>>,
    tolerance: f64,
}

fn start() -> Model<Complex<f64>, Cpu> {
    let element = |k: usize| Complex::new((k as f64 * 0.7 + 0.3).sin(), (k as f64 * 0.4 + 0.1).cos());
    (
        Tensor::from_fn(shape![19], |[k]| element(k)),
        Tensor::from_fn(shape![3, 2], |[i, j]| element(2 * i + j)),
    )
}

impl<T: Element, B: Backend> Problem<'_, T, B> {
    fn check<M>(&self, id: &str, mut optimizer: Optimizer<M, Model<T, B>>, extras: Extras) {
        let mut cases = include_str!("../../data/optimizers/torch.jsonl").lines();
        let case = cases
            .find_map(|line| serde_json::from_str::<Value>(line).ok().filter(|case| case["id"] == id))
            .unwrap();
        let list = |field: &str| serde_json::from_value::<Vec<f64>>(case[field].clone()).unwrap();
        let mut model = self.start.clone();
        for (step, wanted) in list("losses").into_iter().enumerate() {
            let (loss, mut grads) = (self.loss)(&model);
            assert!(
                (loss - wanted).abs() <= self.tolerance * wanted.max(1.0),
                "{id}, step {step}: {loss}, not {wanted}"
            );
            if let Some(max_norm) = extras.max_norm {
                clip_grad_norm(&mut grads, max_norm);
            }
            if let Some(schedule) = extras.schedule {
                optimizer.set_learning_rate(schedule.at(optimizer.steps()));
            }
            optimizer = optimizer.freeze(|path, _| path == "0").thaw(|_, _| step >= extras.frozen_steps);
            optimizer.step(&mut model, &grads);
        }
        let (found, wanted) = ((self.weights)(&model), list("re").into_iter().zip(list("im")));
        assert_eq!((optimizer.steps(), found.len()), (20, wanted.len()));
        for (found, (re, im)) in found.into_iter().zip(wanted) {
            assert!(
                (found - Complex::new(re, im)).norm() <= self.tolerance,
                "{id}: {found}, not {re} + {im}i"
            );
        }
    }

    fn check_real_cases(&self) {
        let (model, plain) = (&self.start, Extras::default);
        let scheduled = |schedule| Extras { schedule: Some(schedule), ..plain() };
        self.check("sgd", Sgd::new(model, 0.1), plain());
        self.check("sgd_momentum", Sgd::new(model, 0.05).momentum(0.9), plain());
        self.check("sgd_nesterov", Sgd::new(model, 0.05).momentum(0.8).nesterov().weight_decay(0.1), plain());
        self.check("adam", Adam::new(model, 0.05), plain());
        self.check(
            "adam_settings",
            Adam::new(model, 0.05).betas(0.5, 0.9).eps(0.01).weight_decay(0.2),
            plain(),
        );
        self.check("adamw", AdamW::new(model, 0.05), plain());
        let decaying = AdamW::new(model, 0.05).weight_decay(0.5);
        self.check("adamw_spared", decaying.clone().without_decay(|_, dims| dims.len() < 2), plain());
        self.check("adamw_thawed", decaying, Extras { frozen_steps: 7, ..plain() });
        self.check("clipped", Sgd::new(model, 0.2), Extras { max_norm: Some(2.0), ..plain() });
        self.check("cosine", Sgd::new(model, 9.0), scheduled(Schedule::cosine(0.1, 20).floor(0.02)));
        self.check("cosine_warmup", AdamW::new(model, 9.0), scheduled(Schedule::cosine(0.1, 20).warmup(5)));
        self.check("linear_warmup", Sgd::new(model, 9.0), scheduled(Schedule::linear(0.1, 15).warmup(3)));
        self.check("constant_warmup", Sgd::new(model, 9.0), scheduled(Schedule::constant(0.1).warmup(4)));
    }
}

macro_rules! problem {
    ($start:expr, $on:expr, $tolerance:expr) => {
        Problem {
            start: $start.to($on),
            loss: &|model| {
                let (loss, grads) = value_and_grad(model, |(vector, matrix)| {
                    (vector - 0.25).abs().pow(4).sum()
                        + (matrix.matmul(&matrix.transpose()) - 0.5).abs().square().mean()
                });
                (loss.to_cpu().cast::<f64>().item(), grads)
            },
            weights: |model| [model.0.to_cpu().cast().to_vec(), model.1.to_cpu().cast().to_vec()].concat(),
            tolerance: $tolerance,
        }
    };
}

fn single_precision_matches(on: &impl Backend) {
    problem!((start().0.re().cast::<f32>(), start().1.re().cast::<f32>()), on, 2e-5).check_real_cases();
}

fn double_precision_matches(on: &impl Backend) {
    problem!((start().0.re(), start().1.re()), on, 1e-12).check_real_cases();
}

fn complex_weights_match(on: &impl Backend) {
    let problem = problem!(start(), on, 1e-12);
    problem.check(
        "complex_adamw",
        AdamW::new(&problem.start, 0.05),
        Extras { max_norm: Some(2.0), ..Extras::default() },
    );
    problem.check("complex_sgd", Sgd::new(&problem.start, 0.05).momentum(0.9), Extras::default());
}

#[test]
fn steps_on_the_gradient_backend_match() {
    let _ = value_and_grad(&Tensor::scalar(0.0f32), |traced| {
        double_precision_matches(traced.backend());
        complex_weights_match(traced.backend());
        traced.clone()
    });
}
