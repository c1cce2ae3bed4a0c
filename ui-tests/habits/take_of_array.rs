use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, shape![3, 3]>::identity();
    let _ = a.take(Axis::<1>, &[0, 2]);
}
