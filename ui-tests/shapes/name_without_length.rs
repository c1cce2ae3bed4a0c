use tenshape::prelude::*;

axes!(Batch);

fn main() {
    let _ = Tensor::<f32, _>::zeros(shape![Batch, 3]);
}
