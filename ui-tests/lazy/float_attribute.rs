use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].lazy().step(0.5).eval();
}
