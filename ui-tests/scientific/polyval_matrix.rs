use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::ones(shape![2, 3]);
    let _ = a.polyval(1.0);
}
