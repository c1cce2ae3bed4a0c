use tenshape::{CrossEntropy, prelude::*};

fn main() {
    let options = CrossEntropy::new().weights(&tensor![1.0, 2.0, 3.0]);
    let _ = tensor![[0.0, 1.0]].cross_entropy_with(&tensor![0], &options);
}
