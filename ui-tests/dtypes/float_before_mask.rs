use tenshape::prelude::*;

fn main() {
    let _ = 1.0 - tensor![true, false];
}
