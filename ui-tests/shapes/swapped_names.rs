use tenshape::prelude::*;

axes!(Batch, Seq);

fn main() {
    let a = Tensor::<f32, _>::zeros(shape![Batch = 2, Seq = 2]);
    let _ = &a + a.transpose();
}
