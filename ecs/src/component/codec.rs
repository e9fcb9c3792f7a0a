//! All the serde code that is compiled for each saved type. It handles one value at a time, so that
//! lists, checks and messages are compiled once.

use crate::binary::{self, Decoder, Encoder};
use crate::key::{Schema, Value};
use crate::support::{Values, reserve_large};
use serde::de::DeserializeOwned;
use serde::ser::Serialize;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug)]
pub(crate) struct Codec {
    pub encode: fn(&Values, Range<usize>, &mut Encoder) -> Result<(), binary::Error>,
    pub row: fn(&Values, usize) -> &dyn erased_serde::Serialize,
    /// Through `row`, each number would cost several virtual calls.
    #[cfg(feature = "json")]
    pub write_json: fn(&Values, usize, &mut Vec<u8>) -> serde_json::Result<()>,
    pub collector: NewCollector,
}

impl Codec {
    pub const fn of<T: Serialize + DeserializeOwned + 'static>() -> Self {
        Self {
            encode: |values, rows, to| to.append(&values.as_slice::<T>()[rows]),
            row: |values, row| &values.as_slice::<T>()[row],
            #[cfg(feature = "json")]
            write_json: |values, row, to| serde_json::to_writer(to, &values.as_slice::<T>()[row]),
            collector: collector::<T>,
        }
    }
}

/// An earlier form of a saved type.
#[derive(Debug)]
pub struct Form {
    pub(crate) collector: NewCollector,
    /// Gives the same values in the next form.
    pub(crate) upgrade: fn(Values) -> Values,
}

impl Form {
    /// The form `Old`, which `Next` replaced.
    pub const fn of<Old: DeserializeOwned + Into<Next> + 'static, Next: 'static>() -> Self {
        Self { collector: collector::<Old>, upgrade: |values| values.map(Old::into) }
    }
}

/// An earlier schema of a dynamic component.
#[derive(Clone)]
pub(crate) struct DynamicForm {
    pub schema: Schema,
    pub upgrade: Arc<dyn Fn(Value) -> Value + Send + Sync>,
}

impl fmt::Debug for DynamicForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.fmt(f)
    }
}

/// Where values come from. JSON is here for speed, and RON because it looks at the visitor's type,
/// and so misreads enums through erased-serde.
pub(crate) enum Input<'a, 'de> {
    /// Every row that it has.
    Binary(&'a mut Decoder<'de>),
    #[cfg(feature = "json")]
    Json(&'a mut serde_json::Deserializer<serde_json::de::StrRead<'de>>),
    #[cfg(feature = "ron")]
    Ron(&'a mut ron::Deserializer<'de>),
    Other(&'a mut dyn erased_serde::Deserializer<'de>),
}

/// A column that is being read.
pub(crate) trait Collector {
    fn read(&mut self, input: Input<'_, '_>) -> Result<(), Box<dyn std::error::Error>>;

    fn len(&self) -> usize;

    fn finish(self: Box<Self>) -> Values;
}

/// It is told how many rows to expect.
type NewCollector = fn(usize) -> Box<dyn Collector>;

fn collector<T: DeserializeOwned + 'static>(rows: usize) -> Box<dyn Collector> {
    /// The count is only the file's word.
    const MAX_RESERVED: usize = 8 << 20;
    let mut values = Vec::<T>::new();
    reserve_large(&mut values, rows.min(MAX_RESERVED / size_of::<T>().max(1)));
    Box::new(values)
}

impl<T: DeserializeOwned + 'static> Collector for Vec<T> {
    fn read(&mut self, input: Input<'_, '_>) -> Result<(), Box<dyn std::error::Error>> {
        let value = match input {
            Input::Binary(from) => return Ok(from.read_into(self)?),
            #[cfg(feature = "json")]
            Input::Json(from) => T::deserialize(from)?,
            #[cfg(feature = "ron")]
            Input::Ron(from) => T::deserialize(from)?,
            Input::Other(from) => T::deserialize(from)?,
        };
        reserve_large(self, 1);
        self.push(value);
        Ok(())
    }

    fn len(&self) -> usize {
        self.len()
    }

    fn finish(self: Box<Self>) -> Values {
        Values::from_vec(*self)
    }
}
