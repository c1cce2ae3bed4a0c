use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::ones(shape![2, 3]);
    let _ = a.move_axis(Axis::<2>, Axis::<0>);
}
