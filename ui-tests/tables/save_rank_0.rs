use tenshape::prelude::*;

fn main() {
    let _ = tensor![1.0, 2.0].sum().savetxt("total.txt");
}
