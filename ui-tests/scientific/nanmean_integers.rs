use tenshape::prelude::*;

fn main() {
    let v = tensor![1, 2];
    let _ = v.nanmean();
}
