use tenshape::prelude::*;

fn main() {
    let s = tensor![[1, 2, 3], [4, 5, 6]].sum_axis(Axis::<2>);
    println!("{}", s + 1);
}
