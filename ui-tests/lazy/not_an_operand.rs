use tenshape::prelude::*;

fn main() {
    let _ = (tensor![1.0].lazy() + vec![1.0]).eval();
}
