use tenshape::prelude::*;

fn main() {
    let points = Tensor::<f32, _>::zeros(shape![5, 3]);
    let [_x, _y] = points.unstack_array(Axis::<1>);
}
