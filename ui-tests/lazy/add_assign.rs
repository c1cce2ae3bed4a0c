use tenshape::prelude::*;

fn main() {
    let mut v = tensor![1.0, 2.0, 3.0];
    v += tensor![1.0, 2.0].lazy() * 2.0;
}
