//! Each rule in `f32` on the GPU, against PyTorch and against `f64` on the CPU.

use tenshape::prelude::*;

use super::ops::{NAMES, gradient};
use super::rules::{Pair, direction, slope, smooth_point};
use crate::common::{assert_close, cases_in, tensor_of};

fn on_gpu((a, b): &Pair, gpu: &Gpu) -> Pair<Gpu, f32> {
    (a.cast(), b.cast()).to(gpu)
}

#[test]
fn gradients_are_pytorchs_kinks_included() {
    let gpu = Gpu::new().unwrap();
    for case in cases_in("gradients/torch.jsonl") {
        let inputs = (tensor_of(&case["inputs"][0]), tensor_of(&case["inputs"][1]));
        let (by_a, by_b) = gradient(case.text("op"), &on_gpu(&inputs, &gpu)).to_cpu();
        assert_close(&by_a.cast::<f64>(), &tensor_of(&case["gradients"][0]), 2e-5, &case);
        assert_close(&by_b.cast::<f64>(), &tensor_of(&case["gradients"][1]), 2e-5, &case);
    }
}

#[test]
fn first_and_second_derivatives_follow_the_cpu_on_every_layout() {
    let (gpu, mut rng) = (Gpu::new().unwrap(), fastrand::Rng::with_seed(7));
    for (name, layout) in NAMES.iter().zip((0..4).cycle()) {
        let (at, u) = (smooth_point(name, &mut rng), direction(&mut rng));
        let (first, second) = value_and_grad(&on_gpu(&at, &gpu), |p| slope(name, layout, p, &u)).to_cpu();
        let rounded = (at.0.cast::<f32>().cast::<f64>(), at.1.cast::<f32>().cast::<f64>());
        let (exact_first, exact_second) = value_and_grad(&rounded, |p| slope(name, layout, p, &u));
        assert_close(&first.cast(), &exact_first, 2e-5, name);
        for (found, exact) in [(second.0, exact_second.0), (second.1, exact_second.1)] {
            let allowed = 2e-5 * (1.0 + exact.abs().max().item());
            assert!(found.all_close(&exact, 0.0, allowed), "second, {name}: {found} {exact}");
        }
    }
}

#[test]
fn a_gradient_follows_its_tensor_back_from_another_device() {
    let [near, far] = [(); 2].map(|()| Gpu::new().unwrap());
    let params = (tensor![1.0, 2.0].to(&near), tensor![3.0, 4.0].to(&far));
    let (_, (by_near, by_far)) = value_and_grad(&params, |(x, y)| (x.to(y.backend()) * y).sum());
    assert_eq!((by_near.backend(), by_far.backend()), (&near, &far));
    assert_eq!((by_near, by_far).to_cpu(), (tensor![3.0, 4.0], tensor![1.0, 2.0]));
}
