use tenshape::prelude::*;

fn main() {
    let losses = tensor![[0.5, 0.25, 1.0], [0.5, 0.25, 1.0]];
    Logs::new().insert("loss", &losses);
}
