use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].stack(Axis::<0>, &tensor![1, 2, 3]);
}
