use tenshape::prelude::*;

fn main() {
    let v = tensor![1.0, 2.0, 3.0];
    let _ = v[v.argmax()];
}
