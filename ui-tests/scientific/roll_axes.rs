use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::ones(shape![2, 3]);
    let _ = a.roll_axes((Axis::<0>, Axis::<2>), &[1, 1]);
}
