use tenshape::prelude::*;

fn main() {
    let _ = tensor![[1.0, 2.0, 3.0]].layer_norm(&tensor![1.0, 1.0], &tensor![0.0, 0.0], 1e-5);
}
