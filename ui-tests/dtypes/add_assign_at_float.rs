use tenshape::prelude::*;

fn main() {
    let mut v = tensor![1, 2, 3];
    v.add_assign_at(s![1..], 0.5);
}
