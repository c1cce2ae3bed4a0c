use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::ones(shape![2, 400]);
    let _ = x.rfft((Axis::<1>, Axis::<1>));
}
