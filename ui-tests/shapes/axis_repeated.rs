use tenshape::prelude::*;

fn main() {
    let _ = tensor![[1, 2, 3], [4, 5, 6]].sum_axis((Axis::<0>, Axis::<-2>));
}
