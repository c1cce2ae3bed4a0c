//! Whole programs: the examples that have a twin in NumPy.

#![allow(dead_code, reason = "each example has a `main`")]

use tenshape::prelude::*;

use super::{List, workloads};

#[path = "../../../examples/arm/main.rs"]
mod arm;
#[path = "../../../examples/heat/main.rs"]
mod heat;

pub const LIST: List = List {
    script: "ports.py",
    uncompared: &[],
    targets: [2.0, 2.0],
    for_each: workloads! {
        inputs {
            sizes: i64 [Dyn];
        }

        heat = heat::simulate(sizes[0] as usize, 200);
        heat_large = heat::simulate(sizes[1] as usize, 20);
        arm = arm::draw_circle(sizes[2] as usize);
    },
};
