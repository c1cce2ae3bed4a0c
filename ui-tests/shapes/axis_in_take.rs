use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].take(Axis::<1>, &tensor![0]);
}
