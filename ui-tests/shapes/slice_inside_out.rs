use tenshape::prelude::*;

fn main() {
    let _ = tensor![1, 2, 3].slice(s![2..-2]);
}
