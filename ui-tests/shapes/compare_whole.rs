use tenshape::prelude::*;

fn main() {
    assert_eq!(tensor![1, 2], tensor![1, 2, 3]);
}
