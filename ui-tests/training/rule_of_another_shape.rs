use tenshape::{custom_grad, prelude::*};

fn main() {
    let _ = custom_grad(&tensor![1.0, 2.0], |x| x.sum(), |_, _, g| g.clone());
}
