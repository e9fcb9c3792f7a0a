//! serde buffers what is under `tag`, `untagged` or `flatten`, and reads that out of our sight. So
//! what goes in is counted, to be compared with what the value then writes.

use super::{Error, Scalar};
use std::borrow::Cow;
use std::hash::BuildHasher;

/// A name, and the digest of the numbers and texts under it. With 0 there is nothing to lose.
type Field = (Cow<'static, str>, u64);

/// Of one value.
#[derive(Default)]
pub(crate) struct Census {
    /// Each comes after those inside it.
    pub(super) fields: Vec<Field>,
    /// Of all digests so far. The order does not count, as a set has none.
    pub(super) sum: u64,
    /// How many numbers are finite and too large for an `f32`.
    pub(super) vast: usize,
    pub(super) infinities: usize,
}

impl Census {
    #[inline]
    pub fn clear(&mut self) {
        self.fields.clear();
        (self.vast, self.infinities) = (0, 0);
    }

    /// Formats differ in the kind of number that they give, so each counts as an `f32`.
    pub(super) fn add(&mut self, scalar: &Scalar<'_>) {
        let hasher = foldhash::quality::FixedState::default();
        let digest = match (scalar, scalar.as_number()) {
            (_, Some(number)) => {
                self.infinities += usize::from(number.is_infinite());
                self.vast += usize::from(number.is_finite() && (number as f32).is_infinite());
                hasher.hash_one((number as f32).to_bits())
            }
            (Scalar::Str(text), _) => hasher.hash_one(&**text),
            (Scalar::Char(letter), _) => hasher.hash_one(letter.to_string()),
            (other, _) => hasher.hash_one(other.to_string()),
        };
        self.sum = self.sum.wrapping_add(digest);
    }

    /// The outermost field that was read and is not `written`: neither under its name, nor with its
    /// content under another, as with an alias. A number that has become an infinity is an error.
    pub fn lost_field(&mut self, mut written: Self) -> Result<Option<Cow<'static, str>>, Error> {
        if written.vast < self.vast && written.infinities > 0 {
            return Err(Error::too_large("f32"));
        }
        let hasher = foldhash::quality::FixedState::default();
        for (by_name, by_content) in [(true, true), (true, false), (false, true)] {
            let key = |(name, digest): &Field| {
                hasher.hash_one((by_name.then_some(name), by_content.then_some(digest)))
            };
            let mut surplus = foldhash::HashMap::<_, isize>::default();
            self.fields.iter().for_each(|field| *surplus.entry(key(field)).or_default() += 1);
            written.fields.iter().for_each(|field| *surplus.entry(key(field)).or_default() -= 1);
            for (fields, side) in [(&mut self.fields, 1), (&mut written.fields, -1)] {
                fields.retain(|field| {
                    let left = surplus.get_mut(&key(field)).filter(|left| left.signum() == side);
                    left.map(|left| *left -= side).is_some()
                });
            }
        }
        Ok(self.fields.drain(..).rfind(|field| field.1 != 0).map(|field| field.0))
    }
}
