use tenshape::prelude::*;

fn main() {
    axes!(Past);
    let mut cache = Tensor::<f32, _>::zeros(shape![Past = 0, 8]);
    cache.append(Past, &tensor![[1.0, 2.0]]);
}
