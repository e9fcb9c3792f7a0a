//! How serde writes handles: as text where people read them, so that one can be a map's key, and
//! otherwise as numbers.

use super::{Entity, Words};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, Unexpected};
use serde::ser::{Serialize, Serializer};
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::thread::LocalKey;

/// `"7v2"` in a human-readable format, and in any other the pair of index and generation.
impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_transient() && IS_FOR_ELSEWHERE.get() {
            return Err(serde::ser::Error::custom(format_args!(
                "it has a handle to the transient entity {self}, which would mean another in any other world: \
                 make that entity ordinary, or keep the handle in a transient component"
            )));
        }
        if !serializer.is_human_readable() {
            (self.index, self.generation).serialize(serializer)
        } else if IS_TAGGED.get() {
            serializer.serialize_newtype_struct(Self::TAG, &self.to_string())
        } else {
            serializer.collect_str(self)
        }
    }
}

thread_local! {
    static IS_TAGGED: Cell<bool> = const { Cell::new(false) };
    static IS_FOR_ELSEWHERE: Cell<bool> = const { Cell::new(false) };
}

/// Sets a flag for the time of a job.
#[inline]
fn with_flag<R>(flag: &'static LocalKey<Cell<bool>>, job: impl FnOnce() -> R) -> R {
    struct Restore(&'static LocalKey<Cell<bool>>, bool);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let _restore = Restore(flag, flag.replace(true));
    job()
}

impl Entity {
    /// A name that no Rust type has.
    pub(crate) const TAG: &str = "$ecs::Entity";

    /// Within `serialize`, each handle's text is wrapped in a struct named [`Self::TAG`]. serde has no
    /// other way to tell it from a string, and in a file the wrapper would show.
    pub(crate) fn tagged<R>(serialize: impl FnOnce() -> R) -> R {
        with_flag(&IS_TAGGED, serialize)
    }

    /// Within `serialize`, a handle to a transient entity is an error.
    #[inline]
    pub(crate) fn for_elsewhere<R>(serialize: impl FnOnce() -> R) -> R {
        with_flag(&IS_FOR_ELSEWHERE, serialize)
    }

    /// The way back from `Display`.
    pub(crate) fn from_text(text: &str) -> Option<Self> {
        Self::parse(text)
    }
}

/// A human-readable format may have either spelling.
impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(deserializer)
    }
}

impl Spelled for Entity {
    const WHAT: &str = "an entity, such as \"7v1\", or in a scene the `id` of one";

    fn parse(text: &str) -> Option<Self> {
        let numbered = text.split_once('v').and_then(|(index, generation)| {
            Some(Self { index: index.parse().ok()?, generation: generation.parse().ok()? })
        });
        numbered.or_else(|| Words::handle(text))
    }

    fn from_numbers<'de, D: Deserializer<'de>>(numbers: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(numbers).map(|(index, generation)| Self { index, generation })
    }
}

/// Ids of one generation whose indexes count up or down: `"7-9v2"`, `"9-7v2"` or `"7v2"`.
#[derive(Clone, Copy)]
pub(crate) struct IdRun {
    first: u32,
    last: u32,
    generation: NonZeroU32,
}

impl IdRun {
    pub fn of(entity: Entity) -> Self {
        Self { first: entity.index, last: entity.index, generation: entity.generation }
    }

    /// Takes in the next id, if that continues the run.
    #[inline]
    pub fn extend_to(&mut self, next: Entity) -> bool {
        let continues = next.generation == self.generation
            && next.index.abs_diff(self.last) == 1
            && next.index.abs_diff(self.first) > self.last.abs_diff(self.first);
        if continues {
            self.last = next.index;
        }
        continues
    }

    pub fn len(self) -> u64 {
        u64::from(self.first.abs_diff(self.last)) + 1
    }

    pub fn append_to(self, ids: &mut Vec<Entity>) {
        let Self { first, last, generation } = self;
        let id = |index| Entity { index, generation };
        if first <= last {
            ids.extend((first..=last).map(id));
        } else {
            ids.extend((last..=first).rev().map(id));
        }
    }
}

impl fmt::Display for IdRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first != self.last {
            write!(f, "{}-", self.first)?;
        }
        write!(f, "{}v{}", self.last, self.generation)
    }
}

impl Serialize for IdRun {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            (self.first, self.last, self.generation).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for IdRun {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(deserializer)
    }
}

impl Spelled for IdRun {
    const WHAT: &str = "an entity or a run of them, such as \"7v1\" or \"7-9v1\"";

    fn parse(text: &str) -> Option<Self> {
        match text.split_once('-') {
            Some((first, last)) => {
                Some(Self { first: first.parse().ok()?, ..Self::of(Entity::parse(last)?) })
            }
            None => Entity::parse(text).map(Self::of),
        }
    }

    fn from_numbers<'de, D: Deserializer<'de>>(numbers: D) -> Result<Self, D::Error> {
        let (first, last, generation) = Deserialize::deserialize(numbers)?;
        Ok(Self { first, last, generation })
    }
}

trait Spelled: Sized {
    const WHAT: &str;

    fn parse(text: &str) -> Option<Self>;

    fn from_numbers<'de, D: Deserializer<'de>>(numbers: D) -> Result<Self, D::Error>;
}

fn read<'de, T: Spelled, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    if from.is_human_readable() {
        from.deserialize_any(EitherSpelling(PhantomData))
    } else {
        T::from_numbers(from)
    }
}

struct EitherSpelling<T>(PhantomData<T>);

impl<'de, T: Spelled> de::Visitor<'de> for EitherSpelling<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::WHAT)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        T::parse(text).ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, numbers: A) -> Result<T, A::Error> {
        T::from_numbers(SeqAccessDeserializer::new(numbers))
    }
}
