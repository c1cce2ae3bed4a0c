//! `Serialize` and `Deserialize`, in the form that `docs/files.md` gives.
//!
//! The dtype is the tag of the elements and not a field beside them, so that a format may reorder fields.

mod element;

use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use self::element::{Restored, Store, Stored};
use crate::backend::{Array, Backend, Cpu};
use crate::data::AnyTensor;
use crate::dtype::{DType, Element, with_dtype};
use crate::shape::Shape;
use crate::tensor::Tensor;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Tensor", deny_unknown_fields)]
struct Form<Dims, Data> {
    shape: Dims,
    data: Data,
}

/// The elements of an array of `T`, in row-major order.
struct Elements<'a, T>(&'a Array<Cpu>, PhantomData<T>);

impl<T: Stored> Serialize for Elements<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.elements::<T>().map(Store))
    }
}

macro_rules! tagged {
    ($($dtype:ident)+) => {
        #[derive(Serialize, Deserialize)]
        #[serde(remote = "DType", rename = "DType", rename_all = "lowercase")]
        enum Tag {
            $($dtype,)+
        }

        #[derive(Serialize)]
        #[serde(rename = "Elements", rename_all = "lowercase")]
        enum Borrowed<'a> {
            $($dtype(Elements<'a, with_dtype!(@type $dtype)>),)+
        }

        impl<'a> Borrowed<'a> {
            fn new(array: &'a Array<Cpu>) -> Self {
                match array.dtype {
                    $(DType::$dtype => Self::$dtype(Elements(array, PhantomData)),)+
                }
            }
        }

        /// Serde grows a `Vec` as elements arrive, whatever length the input claims.
        #[derive(Deserialize)]
        #[serde(rename = "Elements", rename_all = "lowercase")]
        enum Owned {
            $($dtype(Vec<Restored<with_dtype!(@type $dtype)>>),)+
        }

        impl Owned {
            fn into_array(self, dims: &[usize]) -> crate::Result<Array<Cpu>> {
                match self {
                    $(Self::$dtype(elements) => Array::from_vec(dims, elements.into_iter().map(|x| x.0).collect()),)+
                }
            }
        }
    };
}

// Binary formats store a dtype's position in this list, so it can only grow at its end.
tagged!(Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64 C64 C128 String);

fn serialize<S: Serializer>(array: &Array<Cpu>, serializer: S) -> Result<S::Ok, S::Error> {
    Form { shape: array.dims(), data: Borrowed::new(array) }.serialize(serializer)
}

impl Serialize for DType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Tag::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for DType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Tag::deserialize(deserializer)
    }
}

impl Serialize for AnyTensor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(&self.0, serializer)
    }
}

/// Fails unless the elements fill the shape.
impl<'de> Deserialize<'de> for AnyTensor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Form::<Vec<usize>, Owned> { shape, data } = Form::deserialize(deserializer)?;
        data.into_array(&shape).map(Self).map_err(de::Error::custom)
    }
}

impl<T: Element, S: Shape, B: Backend> Serialize for Tensor<T, S, B> {
    fn serialize<Out: Serializer>(&self, serializer: Out) -> Result<Out::Ok, Out::Error> {
        serialize(&self.array().to_cpu().map_err(ser::Error::custom)?, serializer)
    }
}

/// Fails unless the elements fill the shape, and the dtype and the shape are this type's. It never casts.
impl<'de, T: Element, S: Shape> Deserialize<'de> for Tensor<T, S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::try_from(AnyTensor::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
