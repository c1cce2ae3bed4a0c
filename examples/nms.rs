//! Non-maximum suppression: of boxes that overlap, keep the one with the best score.

use tenshape::prelude::*;

/// The intersection over the union of each pair of boxes, which are rows of `[left, top, right, bottom]`.
fn overlaps<T: Float, N: Dim>(boxes: &Tensor<T, shape![N, 4]>) -> Tensor<T, shape![N, N]> {
    let (low, high) = (boxes.slice(s![.., ..2]), boxes.slice(s![.., 2..]));
    let areas = (&high - &low).prod_axis(Axis::<1>);
    let sides = high.unsqueeze(Axis::<1>).minimum(&high) - low.unsqueeze(Axis::<1>).maximum(&low);
    let shared = sides.relu().prod_axis(Axis::<2>);
    &shared / (areas.unsqueeze(Axis::<1>) + &areas - &shared)
}

/// The positions of the boxes that no better surviving box overlaps by more than `limit`, best first.
fn suppress<T: Float, N: Dim>(
    boxes: &Tensor<T, shape![N, 4]>,
    scores: &Tensor<T, shape![N]>,
    limit: T,
) -> Vec<i64> {
    let too_close = overlaps(boxes).greater(limit);
    let mut suppressed = Tensor::full(scores.shape(), false);
    let mut kept = Vec::new();
    for &best in scores.argsort_descending(Axis::<0>).iter() {
        if !suppressed[[best as usize]] {
            kept.push(best);
            suppressed |= too_close.slice(s![best]);
        }
    }
    kept
}

fn main() {
    // Each of the first three boxes shares 8 of 12 columns with the next, and the last is apart.
    let boxes = tensor![f32: [0, 0, 10, 10], [2, 0, 12, 10], [4, 0, 14, 10], [20, 20, 30, 30]];
    let scores = tensor![0.9, 0.8, 0.6, 0.7];
    assert_close!(overlaps(&boxes).slice(s![0]), tensor![1.0, 8.0 / 12.0, 6.0 / 14.0, 0.0]);

    // Box 1 falls to box 0, and so cannot suppress box 2.
    let kept = suppress(&boxes, &scores, 0.5);
    assert_eq!(kept, [0, 3, 2]);
    assert_eq!(suppress(&boxes, &scores, 0.4), [0, 3]);
    println!("kept {kept:?}");
}
