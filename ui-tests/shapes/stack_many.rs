use tenshape::prelude::*;

fn main() {
    let v = tensor![1.0, 2.0, 3.0];
    let _ = tenshape::stack![Axis::<1>, v, tensor![1, 2], v];
}
