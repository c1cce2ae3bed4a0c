use tenshape::prelude::*;

use crate::counter::tally;

#[test]
fn printing_takes_no_memory_for_hidden_elements() {
    let x = Tensor::from_fn([20_000, 3], |[i, j]| (i as f32).powi(j as i32 * 3) / 7.0);
    let (printed, tally) = tally(|| format!("{x}\n{x:.2}\n{x:?}"));
    assert_eq!(printed.matches("...").count(), 3);
    assert!(tally.allocations < 50 && tally.allocated_bytes < 10_000, "{tally:?}");
}
