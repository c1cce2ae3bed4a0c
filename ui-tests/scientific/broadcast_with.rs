use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::ones(shape![2, 3]);
    let v = tensor![1.0, 2.0];
    let _ = a.broadcast_with(&v);
}
