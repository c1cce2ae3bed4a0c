use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, _>::ones(shape![2, 3]);
    let _ = a.repeat_each(Axis::<1>, &tensor![1, 2]);
}
