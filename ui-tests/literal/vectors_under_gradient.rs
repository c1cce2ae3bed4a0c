use tenshape::prelude::*;

fn main() {
    let v = tensor![1.0, 2.0, 3.0];
    let _ = value_and_grad(&v, |v| tensor![v.sum(), v, 1.0].sum());
}
