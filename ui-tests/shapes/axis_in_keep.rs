use tenshape::prelude::*;

fn main() {
    let _ = tensor![[1, 2]].mean_axis(Keep(Axis::<-3>));
}
