use tenshape::prelude::*;

fn main() {
    let _ = value_and_grad(&tensor![1.0, 2.0], |x| x.square());
}
