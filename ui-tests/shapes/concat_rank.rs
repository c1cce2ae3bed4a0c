use tenshape::prelude::*;

fn main() {
    let _ = tensor![[1, 2]].concat(Axis::<1>, &tensor![3]);
}
