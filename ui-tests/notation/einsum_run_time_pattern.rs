use tenshape::prelude::*;

fn main() {
    let pattern = "i->";
    let _ = einsum!(pattern, tensor![1.0]);
}
