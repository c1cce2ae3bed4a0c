//! Where a tensor is in a container.

use std::fmt::{self, Display, Formatter};

/// Field names, positions and keys, joined by dots. It lives on the stack, and is text only when asked.
#[derive(Clone, Copy)]
pub struct Path<'a>(Option<(&'a Path<'a>, &'a dyn Display)>);

impl<'a> Path<'a> {
    pub(crate) const ROOT: Self = Self(None);

    /// The path of a member.
    pub fn child(&'a self, segment: &'a dyn Display) -> Self {
        Self(Some((self, segment)))
    }

    pub(crate) fn is_root(&self) -> bool {
        self.0.is_none()
    }
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            None => Ok(()),
            Some((parent, segment)) if parent.is_root() => write!(f, "{segment}"),
            Some((parent, segment)) => write!(f, "{parent}.{segment}"),
        }
    }
}

/// How an error speaks of the tensor at a path. One that is its own container has no path.
pub(crate) fn named(path: impl Display) -> String {
    match path.to_string() {
        path if path.is_empty() => "the tensor".to_owned(),
        path => format!("`{}`", path.escape_debug()),
    }
}
