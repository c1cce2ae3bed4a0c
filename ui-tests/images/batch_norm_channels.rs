use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::ones(shape![2, 64, 8, 8]);
    let v = Tensor::<f32, _>::ones(shape![32]);
    let _ = x.batch_norm(&v, &v, &v, &v, 1e-5);
}
