//! How one element is serialised.

use std::fmt;

use half::{bf16, f16};
use num_complex::Complex;
use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::data::NUMBER_KEY;
use crate::dtype::Element;

/// An element with a stored form that does not depend on another crate's choices.
pub(super) trait Stored: Element {
    fn store<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
    fn restore<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

pub(super) struct Store<'a, T>(pub &'a T);

impl<T: Stored> Serialize for Store<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.store(serializer)
    }
}

pub(super) struct Restored<T>(pub T);

impl<'de, T: Stored> Deserialize<'de> for Restored<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::restore(deserializer).map(Self)
    }
}

macro_rules! stored {
    ($([$($type:ty),+] $store:expr, $restore:expr;)+) => {$($(
        impl Stored for $type {
            fn store<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $store(self, serializer)
            }

            fn restore<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $restore(deserializer)
            }
        }
    )+)+};
}

stored! {
    [bool, i8, i16, i32, i64, u8, u16, u32, u64, String] Self::serialize, Self::deserialize;
    [f16, bf16] |x: &Self, to| store_float(x.to_f32(), to), |from| narrow(restore_f32(from)?, Self::from_f32);
    [f32, f64] |x: &Self, to| store_float(*x, to), restore_float;
    [Complex<f32>, Complex<f64>] |z: &Self, to| (Store(&z.re), Store(&z.im)).serialize(to),
        |from| Deserialize::deserialize(from).map(|(Restored(re), Restored(im))| Self::new(re, im));
}

/// JSON has no NaN and no infinity, so text formats get those as strings.
fn store_float<F, S>(x: F, serializer: S) -> Result<S::Ok, S::Error>
where
    F: num_traits::Float + Serialize + fmt::Display,
    S: Serializer,
{
    if serializer.is_human_readable() && !x.is_finite() {
        serializer.collect_str(&x)
    } else {
        x.serialize(serializer)
    }
}

fn restore_float<'de, F: FromText + Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<F, D::Error> {
    if deserializer.is_human_readable() {
        F::from_text(deserializer.deserialize_any(AnyFloat)?)
    } else {
        F::deserialize(deserializer)
    }
}

fn restore_f32<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    restore_float(deserializer)
}

/// A float that a text format has parsed as `f64`.
trait FromText: Sized {
    fn from_text<E: de::Error>(parsed: f64) -> Result<Self, E>;
}

impl FromText for f64 {
    fn from_text<E: de::Error>(parsed: f64) -> Result<Self, E> {
        Ok(parsed)
    }
}

impl FromText for f32 {
    fn from_text<E: de::Error>(parsed: f64) -> Result<Self, E> {
        // Rounding twice goes wrong if the first lands halfway between two `f32`s, as it does for
        // 7.038531e-26. The shortest digits of that `f64` are then the text's own, and say which is nearer.
        let halfway = parsed.to_bits() << 35 == 1 << 63;
        narrow(parsed, |x| halfway.then(|| x.to_string().parse().ok()).flatten().unwrap_or(x as f32))
    }
}

/// Rounds to a smaller type, unless a finite number would become infinite.
fn narrow<Wide, F, E>(wide: Wide, round: impl FnOnce(Wide) -> F) -> Result<F, E>
where
    Wide: num_traits::Float + fmt::Debug,
    F: num_traits::Float + Element,
    E: de::Error,
{
    match round(wide) {
        x if x.is_infinite() && wide.is_finite() => {
            Err(E::custom(format_args!("{wide:?} does not fit in {}", F::DTYPE)))
        }
        x => Ok(x),
    }
}

struct AnyFloat;

impl<'de> Visitor<'de> for AnyFloat {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a number, "NaN", "inf" or "-inf""#)
    }

    fn visit_f64<E>(self, x: f64) -> Result<f64, E> {
        Ok(x)
    }

    fn visit_i64<E>(self, x: i64) -> Result<f64, E> {
        Ok(x as f64)
    }

    fn visit_u64<E>(self, x: u64) -> Result<f64, E> {
        Ok(x as f64)
    }

    fn visit_i128<E>(self, x: i128) -> Result<f64, E> {
        Ok(x as f64)
    }

    fn visit_u128<E>(self, x: u128) -> Result<f64, E> {
        Ok(x as f64)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<f64, A::Error> {
        if map.next_key::<String>()?.is_none_or(|key| key != NUMBER_KEY) {
            return Err(de::Error::invalid_type(Unexpected::Map, &self));
        }
        let text: String = map.next_value()?;
        let number = text.parse().ok().filter(|x: &f64| x.is_finite());
        number.ok_or_else(|| de::Error::custom("number out of range"))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        match text {
            "NaN" => Ok(f64::NAN),
            "inf" => Ok(f64::INFINITY),
            "-inf" => Ok(f64::NEG_INFINITY),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }
}
