use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, shape![3, 3]>::identity();
    let [_batch, _rows, _columns] = a.dims_array();
}
