//! Why a model does not load.

use std::fmt::Display;

/// An error is one line for a person to read.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}
pub(crate) use ensure;

/// Names the file in an error of `work`, unless tenshape has done so.
pub(crate) fn within<T>(file: impl Display, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(
        |error| if error.is::<tenshape::Error>() { error } else { format!("{file}: {error}").into() },
    )
}
