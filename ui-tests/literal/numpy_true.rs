use tenshape::prelude::*;

fn main() {
    let x = tensor![[True, True], [True, false]];
    println!("{x}");
}
