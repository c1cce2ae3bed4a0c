use tenshape::prelude::*;

fn main() {
    let _ = tensor![[1, 2], [3, 4]].take_along(Axis::<1>, &tensor![[0], [0], [0]]);
}
