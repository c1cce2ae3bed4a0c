use tenshape::prelude::*;

fn main() {
    let a = Tensor::<f32, shape![3, 3]>::identity();
    let _ = a.pad_axes((Axis::<1>, Axis::<-1>), &[(1, 1), (1, 1)], Pad::Edge);
}
