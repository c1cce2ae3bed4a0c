use tenshape::prelude::*;

fn main() {
    let _ = tensor![true].select(&tensor!["a"], &tensor![1]);
}
