use tenshape::prelude::*;

fn main() {
    let mut a = Tensor::<f32, shape![3, 3]>::identity();
    a.assign(s![.., 0], [1.0, 2.0]);
}
