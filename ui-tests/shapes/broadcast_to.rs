use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2, 3, 4].broadcast_to(shape![3, 6]);
}
