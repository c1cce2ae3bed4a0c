//! Writes to a region, and joins of small static tensors, need no temporaries.

use tenshape::prelude::*;
use tenshape::{block, concatenate, stack};

use crate::counter::tally;

#[test]
fn an_update_in_place_allocates_nothing() {
    let (mut x, y) = (Tensor::<f32, _>::ones([50, 50]), Tensor::<f32, _>::ones([50, 50]));
    // The first kernel reads the choice of instruction set from the environment.
    _ = y.exp();
    let (_, cost) = tally(|| {
        x.add_assign_at(s![1..-1, 1..-1], y.slice(s![2.., 2..]));
        x.mul_assign_at(s![.., ..;2], y.slice(s![0, ..25]).lazy() + 1);
        x -= y.lazy() * &y;
    });
    assert_eq!((cost.allocations, x[[1, 1]], x[[1, 2]]), (0, 1.0, 3.0));
}

#[test]
fn a_stencil_of_the_tensor_itself_allocates_one_buffer() {
    let mut u = Tensor::<f32, _>::ones([100, 100]);
    let one_buffer = tally(|| u.exp()).1.allocated_bytes;
    let (_, cost) = tally(|| u.add_assign_at(s![1..-1], u.slice(s![..-2]).lazy() - u.slice(s![2..])));
    assert!(
        cost.allocations == 1 && cost.allocated_bytes <= one_buffer && cost.live_bytes() == 0,
        "{cost:?}"
    );
}

#[test]
fn updating_each_row_from_the_last_copies_no_more_than_the_rows() {
    let mut x = Tensor::<f32, _>::ones([1000, 64]);
    let (_, cost) = tally(|| {
        (1..500).for_each(|i| x.add_assign_at(s![i], x.slice(s![i - 1])));
        (500..1000).for_each(|i| x.add_assign_at(s![i], x.slice(s![i - 1]).lazy().abs()));
    });
    assert!(cost.allocated_bytes < 5 * 4 * x.len() && x[[999, 0]] == 1000.0, "{cost:?}");
}

#[test]
fn small_static_tensors_allocate_at_most_their_result() {
    let (v, a) = (tensor![1.0, 2.0], Tensor::<f32, shape![3, 3]>::identity());
    let (_, cost) = tally(|| {
        let mut x =
            block![[a, a.take_list(Axis::<1>, [0])], [concatenate![Axis::<0>, v, v].unsqueeze(Axis::<0>)]];
        x.assign(s![..3, 3], [1, 2, 3]);
        x.add_assign_at(s![..2, ..2], stack![Axis::<1>, v, v]);
        x += a.sum().lazy() * 2;
        [&x, &x].into_iter().sum::<Tensor<_, _>>().at([-1, -1])
    });
    assert_eq!(cost.allocations, 0);
    assert_eq!(tally(|| block![[a, a], [a, a]]).1.allocations, 1);
}
