use tenshape::prelude::*;

fn main() {
    fn twice<R: Dim>(x: &Tensor<f32, shape![R]>) -> usize {
        x.concat(Axis::<0>, x).len()
    }
    twice(&tensor![1.0]);
}
