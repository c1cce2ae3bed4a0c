use tenshape::prelude::*;

axes!(Batch, Seq);

fn main() {
    let x = Tensor::<f32, _>::zeros(shape![Batch = 1, Seq = 2, 384]);
    let _ = x.reshape(to![Seq, Batch, 384]);
}
