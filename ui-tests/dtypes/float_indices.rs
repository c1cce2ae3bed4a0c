use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].take(Axis::<0>, &tensor![0.0]);
}
