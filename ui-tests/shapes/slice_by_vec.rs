use tenshape::prelude::*;

fn main() {
    let columns = vec![0, 2];
    let part = tensor![[1, 2, 3], [4, 5, 6]].slice(s![.., columns]);
    println!("{}", part.sum());
}
