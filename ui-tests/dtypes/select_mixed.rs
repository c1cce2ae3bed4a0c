use tenshape::prelude::*;

fn main() {
    let _ = tensor![true].select(1, 0.5);
}
