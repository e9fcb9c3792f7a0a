//! serde buffers what is under `tag`, `untagged` or `flatten`, and reads that out of our sight. So
//! what goes in is counted, to be compared with what the value then writes.

use super::{Error, Scalar};
use std::hash::{BuildHasher, Hash};

/// A struct's field or a map's entry, which are alike to the buffer.
struct Field {
    /// The digests of the numbers and texts in each. With a `content` of 0 there is nothing to lose.
    name: u64,
    content: u64,
    /// Where its name starts in the census's `texts`, unless it was seen to be taken.
    text: Option<usize>,
}

/// Of one value.
#[derive(Default)]
pub(crate) struct Census {
    /// Each comes after those inside it.
    fields: Vec<Field>,
    /// One to a line.
    texts: String,
    /// Of all digests so far. The order does not count, as a set has none.
    pub sum: u64,
    /// How many numbers are finite and too large for an `f32`.
    pub(super) vast: usize,
    pub(super) infinities: usize,
}

#[inline]
fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// A field whose name has been read.
pub(crate) struct OpenField {
    field: Field,
    /// The census's length and sum before its content.
    inner: usize,
    sum: u64,
}

impl Census {
    #[inline]
    pub fn clear(&mut self) {
        self.fields.clear();
        self.texts.clear();
        (self.vast, self.infinities) = (0, 0);
    }

    /// Formats differ in the kind of number that they give, so each counts as an `f32`.
    pub fn add(&mut self, scalar: &Scalar<'_>) {
        self.sum = self.sum.wrapping_add(match (scalar, scalar.as_number()) {
            (_, Some(number)) => {
                self.infinities += usize::from(number.is_infinite());
                self.vast += usize::from(number.is_finite() && (number as f32).is_infinite());
                digest((number as f32).to_bits())
            }
            (Scalar::Str(text), _) => digest(&**text),
            (Scalar::Char(letter), _) => digest(letter.encode_utf8(&mut [0; 4])),
            (other, _) => digest(matches!(other, Scalar::Bool(true))),
        });
    }

    /// After a name, with the sum before that.
    pub fn open(&mut self, before: u64, text: &str) -> OpenField {
        let field =
            Field { name: self.sum.wrapping_sub(before), content: 0, text: Some(self.texts.len()) };
        self.texts.push_str(text);
        self.texts.push('\n');
        OpenField { field, inner: self.fields.len(), sum: self.sum }
    }

    /// After its content. One that `is_excused` is left out, with all in it.
    pub fn close(&mut self, open: OpenField, is_excused: bool) {
        match is_excused {
            true => self.fields.truncate(open.inner),
            false => {
                self.fields.push(Field { content: self.sum.wrapping_sub(open.sum), ..open.field })
            }
        }
    }

    /// A field that was seen to be taken. It counts so that no lost one passes for it.
    #[inline]
    pub(super) fn add_taken(&mut self, name: &str) {
        self.fields.push(Field { name: digest(name), content: 0, text: None });
    }

    /// Takes back the last field, if it has this name.
    #[cfg(feature = "ron")]
    pub(super) fn retract(&mut self, name: &str) {
        self.fields.pop_if(|last| last.name == digest(name));
    }

    /// The outermost field that was read and is not `written`: neither under its name, nor with its
    /// content under another, as with an alias. A number that has become an infinity is an error.
    pub fn lost_field(&mut self, written: &mut Self) -> Result<Option<String>, Error> {
        if written.vast < self.vast && written.infinities > 0 {
            return Err(Error::too_large("f32"));
        }
        let mut in_order = written.fields.iter();
        if self.fields.iter().all(|read| in_order.any(|field| field.name == read.name)) {
            return Ok(None);
        }
        let mut surplus = foldhash::HashMap::<_, isize>::default();
        // Fields cancel in pairs, the surest first.
        let keys: [fn(&Field, bool) -> _; 4] = [
            |field, is_read| (field.name, (is_read && field.text.is_some()).into()),
            |field, _| (field.name, field.content),
            |field, _| (field.name, 0),
            |field, _| (0, field.content),
        ];
        for key in keys {
            surplus.clear();
            self.fields.iter().for_each(|field| *surplus.entry(key(field, true)).or_default() += 1);
            written
                .fields
                .iter()
                .for_each(|field| *surplus.entry(key(field, false)).or_default() -= 1);
            for (fields, side) in [(&mut self.fields, 1), (&mut written.fields, -1)] {
                fields.retain(|field| {
                    let left = surplus
                        .get_mut(&key(field, side == 1))
                        .filter(|left| left.signum() == side);
                    left.map(|left| *left -= side).is_some()
                });
            }
        }
        let lost = self.fields.iter().rfind(|field| field.content != 0);
        Ok(lost.and_then(|field| self.texts[field.text?..].lines().next().map(String::from)))
    }
}
