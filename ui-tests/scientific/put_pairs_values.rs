use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::ones(shape![2, 3]);
    let _ = a.put_pairs(&tensor![0, 1], &tensor![0, 1], tensor![1.0, 2.0, 3.0]);
}
