use tenshape::prelude::*;

fn main() {
    let _ = tensor![true, false].select(&tensor![1, 2, 3], 0);
}
