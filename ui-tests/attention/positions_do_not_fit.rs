use tenshape::{Rope, prelude::*};

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![4, 5, 8]);
    let _ = x.rope(&Rope::new(8, 1e4), &tensor![0, 1, 2]);
}
