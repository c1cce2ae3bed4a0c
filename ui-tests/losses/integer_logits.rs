use tenshape::prelude::*;

fn main() {
    let logits = tensor![[1, 2], [3, 4]];
    let _ = logits.cross_entropy(&tensor![0, 1]);
}
