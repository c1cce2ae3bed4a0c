use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f32, _>::zeros(shape![2, 3]).permute((Axis::<1>, Axis::<2>));
}
