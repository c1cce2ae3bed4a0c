use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![2, 3, 4]);
    let y = x.permute((Axis::<0>, Axis::<2>, Axis::<0>));
    println!("{}", y.sum());
}
