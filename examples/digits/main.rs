//! Softmax regression on handwritten digits, with a hand-written gradient.
//!
//! `cargo run --release --example digits [FILE.csv]`

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tenshape::prelude::*;

mod read;
#[cfg(test)]
mod tests;

// Both lengths come from the file, yet a training tensor cannot be mistaken for a test one.
axes!(Train, Test);

const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/digits/digits.csv");
const STEPS: usize = 300;
const RATE: f64 = 0.5;

fn run(path: &Path, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let (pixels, digits) = read::images(path)?;
    let n = digits.len() * 1500 / 1797; // The share of the rows that trains.
    let x: Tensor<f64, shape![Train, 64]> = pixels.slice(s![..n]).into_shape();
    let y: Tensor<bool, shape![Train, 10]> = digits.slice(s![..n]).one_hot(Len::<10>).into_shape();
    let x_test: Tensor<f64, shape![Test, 64]> = pixels.slice(s![n..]).into_shape();
    let y_test: Tensor<i64, shape![Test]> = digits.slice(s![n..]).into_shape();

    let (mean, scale) = (x.mean_axis(Train), x.std_axis(Train, 0) + 1);
    let x = (x - &mean) / &scale;
    let x_test = (x_test - &mean) / &scale;

    let mut w = Tensor::<f64, _>::zeros(shape![64, 10]);
    let mut b = Tensor::<f64, _>::zeros(shape![10]);
    let mut loss = 0.0;
    for step in 0..STEPS {
        let log_p = (x.matmul(&w) + &b).log_softmax(Axis::<1>);
        loss = -(&log_p * &y).sum_axis(Axis::<1>).mean().item();
        if step % 50 == 0 || step == STEPS - 1 {
            writeln!(out, "step {step:3}  loss {loss:.6}")?;
        }
        let gradient = (log_p.exp() - &y) / n;
        w -= RATE * x.transpose().matmul(&gradient);
        b -= RATE * gradient.sum_axis(Train);
    }

    let guess = (x_test.matmul(&w) + &b).argmax_axis(Axis::<1>);
    let confusion: Tensor<i32, shape![10, 10]> =
        y_test.one_hot(Len::<10>).transpose().matmul(&guess.one_hot(Len::<10>).cast::<i32>());
    writeln!(out, "\nconfusion matrix, with the true digit in rows:\n{confusion}\n")?;
    writeln!(out, "last loss {loss:.4}; {} of {} right", guess.equal(&y_test).sum().item(), guess.len())?;
    Ok(())
}

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let outcome = match &paths[..] {
        [] => run(Path::new(DIGITS), &mut io::stdout()),
        [path] => run(path, &mut io::stdout()),
        _ => Err("expected at most one argument, the path of a CSV file".into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
