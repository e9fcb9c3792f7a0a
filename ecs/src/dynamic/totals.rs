//! Totals and groups, as [`Value`]s.

use super::{DynamicError, DynamicLookup, Value};
use crate::cmp::Cmp;
use crate::entity::Entity;
use crate::index::{Counted, Matches, Sum};
use crate::key::Number;

/// A total is a [`Value::I64`] for integers of up to 32 bits, an [`I128`](Value::I128) for those of 64, and
/// an [`F64`](Value::F64) for floats.
///
/// ```
/// # use ecs::{dynamic::*, prelude::*};
/// #[derive(Component)] struct Team(u8);
///
/// let mut world = World::new();
/// let (team, gold) = (world.register::<Team>(), world.register_dynamic(ComponentSpec::new("gold", Schema::U32))?);
/// let ada = world.spawn(Team(1));
/// world.insert_dynamic(ada, gold, Value::U64(5))?;
///
/// let wealth = world.declare_index(IndexSpec::new().key([team]).sum(gold))?;
/// assert_eq!(world.lookup_dynamic(wealth)?.total(&[Value::U64(1)])?, Value::I64(5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl DynamicLookup<'_> {
    fn total_by(
        &self,
        sum: impl FnOnce() -> Result<Sum, DynamicError>,
    ) -> Result<Value, DynamicError> {
        Ok(match self.spec().layout.sum.ok_or_else(|| self.lacks("sum"))? {
            Number::F32 | Number::F64 => Value::F64(sum()?.rounded()),
            Number::I64 | Number::U64 => Value::I128(sum()?.whole()),
            _ => Value::I64(sum()?.whole() as i64),
        })
    }

    /// The total of the members that [`find`](Self::find) would give.
    pub fn total(&self, prefix: &[Value]) -> Result<Value, DynamicError> {
        self.total_where(prefix, &[])
    }

    /// The total of the members that [`find_where`](Self::find_where) would give.
    pub fn total_where(
        &self,
        prefix: &[Value],
        comparisons: &[Cmp<Value>],
    ) -> Result<Value, DynamicError> {
        self.total_by(|| Ok(self.opened.total(self.search(prefix, comparisons)?)))
    }

    /// The total of all members.
    pub fn grand_total(&self) -> Result<Value, DynamicError> {
        self.total_by(|| Ok(self.opened.grand_total()))
    }

    /// See [`Lookup::groups`](crate::Lookup::groups).
    pub fn groups(&self) -> Result<impl Iterator<Item = DynamicGroup<'_>>, DynamicError> {
        self.by_key()?;
        Ok(self.opened.groups(None).map(|members| DynamicGroup { lookup: self, members }))
    }
}

/// The members of an index that have one key, from [`DynamicLookup::groups`].
pub struct DynamicGroup<'a> {
    lookup: &'a DynamicLookup<'a>,
    members: Counted<'a>,
}

#[allow(clippy::len_without_is_empty, reason = "none is empty")]
impl<'a> DynamicGroup<'a> {
    /// A value for each part of their key.
    pub fn key(&self) -> Vec<Value> {
        self.lookup.spec().decode(&self.lookup.opened.key_of(&self.members.0)).unwrap_or_default()
    }

    /// How many they are.
    pub fn len(&self) -> usize {
        self.members.1
    }

    /// Their total, if the index has a `sum`.
    pub fn total(&self) -> Result<Value, DynamicError> {
        self.lookup.total_by(|| Ok(self.lookup.opened.total(self.members.0.clone())))
    }

    /// In entity order.
    pub fn iter(&self) -> Matches<'a, Entity> {
        self.lookup.opened.entities(self.members.0.clone())
    }
}

impl std::fmt::Debug for DynamicGroup<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DynamicGroup").field("key", &self.key()).field("len", &self.len()).finish()
    }
}
