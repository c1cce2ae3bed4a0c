//! How derived code handles a struct's fields in groups.
//!
//! rustc's work on a function grows as the square of its size, and so does its work on a list of bounds. The derive
//! gives each group of a large struct one closure and one bound, which keeps the compile time linear.

use super::{FromTensors, Path, Source, claims_under};

/// Calls `body`, which the compiler checks as a function of its own.
#[inline]
pub fn apart<A: ?Sized, R>(argument: &mut A, body: impl FnOnce(&mut A) -> R) -> R {
    body(argument)
}

/// Fields that can be loaded: one as `(P,)`, and more as a pair of groups. `segments` has the name of each.
pub trait Group: Sized {
    /// The number of fields.
    const LEN: usize;

    /// Whether a tensor belongs to one of the fields, given what is left of its name.
    fn claims_name(segments: &[&str], rest: Option<&str>) -> bool;

    /// Gives `None` once it has told `source` of every fault.
    fn from_source(segments: &[&str], path: &Path<'_>, source: &mut Source) -> Option<Self>;
}

impl<P: FromTensors> Group for (P,) {
    const LEN: usize = 1;

    fn claims_name(segments: &[&str], rest: Option<&str>) -> bool {
        claims_under::<P>(segments[0], rest)
    }

    fn from_source(segments: &[&str], path: &Path<'_>, source: &mut Source) -> Option<Self> {
        Some((P::from_source(&path.child(&segments[0]), source)?,))
    }
}

impl<A: Group, B: Group> Group for (A, B) {
    const LEN: usize = A::LEN + B::LEN;

    fn claims_name(segments: &[&str], rest: Option<&str>) -> bool {
        A::claims_name(segments, rest) || B::claims_name(&segments[A::LEN..], rest)
    }

    fn from_source(segments: &[&str], path: &Path<'_>, source: &mut Source) -> Option<Self> {
        A::from_source(segments, path, source).zip(B::from_source(&segments[A::LEN..], path, source))
    }
}
