//! Walks the nested arrays, finding the lengths and handing on each element's text.

use std::fmt::{self, Formatter};

use serde_core::de::{Deserialize, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::NUMBER_KEY;
use super::element::Refusal;
use super::syntax::{malformed, shortened};
use crate::error::{Error, ErrorKind, Result};
use crate::storage::Dims;
use crate::tensor::{element_name, elements, wrong_length};

type Accept<'a> = &'a mut dyn FnMut(&str) -> Result<(), Refusal>;

/// Returns the lengths of text whose first element is `rank` arrays deep.
pub(super) fn read(text: &str, rank: usize, accept: Accept<'_>) -> Result<Dims> {
    let mut reader = Reader { accept, dims: vec![None; rank], path: Dims::new(), fault: None };
    let mut json = serde_json::Deserializer::from_str(text);
    let outcome = reader.deserialize(&mut json).and_then(|()| json.end());
    outcome.map_err(|error| malformed(text, &reader.path, &error))?;
    reader.fault.map_or_else(|| Ok(reader.dims.into_iter().flatten().collect()), Err)
}

struct Reader<'a> {
    accept: Accept<'a>,
    /// Each is known once the first row at its depth has ended.
    dims: Vec<Option<usize>>,
    path: Dims,
    /// After a fault the rest is only counted, because a wrong length of an enclosing row is blamed first.
    fault: Option<Error>,
}

impl Reader<'_> {
    #[cold]
    fn refuse(&mut self, kind: ErrorKind, complaint: fmt::Arguments<'_>) {
        self.fault = Some(Error::new(kind, format!("{} {complaint}", element_name(&self.path))));
    }

    #[cold]
    fn refuse_token(&mut self, token: &str, refusal: Refusal) {
        let shown = shortened(token);
        match (refusal, token.as_bytes()[0]) {
            (_, b'[') => {
                let len = serde_json::from_str::<Vec<IgnoredAny>>(token).map_or(0, |row| row.len());
                self.refuse(
                    ErrorKind::Shape,
                    format_args!("should be a scalar, but is a row of {}", elements(len)),
                );
            }
            (Refusal::Unfit(dtype), _) => {
                self.refuse(ErrorKind::Value, format_args!("is {shown}, which {dtype} cannot hold"));
            }
            (Refusal::Expected(wanted), first) => {
                let found = match first {
                    b'{' => "an object".to_owned(),
                    b'"' => format!("the string {shown}"),
                    b'n' | b't' | b'f' => shown,
                    _ => format!("the number {shown}"),
                };
                self.refuse(ErrorKind::DType, format_args!("should be {wanted}, but is {found}"));
            }
        }
    }

    fn refuse_as_row<E>(&mut self, found: &str) -> Result<(), E> {
        let wanted =
            elements(self.dims[self.path.len()].expect("the first element is in a row at every depth"));
        self.refuse(ErrorKind::Shape, format_args!("should be a row of {wanted}, but is {found}"));
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        if self.fault.is_some() {
            return IgnoredAny::deserialize(json).map(drop);
        }
        if self.path.len() < self.dims.len() {
            return json.deserialize_any(self);
        }
        // The text itself, since a number that came as an `f64` would be rounded twice.
        let token = <&RawValue>::deserialize(json)?.get();
        if let Err(refusal) = (self.accept)(token) {
            self.refuse_token(token, refusal);
        }
        Ok(())
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty))+) => {$(
        fn $method<E>(self, _: $type) -> Result<(), E> {
            self.refuse_as_row("a scalar")
        }
    )+};
}

/// Visits what stands where a row should.
impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut row: A) -> Result<(), A::Error> {
        let (axis, mut len) = (self.path.len(), 0);
        self.path.push(0);
        while row.next_element_seed(&mut *self)?.is_some() {
            len += 1;
            self.path[axis] = len;
        }
        self.path.pop();
        let wanted = *self.dims[axis].get_or_insert(len);
        if wanted != len {
            self.fault = Some(Error::new(ErrorKind::Shape, wrong_length(&self.path, wanted, len)));
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let first = object.next_entry::<String, IgnoredAny>()?;
        if first.is_some() {
            IgnoredAny.visit_map(object)?;
        }
        self.refuse_as_row(if first.is_some_and(|(key, _)| key == NUMBER_KEY) {
            "a scalar"
        } else {
            "an object"
        })
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.refuse_as_row("null")
    }

    scalars!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));
}
