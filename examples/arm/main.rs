//! Moves the hand of a robot arm with six joints around a circle, by forward and inverse kinematics.
//!
//! `cargo run --release --example arm`
//!
//! `twin.py` is the same program in NumPy, and writes `recorded.json`.

use tenshape::concatenate;
use tenshape::prelude64::*;

type Angles = Tensor<f64, shape![6]>;
type Pose = Tensor<f64, shape![4, 4]>;

/// The Denavit-Hartenberg parameters of each link: its offset and length in metres, and its twist in degrees.
const LINKS: [[f64; 3]; 6] =
    [[0.09, 0., 90.], [0., -0.425, 0.], [0., -0.39, 0.], [0.11, 0., 90.], [0.095, 0., -90.], [0.08, 0., 0.]];

/// The pose of each joint, and last that of the hand.
fn frames(angles: &Angles) -> [Pose; 7] {
    let mut poses = [(); 7].map(|()| Pose::identity());
    for (k, [d, a, twist]) in LINKS.into_iter().enumerate() {
        let ((s, c), (st, ct)) = (angles[k].sin_cos(), twist.to_radians().sin_cos());
        let link = tensor![
            [c, -s * ct, s * st, a * c],
            [s, c * ct, -c * st, a * s],
            [0., st, ct, d],
            [0., 0., 0., 1.]
        ];
        poses[k + 1] = poses[k].matmul(&link);
    }
    poses
}

/// Finds the angles that put the hand at `goal`, by damped least squares from a first guess.
fn reach(goal: &Pose, mut angles: Angles) -> Option<Angles> {
    for _ in 0..100 {
        let [joints @ .., hand] = frames(&angles);
        let turn = hand.slice(s![..3, ..3]).transpose().cross(&goal.slice(s![..3, ..3]).transpose());
        let error = concatenate![Axis::<0>, (goal - &hand).slice(s![..3, 3]), 0.5 * turn.sum_axis(Axis::<0>)];
        if error.norm() < 1e-12 {
            return Some(angles);
        }
        let mut j = Tensor::<f64, _>::zeros(shape![6, 6]);
        for (k, joint) in joints.iter().enumerate() {
            let (axis, lever) = (joint.slice(s![..3, 2]), (&hand - joint).slice(s![..3, 3]));
            j.assign(s![.., k], concatenate![Axis::<0>, axis.cross(&lever), axis]);
        }
        let damped = j.transpose().matmul(&j) + 1e-4 * Tensor::<f64, shape![6, 6]>::identity();
        angles += damped.solve(&j.transpose().matmul(&error)).clip(-0.3, 0.3);
    }
    None
}

/// The angles at each point of a level circle, on which the hand keeps its direction.
pub fn draw_circle(points: usize) -> Tensor<f64, shape![Dyn, 6]> {
    let mut angles = tensor![0.0, -1.2, 1.5, -1.8, -1.5, 0.3];
    let ([.., start], mut path) = (frames(&angles), Tensor::zeros(shape![points, 6]));
    for (k, t) in Tensor::linspace_exclusive(0.0, std::f64::consts::TAU, points).iter().enumerate() {
        let mut goal = start.clone();
        goal.add_assign_at(s![..3, 3], [0.1 * t.cos(), 0.1 * t.sin(), 0.0]);
        angles = reach(&goal, angles).expect("the goal is within reach");
        path.assign(s![k], &angles);
    }
    path
}

fn main() -> tenshape::Result<()> {
    let path = draw_circle(24);
    let ranges = (path.max_axis(Axis::<0>) - path.min_axis(Axis::<0>)).to_degrees();
    println!("each joint's range, in degrees: {:.1?}", ranges.to_vec());
    let recorded: Tensor<f64, DynShape> =
        AnyTensor::from_json_as(include_str!("recorded.json"), DType::F64)?.try_into()?;
    assert_close!(path, recorded, rtol = 0.0, atol = 1e-10);
    Ok(())
}
