use tenshape::prelude::*;

fn main() {
    let _ = tensor![1].clamp(0.5, 2);
}
