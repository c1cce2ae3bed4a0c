use tenshape::prelude::*;

fn main() {
    let _ = (0.5 * tensor![1, 2].lazy()).eval();
}
