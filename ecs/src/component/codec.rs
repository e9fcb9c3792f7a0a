//! All the serde code that is compiled for each saved type: a fast way and a general one to write
//! it, and the same to read it. Lists, checks and messages are compiled once.

use super::Descriptor;
use crate::binary::{Decoder, Encoder, ReadRun, Run, read_run, take_census};
use crate::input::{Census, Checks, Error, Input, Source};
use crate::key::{Schema, Value};
use crate::support::{Item, Values};
use serde::de::DeserializeOwned;
use serde::ser::Serialize;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug)]
pub(crate) struct Codec {
    pub encode: fn(&Values, Range<usize>, &mut Encoder) -> Result<(), Error>,
    pub row: fn(&Values, usize) -> &dyn erased_serde::Serialize,
    /// Through `row`, each number would cost several virtual calls: "`save_as` of 100,000, `Json`".
    #[cfg(feature = "json")]
    pub write_json: fn(&Values, usize, &mut Vec<u8>) -> serde_json::Result<()>,
    pub parser: Parser,
}

impl Codec {
    pub const fn of<T: Serialize + DeserializeOwned + 'static>() -> Self {
        // Each closure would be compiled twice to become a pointer.
        fn encode<T: Serialize + 'static>(
            values: &Values,
            rows: Range<usize>,
            to: &mut Encoder,
        ) -> Result<(), Error> {
            to.append(&values.as_slice::<T>()[rows])
        }
        fn row<T: Serialize + 'static>(
            values: &Values,
            row: usize,
        ) -> &dyn erased_serde::Serialize {
            &values.as_slice::<T>()[row]
        }
        Self {
            encode: encode::<T>,
            row: row::<T>,
            #[cfg(feature = "json")]
            write_json: |values, row, to| serde_json::to_writer(to, &values.as_slice::<T>()[row]),
            parser: Parser::of::<T>(),
        }
    }

    pub fn read_one(&self, source: &mut dyn Source<'static>) -> Result<Values, Error> {
        let (mut checks, mut value) = (Checks::default(), Values::empty(self.parser.item));
        (self.parser.read)(Input { source, checks: &mut checks }, &mut value)?;
        self.lost_field(&value, &mut checks, &mut Default::default()).map(|_| value)
    }

    /// Of the last value, which was just read under these checks: a field that serde's buffer was
    /// given, and that the value does not write. The pair is room to work in.
    pub fn lost_field(
        &self,
        values: &Values,
        checks: &mut Checks,
        (encoder, written): &mut (Encoder, Census),
    ) -> Result<Option<String>, Error> {
        if !checks.asked_for_any {
            return Ok(None);
        }
        let last = values.len() - 1..values.len();
        let (shape, data) = encoder.lone(|to| (self.encode)(values, last, to))?;
        take_census(shape, data, written)?;
        checks.census.lost_field(written)
    }
}

/// Appends values to a list of its type.
#[derive(Debug)]
pub(crate) struct Parser {
    pub item: Item,
    pub read: fn(Input<'_, '_>, &mut Values) -> Result<(), Error>,
    pub read_run: ReadRun,
}

impl Parser {
    pub const fn of<T: DeserializeOwned + 'static>() -> Self {
        fn read<T: DeserializeOwned + 'static>(
            input: Input<'_, '_>,
            values: &mut Values,
        ) -> Result<(), Error> {
            match T::deserialize(input) {
                Ok(value) => values.appender(1)(value),
                Err(error) => return Err(error),
            }
            Ok(())
        }

        Self { item: Item::of::<T>(), read: read::<T>, read_run: read_run::<T> }
    }

    /// Appends the value that has this shape and stands at the start of `data`, and passes it.
    #[inline(always)]
    pub fn read_lone(&self, shape: &str, data: &mut &[u8], to: &mut Values) -> Result<(), Error> {
        let mut run = Run { data, ..Run::default() };
        let is_read = (self.read_run)(&mut run, shape, 1, to) == 1;
        let left = if is_read { run.data.len() } else { self.read_with_care(shape, data, to)? };
        *data = &data[data.len() - left..];
        Ok(())
    }

    #[inline(never)]
    fn read_with_care(&self, shape: &str, data: &[u8], to: &mut Values) -> Result<usize, Error> {
        let mut decoder = Decoder::of_row(shape, data);
        (self.read)(Input { source: &mut decoder, checks: &mut Checks::default() }, to)?;
        decoder.end_row_among_others()
    }
}

/// A type that is marked `save` and is not generic. Its derive submits it, so that a file can name
/// it before the program has.
pub struct SavedType(pub &'static Descriptor);

inventory::collect!(SavedType);

/// An earlier form of a saved type.
#[derive(Debug)]
pub struct Form {
    pub(crate) parser: Parser,
    /// Gives the same values in the next form.
    pub(crate) upgrade: fn(Values) -> Values,
}

impl Form {
    /// The form `Old`, which `Next` replaced.
    pub const fn of<Old: DeserializeOwned + Into<Next> + 'static, Next: 'static>() -> Self {
        Self { parser: Parser::of::<Old>(), upgrade: |values| values.map(Old::into) }
    }

    /// The same for a state's `DespawnOnExit`.
    pub const fn of_tie<Old: DeserializeOwned + Into<State> + 'static, State: 'static>() -> Self {
        let upgrade =
            |values: Values| values.map(|old: Old| super::DespawnOnExit::<State>(old.into()));
        Self { parser: Parser::of::<Old>(), upgrade }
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
