use tenshape::prelude::*;

fn main() {
    let _ = tensor![[1, 2, 3], [4, 5, 6]].slice(s![.., [0, 2]]);
}
