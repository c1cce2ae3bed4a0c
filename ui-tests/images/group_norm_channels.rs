use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::ones(shape![2, 64, 8, 8]);
    let v = Tensor::<f32, _>::ones(shape![8]);
    let _ = x.group_norm(8, &v, &v, 1e-5);
}
