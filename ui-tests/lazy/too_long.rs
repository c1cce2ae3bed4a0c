// The usual limit of 128 gives the same error, with longer types.
#![recursion_limit = "16"]

use tenshape::prelude::*;

fn main() {
    let x = Tensor::<f32, _>::scalar(1.0);
    let y = &x + (&x + (&x + (&x + (&x + (&x + (&x + (&x + (&x + x.lazy()))))))));
    let _ = y.eval();
}
