//! The one error type.

use std::fmt;
use std::panic::AssertUnwindSafe;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong at run time: the operation, the argument if one is at fault, and the values.
///
/// # Examples
///
/// ```
/// use tenshape::{ErrorKind, prelude::*};
///
/// let error = Tensor::from_vec(shape![2, 3], vec![1, 2, 3]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Shape);
/// assert_eq!(error.to_string(), "from_vec: shape [2, 3] holds 6 elements, but 3 were given");
/// ```
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    op: Option<String>,
    argument: Option<String>,
    /// The position at fault, if the argument is a list.
    member: Option<usize>,
    message: String,
    /// Asserted, because an error is never changed through a shared reference.
    source: Option<AssertUnwindSafe<std::io::Error>>,
}

/// The class of an [`Error`], for programs that react to some failures and report the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes that do not fit together, or an axis that is not there.
    Shape,
    /// A dtype other than the one wanted.
    DType,
    /// An index or a range past the end of an axis.
    Index,
    /// A value that the operation cannot take, such as an integer divisor of zero.
    Value,
    /// More elements than memory, or a device, can hold.
    Memory,
    /// A file that cannot be opened, read or written. The error's `source()` is the [`std::io::Error`].
    Io,
    /// A file or a text that is truncated, malformed or in another format.
    Format,
    /// A GPU that is missing or was lost, or operands on two devices.
    Device,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, op: None, argument: None, member: None, message, source: None }))
    }

    /// Names the operation. The outermost call wins, so a composed op reports its own name.
    #[cold]
    pub(crate) fn in_op(mut self, op: &str) -> Self {
        self.0.op = Some(op.to_owned());
        self
    }

    #[cold]
    pub(crate) fn in_member(mut self, position: usize) -> Self {
        self.0.member = Some(position);
        self
    }

    /// Says where the fault lies, ahead of what is known so far.
    #[cfg(any(feature = "_files", feature = "csv", feature = "gpu"))]
    #[cold]
    pub(crate) fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    #[cfg(any(feature = "_files", feature = "csv"))]
    #[cold]
    pub(crate) fn caused_by(mut self, source: std::io::Error) -> Self {
        self.0.source = Some(AssertUnwindSafe(source));
        self
    }

    /// Returns the class of this error.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Blames the argument `name` of your own function `op`.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::prelude::*;
    ///
    /// let error = Tensor::from_vec(shape![3], vec![1.0]).unwrap_err().argument("axis", "rotate");
    /// assert_eq!(error.to_string(), "rotate: argument `axis`: shape [3] holds 3 elements, but 1 was given");
    /// ```
    #[must_use]
    pub fn argument(mut self, name: &str, op: &str) -> Self {
        self.0.argument = Some(name.to_owned());
        self.in_op(op)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(op) = &self.0.op {
            write!(f, "{op}: ")?;
        }
        match (&self.0.argument, self.0.member) {
            (Some(argument), Some(position)) => write!(f, "argument `{argument}[{position}]`: ")?,
            (Some(argument), None) => write!(f, "argument `{argument}`: ")?,
            (None, Some(position)) => write!(f, "member [{position}]: ")?,
            (None, None) => {}
        }
        f.write_str(&self.0.message)
    }
}

/// Shows the sentence, because `unwrap` and a `main` that returns an error print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0.source.as_ref()?.0)
    }
}

/// Builds an [`Error`] from a kind and format arguments.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] from the enclosing function unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {ensure, error};

/// Makes two methods of one that returns a `Result`: `try_op`, which names the op in its errors, and `op`,
/// which panics with them at the caller's line.
pub(crate) use tenshape_macros::fallible;

/// Runs the body of a [`fallible`] op.
#[inline(always)]
pub(crate) fn attempt<T>(op: &str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    body().in_op(op)
}

/// How an op reports a failure: by name in its `try_` form, by a panic in the plain one.
pub(crate) trait Report<T> {
    fn in_op(self, op: &str) -> Result<T>;
    #[track_caller]
    fn or_panic(self) -> T;
}

impl<T> Report<T> for Result<T> {
    #[inline(always)]
    fn in_op(self, op: &str) -> Self {
        self.map_err(|error| error.in_op(op))
    }

    #[inline(always)]
    fn or_panic(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => raise(error),
        }
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn raise(error: Error) -> ! {
    panic!("{error}")
}
