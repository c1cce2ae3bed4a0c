use tenshape::{optim::Sgd, prelude::*};

fn main() {
    let mut weight = tensor![1.0, 2.0];
    let mut sgd = Sgd::new(&weight, 0.1);
    sgd.step(&mut weight, &tensor![1.0, 2.0, 3.0]);
}
