use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![2, 3]);
    let b = Tensor::<f32, _>::zeros(shape![2, 4]);
    let c = a.concat(Axis::<0>, &b);
    println!("{}", c.sum());
}
