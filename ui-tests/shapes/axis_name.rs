use tenshape::prelude::*;

axes!(Batch, Seq);

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![Batch = 2, 4]);
    let _ = x.softmax(Seq);
}
