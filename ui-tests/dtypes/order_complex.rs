use tenshape::prelude::*;

fn main() {
    let z = tensor![1.0 + 2.0j];
    let _ = z.less(&z);
}
