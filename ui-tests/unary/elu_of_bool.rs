use tenshape::prelude::*;

fn main() {
    let _ = tensor![true].elu(1.0);
}
