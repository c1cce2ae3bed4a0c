use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].reshape(to![1, Dyn]);
}
