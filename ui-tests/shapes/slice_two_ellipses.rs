use tenshape::prelude::*;

fn main() {
    let _ = tensor![[1, 2], [3, 4]].slice(s![..., 0, ...]);
}
