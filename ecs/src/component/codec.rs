//! Writing and reading one type's column, in any format.

use super::delicate::Delicate;
use crate::support::{Values, reserve_large};
use serde::de::{self, DeserializeOwned, SeqAccess};
use serde::ser::Serialize;
use std::fmt;
use std::ops::Range;

/// Appends some rows to a buffer.
type Pack = fn(&Values, Range<usize>, Vec<u8>) -> postcard::Result<Vec<u8>>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Codec {
    pub erase: fn(&Values) -> Box<dyn erased_serde::Serialize + '_>,
    /// Given how many values to expect, it stops at the first one too many.
    pub read:
        fn(&mut dyn erased_serde::Deserializer<'_>, Option<usize>) -> erased_serde::Result<Values>,
    /// The same two for postcard alone, compiled for the type. See [`Self::is_postcard`].
    pub pack: Pack,
    pub unpack: fn(&[&[u8]], Option<usize>) -> postcard::Result<Values>,
    /// See [`Delicate`].
    pub count_delicate: fn(&Values) -> u64,
}

impl Codec {
    /// Whether this is the error type of postcard. A column's type and the format meet only at run
    /// time, so each number costs several virtual calls. postcard is the format that is chosen for
    /// speed, and a column inside it loses nothing by being byte strings in the same format.
    pub fn is_postcard<E>() -> bool {
        typeid::of::<E>() == typeid::of::<postcard::Error>()
    }

    pub const fn of<T: Serialize + DeserializeOwned + 'static>() -> Self {
        Self {
            erase: |values| Box::new(values.as_slice::<T>()),
            read: |from, expected| {
                let mut values = Vec::<T>::new();
                de::Deserializer::deserialize_seq(from, Bounded(&mut values, expected))?;
                Ok(Values::from_vec(values))
            },
            pack: |values, rows, bytes| postcard::to_extend(&values.as_slice::<T>()[rows], bytes),
            unpack: |chunks, expected| {
                let mut values = Vec::<T>::new();
                for chunk in chunks {
                    let mut from = postcard::Deserializer::from_bytes(chunk);
                    de::Deserializer::deserialize_seq(&mut from, Bounded(&mut values, expected))?;
                    if !from.finalize()?.is_empty() {
                        return Err(postcard::Error::DeserializeBadEncoding);
                    }
                }
                Ok(Values::from_vec(values))
            },
            count_delicate: |values| {
                let mut delicate = Delicate::default();
                // A value that cannot be written fails the save itself.
                _ = values.as_slice::<T>().serialize(&mut delicate);
                delicate.count
            },
        }
    }
}

/// A tag takes no bytes in some formats, so only a count can end an absurdly long list of them.
struct Bounded<'a, T>(&'a mut Vec<T>, Option<usize>);

impl<'de, T: DeserializeOwned> de::Visitor<'de> for Bounded<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of values")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self(values, expected) = self;
        if values.is_empty() {
            reserve_large(values, expected.unwrap_or(0).min((8 << 20) / size_of::<T>().max(1)));
        }
        while let Some(value) = items.next_element()? {
            if Some(values.len()) == expected {
                return Err(de::Error::custom("it has more values than there are entities"));
            }
            reserve_large(values, 1);
            values.push(value);
        }
        Ok(())
    }
}
