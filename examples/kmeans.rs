//! Lloyd's k-means, over any float dtype and any numbers of points, clusters and coordinates.

use tenshape::prelude::*;

/// Moves `centres` until they settle, and returns the cluster of each point.
fn kmeans<T: Float, N: Dim, K: Dim, D: Dim>(
    points: &Tensor<T, shape![N, D]>,
    centres: &mut Tensor<T, shape![K, D]>,
) -> Tensor<i64, shape![N]> {
    let nearest = |centres: &Tensor<T, shape![K, D]>| {
        (points.unsqueeze(Axis::<1>) - centres).square().sum_axis(Axis::<2>).argmin_axis(Axis::<1>)
    };
    for _ in 0..100 {
        let members = nearest(centres).one_hot(centres.dim(Axis::<0>)).transpose();
        let sizes = members.sum_axis(Keep(Axis::<1>));
        // A cluster with no points stays where it is.
        let moved = sizes.greater(0).select(members.matmul(points) / &sizes, &*centres);
        if moved == *centres {
            break;
        }
        *centres = moved;
    }
    nearest(centres)
}

fn main() {
    // Four points around each of (0, 0) and (10, 5). Two centres start in the first group, and one far from both.
    let offsets = tensor![[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
    let points = offsets.concat(Axis::<0>, &(&offsets + tensor![10.0, 5.0]));
    let start = tensor![[-1.0, 0.0], [1.0, 0.0], [-50.0, 50.0]];
    let expected = tensor![[0.0, 0.0], [10.0, 5.0], [-50.0, 50.0]];

    let mut centres = start.clone();
    assert_eq!(kmeans(&points, &mut centres), tensor![i64: 0, 0, 0, 0, 1, 1, 1, 1]);
    assert_eq!(centres, expected);
    println!("{centres}");

    // The same function, in half precision and on a row count known only at run time.
    let mut centres = start.cast::<f16>();
    kmeans(&points.cast().tile(&[3, 1]).rename(Axis::<1>, Len::<2>), &mut centres);
    assert_eq!(centres.cast::<f32>(), expected);
}
