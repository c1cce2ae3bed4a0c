use tenshape::{GridSample, prelude::*};

fn main() {
    let x = Tensor::<f32, _>::ones(shape![2, 3, 8, 8]);
    let grid = Tensor::<f32, _>::zeros(shape![2, 4, 4, 3]);
    let _ = x.grid_sample(&grid, GridSample::linear());
}
