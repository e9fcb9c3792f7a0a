//! Reads one type's entry in a file.

use super::blocks::{MAX_BLOCK, Stream};
use super::collector::Collector;
use super::names::Heading;
use super::reading::{Entry, Reading};
use super::summary::Summary;
use super::version1::ValueList;
use crate::binary::Decoder;
use crate::component::{ComponentIdx, ComponentInfo, Dynamic, Kind};
use crate::input::{Error, Foreign};
use crate::key::Schema;
use crate::save::SaveError;
use crate::support::Values;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::fmt;
use std::rc::Rc;

/// A column of a known type, while it is read.
pub(super) struct Collection<'a> {
    reading: &'a Reading<'a>,
    component: ComponentIdx,
    info: Rc<ComponentInfo>,
    /// From 0.
    form: usize,
    collector: Collector<'a>,
    /// Whether a deserializer that is not known gave any.
    in_doubt: bool,
}

impl<'a> Collection<'a> {
    /// `None` for a type that is to be skipped.
    fn open(
        reading: &'a Reading<'a>,
        Heading { name, form, .. }: Heading<'_>,
        kind: Kind,
        rows: usize,
    ) -> Result<Option<Self>, SaveError> {
        let Some(component) = reading.types.find(name)? else { return Ok(None) };
        let info = reading.world.storage().components.info(component);
        let actual = info.descriptor.kind;
        if actual != kind {
            let why =
                format!("it has `{name}` as a {kind:?}, but this world has it as a {actual:?}");
            return Err(SaveError::Invalid(why));
        }
        if !(1..=info.earlier_forms() + 1).contains(&form) {
            let why = format!(
                "the file has its form {form}, but this program knows forms 1 to {}: load it in a \
                 newer one, or list all the earlier forms in `was`",
                info.earlier_forms() + 1
            );
            return Err(SaveError::unreadable(name, why));
        }
        let form = form - 1;
        let mut collector = Collector::new(name, &info.descriptor, form, reading.strictness.get());
        collector.text = reading.text;
        let ignored = reading.world.storage().components.ignored.borrow();
        collector.checks.ignored.extend(ignored.iter().cloned());
        /// The count is only the file's word.
        const MAX_RESERVED: usize = 8 << 20;
        collector.values.reserve(rows.min(MAX_RESERVED / collector.values.item().size().max(1)));
        Ok(Some(Self { reading, component, info, form, collector, in_doubt: false }))
    }

    fn is_outdated(&self) -> bool {
        self.form < self.info.earlier_forms()
    }

    /// The values, in the type's present form.
    fn finish(self) -> Result<(ComponentIdx, Values), SaveError> {
        let Self { info, form, collector: Collector { mut values, .. }, .. } = self;
        for form in info.descriptor.was.iter().skip(form) {
            values = (form.upgrade)(values);
        }
        // Only a hand-written description can fail this. Storage would notice halfway through a load.
        if values.item().id != info.descriptor.item.id {
            return Err(SaveError::unreadable(
                &info.name,
                "the forms in `was` lead to another type",
            ));
        }
        for form in info.was.iter().skip(form) {
            check_schema(&info, &form.schema, &values)?;
            values = values.map(|Dynamic(value)| Dynamic((form.upgrade)(value)));
        }
        info.schema.iter().try_for_each(|schema| check_schema(&info, schema, &values))?;
        Ok((self.component, values))
    }
}

fn check_schema(info: &ComponentInfo, schema: &Schema, values: &Values) -> Result<(), SaveError> {
    let checked = values.as_slice::<Dynamic>().iter().try_for_each(|value| schema.check(&value.0));
    checked
        .map_err(|error| SaveError::Invalid(format!("`{}` has a wrong value: {error}", info.name)))
}

/// How a map has the values of each type.
#[derive(Clone, Copy)]
pub(super) enum Count {
    /// A list, that should be so long.
    List(usize),
    One,
    /// A list in version 1, and its length if that is known yet.
    Version1(Option<usize>),
}

/// Reads the value of a map's entry, whose key is a heading.
pub(super) fn read_entry<'de, A: MapAccess<'de>>(
    Entry { reading, key: heading, map }: Entry<'_, A>,
    kind: Kind,
    count: Count,
) -> Result<Option<(ComponentIdx, Values)>, A::Error> {
    let (parsed @ Heading { name, is_encoded, .. }, rows) = match count {
        Count::List(rows) => (Heading::parse(heading), rows),
        Count::One => (Heading::parse(heading), 1),
        Count::Version1(rows) => {
            (Heading { name: heading, form: 1, is_encoded: false }, rows.unwrap_or(0))
        }
    };
    let mut column =
        Collection::open(reading, parsed, kind, rows).map_err(|error| reading.fail(error))?;
    if column.as_ref().is_none_or(Collection::is_outdated) {
        reading.has_changed_types.set(true);
    }
    let read = match (count, column.as_mut()) {
        (_, column) if is_encoded => map.next_value_seed(EncodedValues(reading, column)),
        (Count::Version1(rows), column) => map.next_value_seed(ValueList(column, rows)),
        (Count::List(_), Some(column)) => map.next_value_seed(List(column, None)),
        (Count::One, Some(column)) => map.next_value_seed(column),
        (_, None) => map.next_value().map(|IgnoredAny| ()),
    };
    read.map_err(|error| reading.unreadable::<A::Error>(name, error))?;
    let Some(column) = column else { return Ok(None) };
    let in_doubt = column.in_doubt && !matches!(count, Count::Version1(_));
    let asked_for_any = column.collector.asked_for_any && !column.is_outdated();
    let column = column.finish().map_err(|error| reading.fail::<A::Error>(error))?;
    if in_doubt {
        let summary = Summary::of_loaded(reading.world, &column);
        let is_unsure = asked_for_any || summary.is_none();
        reading.doubts.borrow_mut().add(heading, name, summary.unwrap_or_default(), is_unsure);
    }
    Ok(Some(column))
}

/// One value, as its type writes it.
impl<'de> DeserializeSeed<'de> for &mut Collection<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        self.in_doubt |= !is_known::<D>();
        self.collector.checks.is_compact = !from.is_human_readable();
        self.collector.read(&mut Foreign::new(from)).map_err(|why| self.reading.refuse(why))
    }
}

/// Whether it is one of those that `load_as` uses, and that a save has tried.
fn is_known<D>() -> bool {
    let known = [
        #[cfg(feature = "json")]
        typeid::of::<&mut serde_json::Deserializer<serde_json::de::StrRead<'_>>>(),
        #[cfg(feature = "ron")]
        typeid::of::<&mut ron::Deserializer<'_>>(),
    ];
    known.contains(&typeid::of::<D>())
}

/// A list of such values, and the most that the column may have. A tag takes no bytes in some
/// formats, so only a count can end an absurdly long list of them.
pub(super) struct List<'c, 'a>(pub &'c mut Collection<'a>, pub Option<usize>);

impl<'de> DeserializeSeed<'de> for List<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        // In text every value takes room, so the file's size bounds their number.
        if self.1.is_none() && !from.is_human_readable() {
            return Err(self.0.reading.refuse("this format needs to be told their number first"));
        }
        from.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for List<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of values")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self(column, most) = self;
        while list.next_element_seed(&mut *column)?.is_some() {
            if most.is_some_and(|most| column.collector.values.len() > most) {
                return Err(column.reading.refuse("it has more values than there are entities"));
            }
        }
        Ok(())
    }
}

/// Shapes, rows and data. Without a column they are skipped.
struct EncodedValues<'c, 'a>(&'a Reading<'a>, Option<&'c mut Collection<'a>>);

impl<'de> DeserializeSeed<'de> for EncodedValues<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_tuple(3, self)
    }
}

impl<'de> Visitor<'de> for EncodedValues<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("shapes, rows and data")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<(), A::Error> {
        let missing = || de::Error::custom("it needs shapes, rows and data");
        let shapes: Vec<String> = parts.next_element()?.ok_or_else(missing)?;
        let rows = parts.next_element_seed(Bytes(<[u8]>::to_vec))?.ok_or_else(missing)?;
        let Self(reading, column) = self;
        let collector = column.map(|column| &mut column.collector);
        let read = match reading.stream {
            Some(stream) => {
                let length = parts.next_element()?.ok_or_else(missing)?;
                read_streamed(collector, &shapes, &rows, stream, length)
                    .map_err(de::Error::custom)?
            }
            None => {
                let decode = |data: &[u8]| {
                    collector.map_or(Ok(()), |to| {
                        to.read_encoded(&mut Decoder::new(&shapes, &rows, data))
                    })
                };
                parts.next_element_seed(Bytes(decode))?.ok_or_else(missing)?
            }
        };
        read.map_err(|why| {
            reading.refuse(format_args!(
                "{why}. If the type has changed, list its earlier form in `was`"
            ))
        })
    }
}

/// Reads a column whose data is the next `length` bytes. That comes in pieces for as long as the rows
/// are as expected, since only those can be tried again where a piece ends within one.
fn read_streamed(
    mut collector: Option<&mut Collector<'_>>,
    shapes: &[String],
    mut rows: &[u8],
    stream: &Stream<'_>,
    mut length: usize,
) -> postcard::Result<Result<(), Error>> {
    // A new decoder looks through the shapes and the rows, which a piece must outweigh.
    let mut least = MAX_BLOCK.max(shapes.len() + rows.len());
    loop {
        let piece = stream.peek(least.min(length))?;
        let piece = &piece[..piece.len().min(length)];
        let (mut from, is_last) = (Decoder::new(shapes, rows, piece), piece.len() == length);
        let read = match &mut collector {
            Some(collector) if is_last => collector.read_encoded(&mut from),
            Some(collector) => collector.read_expected(&mut from),
            None => {
                from.data = &[];
                Ok(())
            }
        };
        let used = piece.len() - from.data.len();
        stream.pass(used);
        if is_last || read.is_err() {
            return Ok(read);
        }
        (rows, length) = (&rows[rows.len() - from.rows.len()..], length - used);
        if used < piece.len() / 2 {
            least = length;
        }
    }
}

/// Calls a function with bytes where they lie, or with those that Base64 spells.
struct Bytes<F>(F);

impl<'de, R, F: FnOnce(&[u8]) -> R> DeserializeSeed<'de> for Bytes<F> {
    type Value = R;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<R, D::Error> {
        match from.is_human_readable() {
            true => from.deserialize_string(self),
            false => from.deserialize_byte_buf(self),
        }
    }
}

impl<R, F: FnOnce(&[u8]) -> R> Visitor<'_> for Bytes<F> {
    type Value = R;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<R, E> {
        Ok(self.0(bytes))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<R, E> {
        Ok(self.0(&BASE64_STANDARD.decode(text).map_err(E::custom)?))
    }
}
