use tenshape::prelude::*;

fn main() {
    let mut cache = Tensor::<f32, _>::zeros(shape![5, 8]);
    cache.append(Axis::<0>, &Tensor::zeros(shape![1, 8]));
}
