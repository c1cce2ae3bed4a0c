use tenshape::prelude::*;

fn main() {
    Logs::new().insert("phase", "train");
}
