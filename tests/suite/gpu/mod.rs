//! What is particular to the GPU. `on_each_backend!` runs the tests of the ops on it too.

mod devices;
mod sizes;
mod values;

use tenshape::prelude::*;

use crate::common::layouts::Dynamic;

fn gpu() -> Gpu {
    Gpu::new().unwrap()
}

/// Seeded values from -3 to 3.
fn random(dims: &[usize]) -> Dynamic<f32> {
    let mut rng = fastrand::Rng::with_seed(dims.iter().sum::<usize>() as u64);
    Tensor::from_fn(dims, |_| rng.f32() * 6.0 - 3.0)
}

/// Asserts that each expression of the named tensors gives on the device what it gives on the CPU.
macro_rules! assert_agree {
    ($gpu:expr, $names:tt, $($tolerance:literal: $result:expr;)+) => {{
        let gpu: &Gpu = $gpu;
        $(assert_agree!(@one gpu, $names, $tolerance, $result);)+
    }};
    (@one $gpu:expr, [$($x:ident),+], $tolerance:literal, $result:expr) => {{
        #[allow(unused_variables)]
        let found = {
            $(let $x = $x.to($gpu);)+
            $result.to_cpu()
        };
        crate::common::assert_close(&found, &$result, $tolerance, stringify!($result));
    }};
}
use assert_agree;
