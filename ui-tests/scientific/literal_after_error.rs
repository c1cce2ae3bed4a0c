use tenshape::prelude::*;

fn main() {
    let [_, y] = tensor![[1.0, 2.0], [3.0, 4.0]].unstack(Axis::<1>);
    let _ = 2.0 * tensor![y.at(-1), 0.8, y[0]];
}
