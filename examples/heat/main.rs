//! Solves the heat equation on a square plate with a heater, by explicit finite differences.
//!
//! `cargo run --release --example heat`
//!
//! `twin.py` is the same program in NumPy, and writes `recorded.json`.

use std::f64::consts::PI;

use tenshape::meshgrid;
use tenshape::prelude64::*;

/// The temperatures after some steps. The left edge is held warm and the right cold. The other two are insulated.
pub fn simulate(n: usize, steps: usize) -> Tensor<f64, shape![Dyn, Dyn]> {
    let (x, y) = meshgrid((&Tensor::linspace(0.0f64, 1.0, n), &Tensor::linspace(0.0f64, 1.0, n)));
    let heater = 0.01 * (-((x - 0.6).square() + (&y - 0.3).square()) * 80).exp().slice(s![1..-1, 1..-1]);
    let mut u = Tensor::<f64, _>::zeros([n, n]);
    u.assign(s![.., 0], (PI * y.slice(s![.., 0])).sin());
    for _ in 0..steps {
        let (up, middle) = (u.slice(s![..-2, 1..-1]), u.slice(s![1..-1, 1..-1]));
        let around = up.lazy() + u.slice(s![2.., 1..-1]) + u.slice(s![1..-1, ..-2]) + u.slice(s![1..-1, 2..]);
        u.add_assign_at(s![1..-1, 1..-1], 0.2 * (around - 4.0 * middle.lazy()) + &heater);
        u.assign(s![0, 1..-1], u.slice(s![1, 1..-1]));
        u.assign(s![-1, 1..-1], u.slice(s![-2, 1..-1]));
    }
    u
}

fn main() -> tenshape::Result<()> {
    let u = simulate(129, 200);
    println!("mean {:.4}, hottest at {:?}", u.mean().item(), u.argmax().unravel_index(u.shape()).to_vec());
    let recorded: Tensor<f64, DynShape> =
        AnyTensor::from_json_as(include_str!("recorded.json"), DType::F64)?.try_into()?;
    assert_close!(u.slice(s![..;16, ..;8]), recorded, rtol = 1e-12, atol = 0.0);
    Ok(())
}
