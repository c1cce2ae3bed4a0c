use tenshape::prelude::*;

fn main() {
    let _ = tensor![true].lazy().exp().eval();
}
