use tenshape::prelude::*;

fn pair(a: Tensor<f32, (), Grad<Cpu>>, b: Tensor<f32, (), Grad<Grad<Cpu>>>) -> usize {
    tensor![a, b].len()
}

fn main() {}
