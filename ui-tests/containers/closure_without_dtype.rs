use tenshape::prelude::*;

fn main() {
    let params = vec![tensor![1.0, 2.0]];
    let _ = params.zip_tensors(&params, |a, b| a - b * 0.1);
}
