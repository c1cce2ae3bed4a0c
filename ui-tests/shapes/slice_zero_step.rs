use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2].slice(s![..;0]);
}
