use tenshape::prelude::*;

fn main() {
    let z = tensor![1.0j];
    let _ = z.signbit();
}
