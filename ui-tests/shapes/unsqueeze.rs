use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].unsqueeze(Axis::<2>);
}
