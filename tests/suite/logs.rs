//! `Logs`: what they take, and how they read back.

use tenshape::prelude::*;

#[test]
fn numbers_and_tensors_keep_their_order_and_print_as_themselves() {
    fn record<T: Real, B: Backend>(logs: &mut Logs, name: &str, x: &Tensor<T, (), B>) {
        logs.insert(name, x);
    }
    let mut logs = Logs::new();
    logs.insert("loss", 9.0);
    logs.insert(String::from("step"), 3usize);
    logs.insert("seed", u64::MAX);
    logs.insert("nanos", u128::MAX);
    logs.insert("rate", 1e-8);
    logs.insert("last", Tensor::from_fn(vec![40], |index| -(index[0] as i8)).slice(s![39]));
    record(&mut logs, "half", &Tensor::scalar(f16::from_f32(0.5)));
    record(&mut logs, "loss", &Tensor::scalar(0.1f32));

    let logs = logs.resolve();
    assert_eq!((logs["loss"], logs["last"], logs.get("Loss")), (0.1f32.into(), -39.0, None));
    let integers = format!("step: 3, seed: {}, nanos: {}", u64::MAX, u128::MAX);
    assert_eq!(format!("{logs}"), format!("loss: 0.1, {integers}, rate: 1e-8, last: -39, half: 0.5"));
    assert_eq!(format!("{logs:.2}"), format!("loss: 0.10, {integers}, rate: 0.00, last: -39, half: 0.50"));
}

#[test]
fn a_rank_known_at_run_time_is_checked_then() {
    let mut logs = Logs::new();
    logs.insert("loss", 1);
    let error = logs.try_insert("loss", tensor![1.0].into_dyn()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "insert: argument `loss`: expected a tensor of rank 0, but the shape is [1]"
    );
    assert_eq!(logs.resolve()["loss"], 1.0);
}

#[test]
#[should_panic = r#"index: the logs have no "lose", only ["loss"]"#]
fn indexing_by_an_unknown_name_lists_the_known_ones() {
    let mut logs = Logs::new();
    logs.insert("loss", 1);
    let _ = logs.resolve()["lose"];
}
