use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].top_k(Axis::<1>, 1);
}
