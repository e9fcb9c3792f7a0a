//! The checks of [`Input`], which are compiled once.

use super::census::{Census, OpenField};
use super::{Answer, Error, Name, Names, Request, Scalar, Source};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, Visitor};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::hash::BuildHasher;
use std::marker::PhantomData;

/// What to check while values of one type are read, and what was found.
#[derive(Default)]
pub(crate) struct Checks {
    /// The format is not human-readable.
    pub is_compact: bool,
    pub allows_repeated_keys: bool,
    /// The type's saved name, and what was given to `ignore_saved`.
    pub name: String,
    pub ignored: Vec<String>,
    /// Whether the type has asked what comes next in this value, as one with `untagged`, `tag` or
    /// `flatten` does. What it makes of the value then depends on the format.
    pub asked_for_any: bool,
    pub census: Census,
    open_maps: usize,
    pub misfits: Vec<Misfit>,
    /// The fields and variants that lead to the value in hand.
    pub(super) path: Vec<Name>,
    /// How many keys of maps are being read, one inside another, and the words that spell them so far.
    open_keys: usize,
    key: String,
    /// Whether the type has dropped the value of the last field.
    pub(super) skipped: bool,
}

/// A struct for which the file has fields that the type did not take.
pub(crate) struct Misfit {
    /// The name of the struct or variant, and the way to it.
    pub name: Name,
    pub path: Vec<Name>,
    /// All that it takes, aliases included, and those of them that the file gave.
    pub accepted: Names,
    pub given: Vec<Name>,
    /// Each with the address of its name, which may lie in the file's text.
    pub unknown: Vec<(String, usize)>,
}

impl Checks {
    /// What messages and `ignore_saved` call a field.
    pub fn full_name(&self, path: &[Name], field: &str) -> String {
        [&[self.name.as_str()], path, &[field]].concat().join(".")
    }

    #[inline]
    fn is_noting(&self) -> bool {
        self.open_maps > 0 || self.asked_for_any
    }

    #[inline]
    pub(super) fn note(&mut self, answer: &Answer<'_, '_>) {
        if self.is_noting() {
            self.note_with_care(answer);
        }
    }

    #[inline(never)]
    fn note_with_care(&mut self, answer: &Answer<'_, '_>) {
        match answer {
            Answer::Scalar(scalar) => {
                self.census.add(scalar);
                match scalar {
                    _ if self.open_keys == 0 => {}
                    Scalar::Str(word)
                        if word.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_') =>
                    {
                        self.key.extend([" \"", word, "\""]);
                    }
                    _ => self.note_in_key(scalar),
                }
            }
            Answer::None => self.note_in_key(&"None"),
            Answer::Some(_) => self.note_in_key(&"Some"),
            Answer::End => self.note_in_key(&";"),
            _ => {}
        }
    }

    fn note_in_key(&mut self, word: &dyn fmt::Display) {
        if self.open_keys > 0 {
            _ = write!(self.key, " {word}");
        }
    }

    /// The type drops the next value, which may hold anything.
    pub(super) fn note_skip(&mut self) {
        self.skipped = true;
        self.census.sum = self.census.sum.wrapping_add(1);
    }

    /// Checks the text of a value that RON has given straight to its visitor.
    #[cfg(feature = "ron")]
    pub(super) fn check_ron(&mut self, text: &str) -> Result<(), Error> {
        /// RON tells the names of variants only to serde's own buffer.
        #[derive(serde::Deserialize)]
        #[serde(untagged)]
        enum Buffered {
            Any(serde_content::Value<'static>),
        }
        let is_checked = !self.allows_repeated_keys;
        let Some(Buffered::Any(value)) = is_checked.then(|| ron::from_str(text).ok()).flatten()
        else {
            self.note_in_key(&text.trim().escape_debug());
            return Ok(());
        };
        let before = self.census.infinities;
        let source = &mut super::Foreign::new(serde_content::Deserializer::new(value));
        <serde_content::Value as serde::Deserialize>::deserialize(Input { source, checks: self })?;
        // The name of a struct looks like a variant's.
        self.census.retract(text.split_once('(').map_or("", |(name, _)| name.trim()));
        let words = text.split(|letter: char| !letter.is_alphanumeric());
        let spelled = words.filter(|word| matches!(*word, "inf" | "inff32" | "inff64")).count();
        if self.census.infinities - before > spelled {
            Err(Error::too_large("f64"))
        } else {
            Ok(())
        }
    }
}

/// What a type's `Deserialize` is given.
pub(crate) struct Input<'a, 'de> {
    pub source: &'a mut dyn Source<'de>,
    pub checks: &'a mut Checks,
}

impl<'de> Input<'_, 'de> {
    /// Whether an infinity that comes next would stand for a number that is too large, as in RON.
    #[inline]
    pub(super) fn is_at_digits(&mut self) -> bool {
        #[cfg(feature = "ron")]
        if let Some(ron) = self.source.as_ron() {
            return !ron.remainder().trim_start_matches(['+', '-']).starts_with('i');
        }
        false
    }

    pub(super) fn variant(&mut self, variants: Names) -> Result<Identifier<'de>, Error> {
        let variant = self.member(&Request::Next, AnyIdentifier)?.ok_or_else(Error::out_of_turn)?;
        self.checks.path.extend(variant.among(variants));
        Ok(variant)
    }
}

impl Checks {
    /// Refuses a number that has become an infinity, or would in the float that was asked for.
    #[inline]
    pub(super) fn check_range(
        &mut self,
        scalar: &Scalar<'_>,
        request: &Request,
        has_digits: bool,
    ) -> Result<(), Error> {
        match *scalar {
            Scalar::F32(number) if number.is_infinite() => {
                self.check_vast(number.into(), request, has_digits)
            }
            Scalar::F64(wide) if (wide as f32).is_infinite() => {
                self.check_vast(wide, request, has_digits)
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn check_vast(
        &mut self,
        number: f64,
        request: &Request,
        has_digits: bool,
    ) -> Result<(), Error> {
        self.census.vast += usize::from(number.is_finite() && !self.is_noting());
        let is_narrow = matches!(request, Request::F32);
        let overflows = if number.is_finite() { is_narrow } else { has_digits };
        if overflows {
            Err(Error::too_large(if is_narrow { "f32" } else { "f64" }))
        } else {
            Ok(())
        }
    }
}

/// Of a field or a variant.
pub(super) enum Identifier<'de> {
    Name(Cow<'de, str>),
    Position(u64),
}

impl Identifier<'_> {
    fn among(&self, names: Names) -> Option<Name> {
        names.iter().copied().find(|&name| matches!(self, Self::Name(text) if text == name))
    }
}

struct AnyIdentifier;

impl<'de> DeserializeSeed<'de> for AnyIdentifier {
    type Value = Identifier<'de>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl<'de> Visitor<'de> for AnyIdentifier {
    type Value = Identifier<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_borrowed_str<E>(self, name: &'de str) -> Result<Self::Value, E> {
        Ok(Identifier::Name(name.into()))
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(Identifier::Name(name.to_owned().into()))
    }

    fn visit_bytes<E: serde::de::Error>(self, name: &[u8]) -> Result<Self::Value, E> {
        self.visit_str(&String::from_utf8_lossy(name))
    }

    fn visit_u64<E>(self, position: u64) -> Result<Self::Value, E> {
        Ok(Identifier::Position(position))
    }
}

/// The inside of a map.
pub(super) struct Entries<'a, 'de> {
    pub input: Input<'a, 'de>,
    /// The hashes of its keys so far.
    keys: foldhash::HashSet<u64>,
    /// The last entry, and whether `ignore_saved` names it.
    open: Option<(OpenField, bool)>,
}

impl<'a, 'de> Entries<'a, 'de> {
    pub fn new(input: Input<'a, 'de>) -> Self {
        input.checks.open_maps += 1;
        Self { input, keys: Default::default(), open: None }
    }

    /// It gives where the key starts, in the words and in the census's sum.
    pub fn begin_key(&mut self) -> (usize, u64) {
        let checks = &mut *self.input.checks;
        checks.open_keys += 1;
        (checks.key.len(), checks.census.sum)
    }

    pub fn end_key(&mut self, (start, sum): (usize, u64), was_read: bool) -> Result<(), Error> {
        let Checks { open_keys, key, census, ignored, name: whole, allows_repeated_keys, .. } =
            self.input.checks;
        *open_keys -= 1;
        let text = key[start..].trim_ascii_start();
        if was_read && !*allows_repeated_keys {
            if !self.keys.insert(self.keys.hasher().hash_one(text)) {
                return Err(Error::new(format_args!("a map has the key {text} twice: remove one")));
            }
            let name = text.trim_matches('"');
            let names_it = |ignored: &String| {
                let path = ignored.strip_prefix(&**whole).filter(|path| path.starts_with('.'));
                path.is_some_and(|path| path.strip_suffix(name).is_some_and(|to| to.ends_with('.')))
            };
            self.open = Some((census.open(sum, name), ignored.iter().any(names_it)));
        }
        if *open_keys == 0 {
            key.clear();
        }
        Ok(())
    }

    pub fn end_value(&mut self) {
        if let Some((field, is_ignored)) = self.open.take() {
            self.input.checks.census.close(field, is_ignored);
        }
    }
}

impl Drop for Entries<'_, '_> {
    fn drop(&mut self) {
        self.input.checks.open_maps -= 1;
    }
}

/// The inside of a struct.
pub(super) struct Fields<'a, 'de> {
    pub input: Input<'a, 'de>,
    name: Name,
    accepted: Names,
    depth: usize,
    given: SmallVec<[Name; 8]>,
    unknown: Vec<(String, usize)>,
    /// The last field, if it is not among those that the type says it accepts.
    unlisted: Option<Cow<'de, str>>,
    /// Where it starts in a key that it is part of.
    start_in_key: usize,
}

impl<'a, 'de> Fields<'a, 'de> {
    pub fn new(input: Input<'a, 'de>, request: &Request) -> Self {
        let Checks { path, key, .. } = &*input.checks;
        let (name, accepted) = match *request {
            Request::Struct(name, fields) => (name, fields),
            Request::StructVariant(fields) => (path.last().copied().unwrap_or(""), fields),
            _ => ("", &[][..]),
        };
        let (depth, start_in_key) = (path.len(), key.len());
        let (given, unknown) = Default::default();
        Self { input, name, accepted, depth, given, unknown, unlisted: None, start_in_key }
    }

    pub fn next_name(&mut self) -> Result<Option<Identifier<'de>>, Error> {
        self.end_field();
        while let Some(field) = self.input.member(&Request::Next, AnyIdentifier)? {
            if let Some(name) = field.among(self.accepted) {
                self.given.push(name);
                self.input.checks.path.push(name);
            } else if let Identifier::Name(name) = &field {
                if self.is_ignored(name) {
                    self.input.member(&Request::Value, PhantomData::<IgnoredAny>)?;
                    continue;
                }
                self.unlisted = Some(name.clone());
            }
            return Ok(Some(field));
        }
        if self.input.checks.open_keys > 0 {
            // In a key, the order of fields makes no difference.
            let words = self.input.checks.key.split_off(self.start_in_key);
            self.input.checks.key.extend(BTreeSet::from_iter(words.split('\n')));
        }
        if !self.unknown.is_empty() {
            let (name, accepted, checks) = (self.name, self.accepted, &mut *self.input.checks);
            let (given, unknown) = (self.given.to_vec(), std::mem::take(&mut self.unknown));
            checks.misfits.push(Misfit {
                name,
                path: checks.path.clone(),
                accepted,
                given,
                unknown,
            });
        }
        Ok(None)
    }

    fn end_field(&mut self) {
        let checks = &mut *self.input.checks;
        checks.path.drain(self.depth..).take(1).for_each(|taken| checks.census.add_taken(taken));
        let unknown = self.unlisted.take().filter(|_| checks.skipped);
        self.unknown.extend(unknown.map(|name| (name.to_string(), name.as_ptr().addr())));
        checks.skipped = false;
        if checks.open_keys > 0 {
            checks.key.push('\n');
        }
    }

    fn is_ignored(&self, field: &str) -> bool {
        let checks = &*self.input.checks;
        checks.ignored.iter().any(|ignored| {
            ignored.rsplit_once('.') == Some((self.name, field))
                || *ignored == checks.full_name(&checks.path, field)
        })
    }
}
