//! Tracks a car and a pendulum with one extended Kalman filter, whose Jacobians come from the gradient backend.
//!
//! `cargo run --release --example kalman`
//!
//! `recorded.json` has the noisy measurements, and the estimates of the same filter in NumPy with Jacobians derived
//! on paper. `scripts/record_kalman.py` writes it.

use std::collections::BTreeMap;
use std::error::Error;

use serde_json::value::RawValue;
use tenshape::prelude::*;

mod filter;

use filter::{Filter, Vector};

/// The seconds between measurements.
const STEP: f64 = 0.1;

/// The state is the position, the heading, the speed and the rate of turn.
fn drive<B: Backend>(car: &Vector<Len<5>, B>) -> Vector<Len<5>, B> {
    let (heading, speed) = (car.slice(s![2..3]), car.slice(s![3]));
    let velocity = heading.cos().concat(Axis::<0>, &heading.sin()) * speed;
    car + velocity.concat(Axis::<0>, &car.slice(s![4..])).concat(Axis::<0>, &tensor![f64: 0, 0]) * STEP
}

/// The range and the bearing from the origin.
fn radar<B: Backend>(car: &Vector<Len<5>, B>) -> Vector<Len<2>, B> {
    car.slice(s![..2]).norm().stack(Axis::<0>, &car.slice(s![1]).atan2(car.slice(s![0])))
}

/// The distances to three beacons.
fn beacons<B: Backend>(car: &Vector<Len<5>, B>) -> Vector<Len<3>, B> {
    (tensor![f64: [0, 30], [40, 0], [40, 30]] - car.slice(s![..2])).norm_axis(Axis::<1>)
}

/// The state is the angle of a pendulum 1 m long, and its rate.
fn swing<B: Backend>(pendulum: &Vector<Len<2>, B>) -> Vector<Len<2>, B> {
    let angle = pendulum.slice(s![0]);
    let rate = pendulum.slice(s![1]) - angle.sin() * (9.81 * STEP);
    (angle + &rate * STEP).stack(Axis::<0>, &rate)
}

/// How far the bob is to the side.
fn camera<B: Backend>(pendulum: &Vector<Len<2>, B>) -> Tensor<f64, shape![1], B> {
    pendulum.slice(s![..1]).sin()
}

fn recorded<S: Shape>(name: &str) -> Result<Tensor<f64, S>, Box<dyn Error>> {
    let arrays: BTreeMap<&str, &RawValue> = serde_json::from_str(include_str!("recorded.json"))?;
    Ok(AnyTensor::from_json_as(arrays[name].get(), DType::F64)?.try_into()?)
}

/// Prints the last estimate, and checks it against NumPy's.
fn report<N: Dim>(name: &str, filter: &Filter<N>) -> Result<(), Box<dyn Error>> {
    println!("{name}\n  true state  {:6.3?}", recorded::<(N,)>(&format!("{name}.truth"))?.to_vec());
    println!("  estimate    {:6.3?}", filter.state.to_vec());
    println!("  deviation   {:6.3?}", filter.covariance.diagonal().sqrt().to_vec());
    assert_close!(filter.state, recorded::<(N,)>(&format!("{name}.state"))?, rtol = 1e-10, atol = 0.0);
    assert_close!(
        filter.covariance,
        recorded::<(N, N)>(&format!("{name}.covariance"))?,
        rtol = 1e-10,
        atol = 0.0
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut car = Filter { state: tensor![f64: 10, 5, 0, 2, 0], covariance: Tensor::eye(Len::<5>) };
    let (echoes, distances) = (recorded::<shape![Dyn, 2]>("radar")?, recorded::<shape![Dyn, 3]>("beacons")?);
    for (echo, distances) in echoes.unstack(Axis::<0>).iter().zip(&distances.unstack(Axis::<0>)) {
        car.predict(drive, &tensor![f64: 1e-4, 1e-4, 1e-5, 1e-3, 1e-4].diagonal_matrix());
        car.update(radar, &tensor![f64: 0.09, 4e-4].diagonal_matrix(), echo)?;
        car.update(beacons, &tensor![f64: 0.25, 0.25, 0.25].diagonal_matrix(), distances)?;
    }
    report("car", &car)?;

    let mut pendulum = Filter { state: tensor![f64: 0.5, 0], covariance: Tensor::eye(Len::<2>) };
    for offset in recorded::<shape![Dyn, 1]>("camera")?.unstack(Axis::<0>) {
        pendulum.predict(swing, &tensor![f64: 1e-6, 1e-4].diagonal_matrix());
        pendulum.update(camera, &tensor![f64: [0.0025]], &offset)?;
    }
    report("pendulum", &pendulum)
}
