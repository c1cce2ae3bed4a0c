//! What only a second backend can show: where tensors go, and how often a device is waited for.

use std::cell::Cell;

use crate::backend::{
    Array, FusedOp, JoinBackend, Lookup, Outputs, Primitives, ReduceOp, ScanOp, SortOrder, UnaryOp,
};
use crate::data::Source;
use crate::dtype::{BinaryOp, Comparison};
use crate::error::Result;
use crate::prelude::*;
use crate::storage::{AxisSet, Buffer, Layout, Span};

/// A device that holds tensors, computes nothing, and counts its reads.
#[derive(Clone, Debug)]
struct Shelf;

// Tests share a thread on some targets, so each leaves the count at 0.
thread_local!(static WAITS: Cell<usize> = const { Cell::new(0) });

macro_rules! absent {
    ($($name:ident($($argument:ty),+) -> $output:ty;)+) => {$(
        fn $name($(_: $argument),+) -> Result<$output> {
            unreachable!("containers and logs compute nothing")
        }
    )+};
}

type Held = Array<Shelf>;

impl Backend for Shelf {}

impl<B: Primitives> JoinBackend<B> for Shelf {
    type Output = Self;

    absent!(join(Held, Array<B>) -> [Held; 2];);
}

impl Primitives for Shelf {
    type Buffer = Buffer;

    fn owner(_: &Buffer) -> &Self {
        &Self
    }

    fn footprint(buffer: &Buffer, _: DType) -> crate::storage::Footprint<'_> {
        buffer.footprint()
    }

    fn upload(_: &Self, Array { buffer, dtype, layout }: Array<Cpu>) -> Result<Held> {
        Ok(Array { buffer, dtype, layout })
    }

    #[allow(clippy::map_identity, reason = "it changes the backend's type")]
    fn download(arrays: Vec<Held>) -> Result<Vec<Array<Cpu>>> {
        WAITS.set(WAITS.get() + 1);
        Ok(arrays.into_iter().map(|x| Array { buffer: x.buffer, dtype: x.dtype, layout: x.layout }).collect())
    }

    absent! {
        copy(&Held) -> Held;
        assign(&mut Held, &[Span], &Held) -> ();
        cast(&Held, DType) -> Held;
        unary(UnaryOp, Held) -> Held;
        binary(BinaryOp, Held, Held) -> Held;
        compare(Comparison, &Held, &Held) -> Held;
        select(&Held, &Held, &Held) -> Held;
        reduce(ReduceOp, &Held, AxisSet) -> Held;
        scan(ScanOp, &Held, usize) -> Held;
        gather(&Held, usize, &Held) -> Held;
        add_at(Held, &Layout, Option<&Lookup<Shelf>>, &Held) -> Held;
        argsort(&Held, usize, SortOrder, usize) -> Held;
        matmul(&Held, &Held) -> Held;
        packed_matmul(&Held, &crate::backend::Packed, crate::backend::PackedProduct) -> Held;
        append(&mut Held, usize, &Held) -> ();
        descend(&crate::backend::descent::Descent, &mut Held, &Held, &mut [Held]) -> ();
        concat(&[Held], usize) -> Held;
        fused_op(FusedOp, &[&Held]) -> Outputs<Shelf>;
    }
}

#[derive(Tensors)]
#[tensors(crate = crate)]
struct Params<B: Backend = Cpu> {
    layers: Vec<Tensor<f32, (), B>>,
    fixed: Tensor<i32, ()>,
}

fn shelved() -> Params<Shelf> {
    Params { layers: vec![Tensor::scalar(1.0), Tensor::scalar(2.0)], fixed: Tensor::scalar(3) }.to(&Shelf)
}

#[test]
fn a_container_comes_back_with_one_wait() {
    let params = shelved().zip_tensors::<f32>(&shelved(), |_, b| b.clone());
    assert_eq!((params.tensors().len(), WAITS.get()), (3, 0));
    let back: Params = params.to_cpu();
    assert_eq!((back.layers[0].item(), back.layers[1].item(), back.fixed.item()), (1.0, 2.0, 3));
    assert_eq!(WAITS.take(), 1);
}

#[test]
fn logs_wait_once_and_only_when_resolved() {
    let logs = || {
        let (mut logs, params) = (Logs::new(), shelved());
        logs.insert("a", &params.layers[0]);
        logs.insert("b", params.fixed.into_dyn());
        logs.insert("c", &params.layers[1]);
        logs
    };
    assert_eq!(format!("{:?}", logs()), r#"{"a": <unread>, "b": <unread>, "c": <unread>}"#);
    assert_eq!(WAITS.get(), 0);
    assert_eq!(logs().resolve().to_string(), "a: 1.0, b: 3, c: 2.0");
    assert_eq!(WAITS.take(), 1);
}

#[test]
fn loading_puts_each_tensor_where_the_old_one_was() {
    let named = [("0".to_owned(), tensor![5].into()), ("1".to_owned(), tensor![6].into())];
    let (far, near) = Source::new(named, false).build_like(&(tensor![0].to(&Shelf), tensor![0])).unwrap();
    assert_eq!((WAITS.get(), far.to_cpu(), near), (0, tensor![5], tensor![6]));
    assert_eq!(WAITS.take(), 1);
}

#[test]
fn a_tensor_that_cannot_follow_is_an_error() {
    #[derive(Tensors, Debug)]
    #[tensors(crate = crate)]
    struct Fixed(Tensor<i32, ()>);

    let error = Fixed(Tensor::scalar(1)).try_to(&Shelf).unwrap_err().to_string();
    assert!(error.starts_with("to: no tensor here can change its backend"), "{error}");
    let error = shelved().try_map_tensors::<i32>(Tensor::clone).err().unwrap().to_string();
    assert!(error.starts_with("map_tensors: `fixed` is on Cpu, not on Shelf"), "{error}");
}
