//! Stopping a run and going on with it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use tenshape::nn::Buffer;
use tenshape::optim::{Adam, AdamW, Schedule, Sgd};
use tenshape::prelude::*;

use crate::common::layouts::on_each_backend;

on_each_backend!(a_resumed_run_has_the_same_bits);

#[derive(Tensors)]
struct Model<B: Backend = Cpu> {
    weight: Tensor<f32, shape![Dyn], B>,
    half: Tensor<f16, shape![2], B>,
    frozen: Tensor<f32, (), B>,
    mean: Buffer<f32, (), B>,
    #[tensors(skip)]
    momentum: f32,
}

struct Run<B: Backend> {
    model: Model<B>,
    adam: AdamW<Model<B>>,
    generator: Generator,
}

impl<B: Backend> Run<B> {
    fn new(on: &B, len: usize) -> Self {
        let (weight, mean) = (Tensor::ones([len]), Buffer::new(Tensor::scalar(0.0)));
        let model =
            Model { weight, half: tensor![f16: 1.0, -2.0], frozen: Tensor::scalar(0.5), mean, momentum: 0.5 }
                .to(on);
        Self {
            adam: AdamW::new(&model, 0.1).freeze(|path, _| path == "frozen"),
            model,
            generator: Generator::new(3),
        }
    }

    fn until(mut self, steps: usize) -> Self {
        while self.adam.steps() < steps {
            let noise = Tensor::<f32, _>::normal(self.model.weight.shape(), 0, 1, &mut self.generator);
            let (_, grads) = value_and_grad(&self.model, |m| {
                m.mean.set(&(m.mean.get() * m.momentum + m.weight.mean()));
                (&m.weight * &m.frozen - m.mean.get() - noise).square().mean()
                    + m.half.cast::<f32>().square().sum()
            });
            self.adam.set_learning_rate(Schedule::cosine(0.1, 1000).at(self.adam.steps()));
            self.adam.step(&mut self.model, &grads);
        }
        self
    }

    fn save(&self, path: &Path) {
        self.adam.save_checkpoint(path, &self.model, &self.generator).unwrap();
    }

    fn load(&mut self, path: &Path) -> tenshape::Result<()> {
        self.adam.load_checkpoint(path, &mut self.model, &mut self.generator)
    }

    fn bytes(&self) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        self.save(&folder.path().join("run"));
        fs::read(folder.path().join("run")).unwrap()
    }
}

fn a_resumed_run_has_the_same_bits(on: &impl Backend) {
    let folder = tempfile::tempdir().unwrap();
    let (path, unbroken) = (folder.path().join("run"), Run::new(on, 37).until(9).bytes());
    for stop in [0, 4] {
        let stopped = Run::new(on, 37).until(stop);
        stopped.save(&path);
        let mut resumed = Run::new(on, 37).until(2);
        resumed.load(&path).unwrap();
        assert_eq!(
            (resumed.adam.steps(), resumed.adam.learning_rate()),
            (stop, stopped.adam.learning_rate())
        );
        assert_eq!(resumed.until(9).bytes(), unbroken);
    }
}

/// The test starts itself again as the run to kill, which saves after every step.
#[test]
fn a_killed_run_leaves_a_whole_checkpoint() {
    const VARIABLE: &str = "TENSHAPE_TEST_CHECKPOINT";
    if let Some(path) = env::var_os(VARIABLE) {
        let mut run = Run::new(&Cpu, 300);
        for step in 1..10_000 {
            run = run.until(step);
            run.save(Path::new(&path));
        }
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    // An emulator that runs this test must run the child too.
    let runner = env::vars().find(|(name, _)| name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER"));
    let mut words: Vec<_> =
        runner.iter().flat_map(|(_, runner)| runner.split_whitespace()).map(Into::into).collect();
    words.extend([
        env::current_exe().unwrap().into_os_string(),
        "a_killed_run_leaves_a_whole_checkpoint".into(),
    ]);
    let mut child =
        Command::new(&words[0]).args(&words[1..]).env(VARIABLE, &path).stdout(Stdio::null()).spawn().unwrap();
    let mut resumed = Run::new(&Cpu, 300);
    while resumed.adam.steps() < 10 && child.try_wait().unwrap().is_none() {
        if path.exists() {
            resumed.load(&path).unwrap();
        }
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    resumed.load(&path).unwrap();
    let end = resumed.adam.steps() + 5;
    assert_eq!(resumed.until(end).bytes(), Run::new(&Cpu, 300).until(end).bytes());
}

#[test]
fn another_runs_checkpoint_is_refused_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    let message = |outcome: tenshape::Result<()>| {
        outcome.unwrap_err().to_string().replace(&format!("load_checkpoint: {}: ", path.display()), "")
    };
    Run::new(&Cpu, 5).until(2).save(&path);
    let mut run = Run::new(&Cpu, 4).until(1);
    let before = run.bytes();
    assert_eq!(message(run.load(&path)), "under `model`: `weight`: expected shape [4], but found [5]");
    run.save(&path);
    run = run.until(3);
    assert_ne!(run.bytes(), before);
    let before = run.bytes();
    assert_eq!(
        message(run.adam.load_checkpoint(&path, &mut run.model, &mut ())),
        "under `extra`: there is no place for the tensor, of shape [32]"
    );
    let outcome = Adam::new(&run.model, 0.1).load_checkpoint(&path, &mut run.model, &mut run.generator);
    assert_eq!(message(outcome), "the checkpoint is from AdamW, but this optimiser is Adam");
    run.model.save_safetensors(&path).unwrap();
    assert!(message(run.load(&path)).starts_with("this is no checkpoint"));
    assert_eq!(run.bytes(), before);

    let (mut deep, mut shallow) = (vec![tensor![1.0, 2.0]; 2], vec![tensor![1.0, 2.0]]);
    let (mut sgd, grads) = (Sgd::new(&deep, 0.1).momentum(0.9), deep.clone());
    sgd.step(&mut deep, &grads);
    sgd.save_checkpoint(&path, &deep, &()).unwrap();
    let outcome = Sgd::new(&shallow, 0.1).load_checkpoint(&path, &mut shallow, &mut ());
    assert_eq!(message(outcome), "under `model`: there is no place for `1`, of shape [2]");
    let outcome = Sgd::new(&deep, 0.1).load_checkpoint(&path, &mut deep, &mut ());
    assert_eq!(message(outcome), "the checkpoint has a momentum, but this optimiser has none");
}

type Sample = (Tensor<f32, shape![2]>, Tensor<bf16, ()>, Buffer<i64, ()>);

fn sample() -> Sample {
    (tensor![1.0, -2.0], Tensor::scalar(bf16::ONE), Buffer::new(Tensor::scalar(0)))
}

/// Takes a step. Its bits are the same on every platform.
fn advance<M>(
    optimizer: &mut tenshape::optim::Optimizer<M, Sample>,
    model: &mut Sample,
    generator: &mut Generator,
) {
    let grads = (Tensor::uniform(shape![2], -1.0..1.0, generator), Tensor::scalar(bf16::NEG_ONE), sample().2);
    model.2.set(&(model.2.get() + 1));
    optimizer.step(model, &grads);
}

/// Writes this version's sample to `target/tmp/written`, and goes on from the released one as from this one.
fn check_sample<M>(file: &str, start: tenshape::optim::Optimizer<M, Sample>) {
    let written = Path::new(env!("CARGO_TARGET_TMPDIR")).join("written");
    let (mut optimizer, mut model, mut generator) = (start.clone(), sample(), Generator::new(1));
    (0..2).for_each(|_| advance(&mut optimizer, &mut model, &mut generator));
    fs::create_dir_all(&written).unwrap();
    optimizer.save_checkpoint(written.join(file), &model, &generator).unwrap();
    advance(&mut optimizer, &mut model, &mut generator);

    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/written/0.1").join(file);
    let (mut optimizer, mut old, mut generator) = (start, sample(), Generator::new(9));
    optimizer.load_checkpoint(released, &mut old, &mut generator).unwrap();
    advance(&mut optimizer, &mut old, &mut generator);
    assert_eq!((old.0, old.1, old.2.get().item(), optimizer.steps()), (model.0, model.1, 3, 3));
}

#[test]
fn released_checkpoints_resume() {
    check_sample("adam.safetensors", Adam::new(&sample(), 0.25));
    check_sample("adamw.safetensors", AdamW::new(&sample(), 0.25));
    check_sample("sgd.safetensors", Sgd::new(&sample(), 0.25).momentum(0.5));
}
