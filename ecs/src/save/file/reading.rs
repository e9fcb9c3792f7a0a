//! What every part of a file is read with.

use super::blocks::Stream;
use super::checks::Doubts;
use super::collector::Strictness;
use super::names::SavedTypes;
use crate::save::SaveError;
use crate::world::World;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;

/// What a file holds, under a key of that name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileKind {
    World,
    Scene,
    Chunk,
}

pub(super) struct Reading<'w> {
    pub world: &'w World,
    pub expected: FileKind,
    /// The whole file, if it is `Json` or `Ron`.
    pub text: &'w str,
    /// What is left of it, if it is `Binary`.
    pub stream: Option<&'w Stream<'w>>,
    pub types: SavedTypes<'w>,
    pub strictness: Cell<Strictness>,
    pub doubts: RefCell<Doubts>,
    /// Whether a type was skipped or upgraded.
    pub has_changed_types: Cell<bool>,
    /// Kept here, as some formats drop the text of an error.
    pub error: Cell<Option<SaveError>>,
}

impl<'w> Reading<'w> {
    pub fn new(world: &'w World, expected: FileKind) -> Result<Self, SaveError> {
        let (text, stream, strictness, doubts, has_changed_types, error) = Default::default();
        let types = SavedTypes::of(world)?;
        Ok(Self {
            world,
            expected,
            text,
            stream,
            types,
            strictness,
            doubts,
            has_changed_types,
            error,
        })
    }

    pub fn fail<E: de::Error>(&self, error: SaveError) -> E {
        let message = E::custom(&error);
        self.error.set(Some(error));
        message
    }

    pub fn invalid<E: de::Error>(&self, why: String) -> E {
        self.fail(SaveError::Invalid(why))
    }

    /// Names the type that an error is in.
    pub fn unreadable<E: de::Error>(&self, name: &str, error: impl fmt::Display) -> E {
        let why = self.error.take().map_or_else(|| error.to_string(), |inner| inner.to_string());
        self.fail(SaveError::unreadable(name, why))
    }

    /// Keeps the text of an error until [`Self::unreadable`] is told its type.
    pub fn refuse<E: de::Error>(&self, why: impl fmt::Display) -> E {
        self.fail(SaveError::Format(why.to_string()))
    }

    /// What a deserializer's error means, with the place in the file if that has added one.
    pub fn explain(&self, error: impl fmt::Display) -> SaveError {
        let error = error.to_string();
        let Some(mut known) = self.error.take() else {
            return SaveError::Format(format!("the file is malformed or cut short: {error}"));
        };
        let place = error.strip_prefix(&known.to_string()).unwrap_or_default();
        // In a scene it is most often misspelt, and its line matters.
        if self.expected == FileKind::Scene
            && matches!(known, SaveError::UnknownType(_))
            && !place.is_empty()
        {
            known = SaveError::Format(known.to_string());
        }
        if let SaveError::Invalid(why) | SaveError::Format(why) = &mut known
            && !why.contains(" at line ")
        {
            why.push_str(place);
        }
        known
    }
}

/// Something that is read from a map, a field at a time and in any order.
pub(super) trait Fields {
    const WHAT: &str;

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error>;

    /// Called while the deserializer still knows the place in the file.
    fn check(&mut self, _: &Reading<'_>) -> Result<(), SaveError> {
        Ok(())
    }
}

/// A key that has been read, whose value comes next.
pub(super) struct Entry<'a, A> {
    pub reading: &'a Reading<'a>,
    pub key: &'a str,
    pub map: &'a mut A,
}

impl<'de, A: MapAccess<'de>> Entry<'_, A> {
    /// Reads a map into `fields`.
    pub fn fields<F: Fields>(self, fields: F) -> Result<F, A::Error> {
        self.map.next_value_seed(Map(self.reading, fields))
    }

    /// Reads a list of maps.
    pub fn list<F: Fields + Default>(self) -> Result<Vec<F>, A::Error> {
        self.map.next_value_seed(Maps(self.reading, PhantomData))
    }

    pub fn unknown<F: Fields>(self) -> A::Error {
        self.reading.invalid(format!("{} has the unknown field `{}`", F::WHAT, self.key))
    }
}

pub(super) fn required<T>(field: Option<T>, name: &str) -> Result<T, SaveError> {
    field.ok_or_else(|| SaveError::Invalid(format!("the field `{name}` is missing")))
}

/// Reads fields into an `F`.
pub(super) struct Map<'a, F>(pub &'a Reading<'a>, pub F);

impl<'de, F: Fields> DeserializeSeed<'de> for Map<'_, F> {
    type Value = F;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<F, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de, F: Fields> Visitor<'de> for Map<'_, F> {
    type Value = F;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(F::WHAT)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<F, A::Error> {
        let (Self(reading, mut fields), mut seen) = (self, foldhash::HashSet::default());
        while let Some(key) = map.next_key::<String>()? {
            if seen.contains(&key) {
                return Err(reading.invalid(format!("{} has `{key}` twice", F::WHAT)));
            }
            fields.read(Entry { reading, key: &key, map: &mut map })?;
            seen.insert(key);
        }
        fields.check(reading).map_err(|error| reading.fail(error))?;
        Ok(fields)
    }
}

struct Maps<'a, F>(&'a Reading<'a>, PhantomData<F>);

impl<'de, F: Fields + Default> DeserializeSeed<'de> for Maps<'_, F> {
    type Value = Vec<F>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<F>, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, F: Fields + Default> Visitor<'de> for Maps<'_, F> {
    type Value = Vec<F>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list in which each is {}", F::WHAT)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<F>, A::Error> {
        let next = || list.next_element_seed(Map(self.0, F::default())).transpose();
        std::iter::from_fn(next).collect()
    }
}
