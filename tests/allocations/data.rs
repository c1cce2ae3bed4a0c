use tenshape::prelude::*;

use crate::counter::tally;

const LEN: usize = 10_000;
const BYTES: usize = LEN * size_of::<f32>();

/// The only owner of a large buffer, through a slice of rank 0.
fn heavy_logs() -> Logs {
    let mut logs = Logs::new();
    logs.insert("loss", Tensor::from_vec(vec![LEN], vec![0.5f32; LEN]).unwrap().slice(s![7]));
    logs
}

#[test]
fn resolving_or_dropping_logs_frees_their_tensors() {
    let logs = heavy_logs();
    let (resolved, spent) = tally(|| logs.resolve());
    assert_eq!(resolved["loss"], 0.5);
    assert!(spent.freed_bytes >= BYTES && spent.peak_bytes < 2000, "{spent:?}");

    let ((), spent) = tally(|| drop(heavy_logs()));
    assert!(spent.freed_bytes >= BYTES && spent.freed_bytes == spent.allocated_bytes, "{spent:?}");
}

#[test]
fn listing_and_moving_a_container_copy_no_elements() {
    let heap = || Tensor::from_vec([100, 100], vec![0.5f32; LEN]).unwrap();
    let container = (vec![heap(), heap().transpose()], Some(heap()));
    let (len, spent) = tally(|| container.to_cpu().tensors().iter().map(|x| x.to_cpu().len()).sum::<usize>());
    assert_eq!(len, 3 * LEN);
    assert!(spent.peak_bytes < BYTES as isize / 4, "{spent:?}");
}

#[test]
fn reading_json_allocates_little_but_the_tensor() {
    let text = format!("{:?}", vec![[0.5; 4]; LEN / 4]);
    let (any, spent) = tally(|| AnyTensor::from_json(&text).unwrap());
    assert_eq!(any.len(), LEN);
    assert!(spent.allocated_bytes < BYTES + 1000, "{spent:?}");
}
