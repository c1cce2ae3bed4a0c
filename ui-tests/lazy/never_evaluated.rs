#![deny(unused_must_use)]
use tenshape::prelude::*;

fn main() {
    tensor![1.0].lazy().exp();
}
