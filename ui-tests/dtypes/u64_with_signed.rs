use tenshape::prelude::*;

fn main() {
    let _ = tensor![u64: 1].greater(&tensor![i64: 1]);
}
