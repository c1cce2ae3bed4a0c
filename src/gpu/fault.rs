//! Errors that only a shader can see, such as an index out of range, and how they reach a read.
//!
//! A thread's shaders that can fault share one record, until a read looks at it. A result keeps its own record and
//! those of its operands. So whatever was computed from a fault fails on every read, and nothing that another
//! thread computed does.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, ThreadId};

use smallvec::SmallVec;

use crate::backend::resolve_index;
use crate::dtype::{Arithmetic, BinaryOp};
use crate::error::Result;

/// What `fault.wgsl` writes: the kind of the first fault, the two words of its value, and the axis's length.
type Words = [u32; 4];

pub(super) struct Record {
    pub(super) buffer: wgpu::Buffer,
    /// Set by the first read, after which no shader writes here.
    pub(super) words: OnceLock<Words>,
}

impl Record {
    pub(super) const BYTES: u64 = size_of::<Words>() as u64;

    /// Turns a fault that has been read into the error that the CPU gives.
    pub(super) fn check(&self) -> Result<()> {
        let [kind, low, high, len] = *self.words.get().expect("the record has been read");
        let value = (u64::from(high) << 32 | u64::from(low)) as i64;
        let outcome = match kind as u8 {
            0 => Ok(()),
            1 => resolve_index(value, len as usize).map(drop),
            2 => i64::check_right(BinaryOp::Div, &value),
            _ => i64::check_right(BinaryOp::Pow, &value),
        };
        outcome.map_err(|error| error.within("an earlier op on the GPU failed"))
    }
}

/// The records that some values depend on, but for those known to be clean.
#[derive(Default)]
pub(super) struct Records(pub(super) SmallVec<[Arc<Record>; 1]>);

impl Records {
    pub(super) fn include(&mut self, others: &[Arc<Record>]) {
        for record in others {
            if !self.0.iter().any(|known| Arc::ptr_eq(known, record)) {
                self.0.push(record.clone());
            }
        }
        self.0.retain(|record| record.words.get() != Some(&[0; 4]));
    }
}

/// The record that each thread's shaders write to.
#[derive(Default)]
pub(super) struct OpenRecords(HashMap<ThreadId, Weak<Record>>);

impl OpenRecords {
    pub(super) fn of_this_thread(&self) -> Option<Arc<Record>> {
        self.0.get(&thread::current().id())?.upgrade()
    }

    /// Gives this thread a record in a buffer of zeros.
    pub(super) fn open(&mut self, buffer: wgpu::Buffer) -> Arc<Record> {
        let record = Arc::new(Record { buffer, words: OnceLock::new() });
        self.0.retain(|_, open| open.strong_count() > 0);
        self.0.insert(thread::current().id(), Arc::downgrade(&record));
        record
    }

    pub(super) fn close(&mut self, record: &Record) {
        self.0.retain(|_, open| !std::ptr::eq(open.as_ptr(), record));
    }
}
