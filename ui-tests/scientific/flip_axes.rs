use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::ones(shape![2, 3]);
    let _ = a.flip_axes((Axis::<0>, Axis::<0>));
}
