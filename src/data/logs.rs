//! Named numbers from a training step, read from their devices together.

use std::collections::HashMap;
use std::fmt::{self, Formatter};
use std::ops::Index;

use half::{bf16, f16};

use super::{Erased, read_all};
use crate::backend::{Array, Backend, Cpu};
use crate::dtype::{Convert, DType, Element, Real, Scalar, with_dtype};
use crate::error::{Result, ensure, fallible};
use crate::shape::{DynShape, Shape};
use crate::tensor::Tensor;

/// Names, in the order first inserted, each with a number or a rank-0 tensor on any backend.
///
/// Inserting a tensor does not wait for its device. [`resolve`](Self::resolve) reads them all at once, and
/// dropping the logs frees them unread.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let mut logs = Logs::new();
/// logs.insert("epoch", 3);
/// logs.insert("loss", tensor![0.5, 0.25].mean());
///
/// let logs = logs.resolve();
/// assert_eq!(logs["loss"], 0.375);
/// assert_eq!(format!("{logs:.2}"), "epoch: 3, loss: 0.38");
/// ```
#[derive(Default)]
pub struct Logs(Entries<Entry>, Positions);

/// Names and their values, in the order first inserted.
type Entries<V> = Vec<(String, V)>;

/// Where each name stands in its [`Entries`].
type Positions = HashMap<String, usize>;

pub enum Entry {
    Read(Reading),
    Unread(Box<dyn Erased>),
}

/// A number, and how it prints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    value: f64,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Signed(i128),
    Unsigned(u128),
    /// No wider than `f32`, so 0.1 prints as that and not as its widening.
    Single,
    Double,
}

impl Reading {
    fn of<T: Element>(element: &T) -> Self {
        let scalar = T::to_scalar(element);
        let form = match scalar {
            Scalar::Signed(x) => Form::Signed(x.into()),
            Scalar::Unsigned(x) => Form::Unsigned(x.into()),
            _ if T::DTYPE == DType::F64 => Form::Double,
            _ => Form::Single,
        };
        Self { value: f64::from_scalar(scalar), form }
    }

    fn of_array(array: Array<Cpu>) -> Self {
        with_dtype!(array.dtype, T in real => Self::of(&array.buffer.as_slice::<T>()[array.layout.offset]))
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // The `Debug` of a float is its shortest form, with an exponent where the plain one would be long.
        match (self.form, f.precision()) {
            (Form::Signed(x), _) => write!(f, "{x}"),
            (Form::Unsigned(x), _) => write!(f, "{x}"),
            (_, Some(decimals)) => write!(f, "{:.decimals$}", self.value),
            (Form::Single, None) => write!(f, "{:?}", self.value as f32),
            (Form::Double, None) => write!(f, "{:?}", self.value),
        }
    }
}

/// What [`Logs`] takes: a plain number, or a tensor of a real dtype, or a reference to either. The
/// trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a log cannot hold `{Self}`",
    label = "expected a number, or a tensor of integers or floats"
)]
pub trait Loggable {
    /// The shape, which must be [`RankZero`]; that of a plain number is `()`.
    type Shape: Shape;

    #[doc(hidden)]
    fn to_entry(&self) -> Result<Entry>;
}

/// The shapes that can have rank 0: `()`, and [`DynShape`], which is checked at run time.
#[diagnostic::on_unimplemented(
    message = "expected a tensor of rank 0, but the shape is `{Self}`",
    label = "reduce it first, with `mean()` or `sum()`"
)]
pub trait RankZero: Shape {}

#[diagnostic::do_not_recommend]
impl RankZero for () {}
#[diagnostic::do_not_recommend]
impl RankZero for DynShape {}

#[diagnostic::do_not_recommend]
impl<T: Real, S: Shape, B: Backend> Loggable for Tensor<T, S, B> {
    type Shape = S;

    fn to_entry(&self) -> Result<Entry> {
        ensure!(self.rank() == 0, Shape, "expected a tensor of rank 0, but the shape is {:?}", self.dims());
        Ok(match self.inline_elements() {
            [element] => Entry::Read(Reading::of(element)),
            // Detached, so that a logged loss does not keep alive what its gradient would need.
            _ => Entry::Unread(Box::new(Self::from_array(B::detach(self.array())))),
        })
    }
}

#[diagnostic::do_not_recommend]
impl<X: Loggable + ?Sized> Loggable for &X {
    type Shape = X::Shape;

    fn to_entry(&self) -> Result<Entry> {
        X::to_entry(self)
    }
}

macro_rules! numbers {
    ($($($type:ty),+ => |$x:ident| $reading:expr;)+) => {$($(
        #[diagnostic::do_not_recommend]
        impl Loggable for $type {
            type Shape = ();

            fn to_entry(&self) -> Result<Entry> {
                let $x = *self;
                Ok(Entry::Read($reading))
            }
        }
    )+)+};
}

numbers! {
    i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64 => |x| Reading::of(&x);
    isize, i128 => |x| Reading { value: x as f64, form: Form::Signed(x as _) };
    usize, u128 => |x| Reading { value: x as f64, form: Form::Unsigned(x as _) };
}

impl Logs {
    /// Returns empty logs.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the value of a name. One that is already here keeps its position.
    ///
    /// # Panics
    ///
    /// If a tensor of [`DynShape`] is not of rank 0. [`Self::try_insert`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut logs = Logs::new();
    /// logs.insert("loss", 0.5);
    /// logs.insert("step", 1);
    /// logs.insert("loss", &Tensor::scalar(0.25));
    /// assert_eq!(logs.resolve().to_string(), "loss: 0.25, step: 1");
    /// ```
    #[fallible]
    pub fn insert<S: RankZero>(
        &mut self,
        name: impl Into<String>,
        value: impl Loggable<Shape = S>,
    ) -> Result<()> {
        let name = name.into();
        let entry = value.to_entry().map_err(|error| error.argument(&name, "insert"))?;
        if let Some(&position) = self.1.get(&name) {
            self.0[position].1 = entry;
        } else {
            self.1.insert(name.clone(), self.0.len());
            self.0.push((name, entry));
        }
        Ok(())
    }

    /// Returns the number of names.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether nothing has been inserted.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads all the tensors with one wait for each device, frees them, and returns the numbers.
    ///
    /// # Panics
    ///
    /// If a device fails. [`Self::try_resolve`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut logs = Logs::new();
    /// logs.insert("correct", tensor![true, false, true].sum());
    /// assert_eq!(logs.resolve().get("correct"), Some(2.0));
    /// ```
    #[fallible]
    pub fn resolve(self) -> Result<ResolvedLogs> {
        let unread = self.0.iter().filter_map(|(_, entry)| match entry {
            Entry::Read(_) => None,
            Entry::Unread(tensor) => Some(&**tensor),
        });
        let mut read = read_all(unread)?.into_iter().map(Reading::of_array);
        let resolved = self.0.into_iter().map(|(name, entry)| match entry {
            Entry::Read(reading) => (name, reading),
            Entry::Unread(_) => (name, read.next().expect("each tensor was read")),
        });
        Ok(ResolvedLogs(resolved.collect(), self.1))
    }
}

/// Reads no tensor.
impl fmt::Debug for Logs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut map = f.debug_map();
        for (name, entry) in &self.0 {
            match entry {
                Entry::Read(reading) => map.entry(name, &format_args!("{reading}")),
                Entry::Unread(_) => map.entry(name, &format_args!("<unread>")),
            };
        }
        map.finish()
    }
}

/// The numbers that [`Logs::resolve`] read, as `f64`s, in the same order.
///
/// `{}` prints them on one line, and `{:.3}` gives the floats that many decimals; integers print exactly.
/// Indexing by a name that is not there panics.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let mut logs = Logs::new();
/// logs.insert("rate", 0.5);
/// logs.insert("step", 10);
///
/// let logs = logs.resolve();
/// assert!(logs.iter().eq([("rate", 0.5), ("step", 10.0)]));
/// assert_eq!((logs["step"], logs.get("loss"), logs.len()), (10.0, None, 2));
/// ```
#[derive(Clone, Default, PartialEq)]
pub struct ResolvedLogs(Entries<Reading>, Positions);

impl ResolvedLogs {
    fn find(&self, name: &str) -> Option<&f64> {
        self.1.get(name).map(|&position| &self.0[position].1.value)
    }

    /// Returns the value of a name, if it is there.
    #[must_use]
    pub fn get(&self, name: &str) -> Option<f64> {
        self.find(name).copied()
    }

    /// Iterates over the names and values, in the order first inserted.
    pub fn iter(&self) -> LogsIter<'_> {
        LogsIter(self.0.iter())
    }

    /// Returns the number of names.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether there are no names.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The names and values of [`ResolvedLogs`].
#[derive(Clone, Debug)]
#[must_use]
pub struct LogsIter<'a>(std::slice::Iter<'a, (String, Reading)>);

impl<'a> Iterator for LogsIter<'a> {
    type Item = (&'a str, f64);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|(name, reading)| (name.as_str(), reading.value))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for LogsIter<'_> {}

impl<'a> IntoIterator for &'a ResolvedLogs {
    type Item = (&'a str, f64);
    type IntoIter = LogsIter<'a>;

    fn into_iter(self) -> LogsIter<'a> {
        self.iter()
    }
}

impl IntoIterator for ResolvedLogs {
    type Item = (String, f64);
    type IntoIter = std::vec::IntoIter<(String, f64)>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.0.into_iter().map(|(name, reading)| (name, reading.value))).into_iter()
    }
}

impl Index<&str> for ResolvedLogs {
    type Output = f64;

    #[track_caller]
    fn index(&self, name: &str) -> &f64 {
        let Some(value) = self.find(name) else {
            panic!(
                "index: the logs have no {name:?}, only {:?}",
                Vec::from_iter(self.iter().map(|entry| entry.0))
            )
        };
        value
    }
}

impl fmt::Display for ResolvedLogs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (position, (name, reading)) in self.0.iter().enumerate() {
            write!(f, "{}{name}: ", if position == 0 { "" } else { ", " })?;
            reading.fmt(f)?;
        }
        Ok(())
    }
}

impl fmt::Debug for ResolvedLogs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}
