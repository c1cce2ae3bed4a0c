use tenshape::prelude::*;

fn main() {
    let _ = Tensor::<f64, shape![4, 2, 2]>::loadtxt("points.csv");
}
