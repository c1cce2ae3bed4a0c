use tenshape::prelude::*;

fn main() {
    let mut a = tensor![[1, 2, 3], [4, 5, 6]];
    a.assign(s![0], tensor![1, 2]);
}
