//! Looking up by [`Value`]s.

use super::{DynamicError, IndexId, Value, ValueError};
use crate::cmp::Cmp;
use crate::entity::Entity;
use crate::index::{EntryRows, Found, Matches, Opened, Search, Spec, Table, with_table};
use crate::key::{Integer, Packed, Packer};
use crate::world::World;

/// Finds entities in an index that was declared at run time. It claims the key parts of all members
/// for reading, as a [`Lookup`](crate::Lookup) does.
pub struct DynamicLookup<'w> {
    pub(super) opened: Opened<'w>,
    /// The key's schema, if `get` needs no search to put the key together. Most ids are like that, and
    /// it makes dynamic `get` three times as fast.
    lone_integer: Option<Integer>,
}

impl World {
    /// [`lookup`](Self::lookup) for an index that was declared at run time. It panics as that does.
    #[inline]
    #[track_caller]
    pub fn lookup_dynamic(&self, id: IndexId) -> Result<DynamicLookup<'_>, DynamicError> {
        let opened = Opened::members(&self.shared.data, self.declared(id)?);
        let Spec { parts, layout, .. } = &opened.index.spec;
        let lone_integer = match &parts[..] {
            [part]
                if layout.unique && !layout.sorted && layout.each.is_none() && layout.fits(8) =>
            {
                part.schema.integer()
            }
            _ => None,
        };
        Ok(DynamicLookup { opened, lone_integer })
    }
}

impl DynamicLookup<'_> {
    #[inline]
    pub(super) fn spec(&self) -> &Spec {
        &self.opened.index.spec
    }

    #[inline]
    pub(super) fn needs(&self, has: bool, option: &'static str) -> Result<(), DynamicError> {
        if has { Ok(()) } else { Err(self.lacks(option)) }
    }

    #[cold]
    pub(super) fn lacks(&self, option: &'static str) -> DynamicError {
        DynamicError::NeedsOption { index: self.spec().name.clone(), option }
    }

    #[cold]
    pub(super) fn unanswerable(&self, why: &'static str) -> DynamicError {
        DynamicError::Unanswerable { index: self.spec().name.clone(), why }
    }

    #[inline]
    pub(super) fn by_key(&self) -> Result<(), DynamicError> {
        match self.spec().layout.place {
            Some(_) => {
                Err(self.unanswerable("it is spatial, so use `near`, `nearest` or `in_box`"))
            }
            None => Ok(()),
        }
    }

    #[cold]
    fn wrong_length(&self, given: usize) -> DynamicError {
        DynamicError::WrongLength {
            index: self.spec().name.clone(),
            parts: self.spec().parts.len(),
            given,
        }
    }

    #[cold]
    pub(super) fn wrong_value(&self, part: usize, error: ValueError) -> DynamicError {
        let component = self
            .opened
            .storage()
            .components
            .info(self.spec().sources[part].component)
            .name
            .to_string();
        DynamicError::WrongValue { component, error }
    }

    /// There are no more values than parts.
    #[inline]
    fn ask<K: Packed>(
        &self,
        search: &mut Search<'_, K>,
        values: &[Value],
    ) -> Result<(), DynamicError> {
        for (number, (part, value)) in self.spec().parts.iter().zip(values).enumerate() {
            search
                .equal(|sink| part.schema.encode(value, sink))
                .map_err(|error| self.wrong_value(number, error))?;
        }
        Ok(())
    }

    /// The member with this whole key, in a `unique` index.
    #[inline]
    pub fn get(&self, key: &[Value]) -> Result<Option<Entity>, DynamicError> {
        let mut packer = Packer::default();
        if let ([value], Some(integer)) = (key, self.lone_integer)
            && integer.encode(value, &mut packer).is_some()
        {
            let engine = self.opened.engine().of::<Table<u64>>();
            let hit = engine.contents.hit(&engine.mirror, true, &packer.key);
            return Ok(
                hit.map(|hit| self.opened.storage().entity_at(EntryRows::NONE.of(hit.member())))
            );
        }
        self.search_for(key)
    }

    fn search_for(&self, key: &[Value]) -> Result<Option<Entity>, DynamicError> {
        let layout = self.spec().layout;
        let storage = self.opened.storage();
        self.by_key()?;
        self.needs(layout.unique, "unique")?;
        if key.len() != layout.parts {
            return Err(self.wrong_length(key.len()));
        }
        with_table!(layout, self.opened, keyed => {
            let mut search = Search::new(&keyed, &storage.entities, layout);
            self.ask(&mut search, key)?;
            let found = search.into_key().and_then(|key| keyed.find_unique(layout, &key));
            Ok(found.map(|entry| storage.entity_at(self.opened.entry_rows().of(entry))))
        })
    }

    /// The members with this key, in entity order. A `sorted` index also takes a prefix, and then
    /// gives key order. An empty prefix gives all members.
    #[inline]
    pub fn find(&self, prefix: &[Value]) -> Result<Matches<'_, Entity>, DynamicError> {
        self.find_where(prefix, &[])
    }

    /// The members of a `sorted` index with this prefix, whose next part passes every comparison
    /// from [`cmp`](crate::cmp).
    #[inline]
    pub fn find_where(
        &self,
        prefix: &[Value],
        comparisons: &[Cmp<Value>],
    ) -> Result<Matches<'_, Entity>, DynamicError> {
        Ok(self.opened.entities(self.search(prefix, comparisons)?))
    }

    #[inline]
    pub(super) fn search(
        &self,
        prefix: &[Value],
        comparisons: &[Cmp<Value>],
    ) -> Result<Found<'_>, DynamicError> {
        let layout = self.spec().layout;
        self.by_key()?;
        let given = prefix.len() + usize::from(!comparisons.is_empty());
        if given > layout.parts {
            return Err(self.wrong_length(given));
        }
        self.needs(layout.sorted || prefix.len() == layout.parts, "sorted")?;
        with_table!(layout, self.opened, keyed => {
            let mut search = Search::new(&keyed, &self.opened.storage().entities, layout);
            self.ask(&mut search, prefix)?;
            for Cmp { operator, value } in comparisons {
                let encoded = search.compare(*operator, |sink| self.spec().parts[prefix.len()].schema.encode(value, sink));
                encoded.map_err(|error| self.wrong_value(prefix.len(), error))?;
            }
            Ok(search.all())
        })
    }

    /// An entity's position among the visible members of a `sorted` index.
    pub fn rank(&self, entity: Entity) -> Result<Option<usize>, DynamicError> {
        self.needs(self.spec().layout.sorted, "sorted")?;
        if self.spec().layout.each.is_some() {
            return Err(self.unanswerable("its key has an `each`, so a member has no one rank"));
        }
        Ok(
            with_table!(self.spec().layout, self.opened, keyed => self.opened.rank(keyed, entity, None)),
        )
    }

    /// The number of visible members.
    pub fn len(&self) -> usize {
        self.opened.len(None)
    }

    /// Whether there is no visible member.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `(kept, hidden)` for each member that is hidden because it shares its key, in key order.
    pub fn duplicates(&self) -> std::vec::IntoIter<(Entity, Entity)> {
        match self.spec().layout {
            layout if layout.unique => {
                with_table!(layout, self.opened, keyed => self.opened.duplicates(keyed))
            }
            _ => Default::default(),
        }
    }
}

impl std::fmt::Debug for DynamicLookup<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DynamicLookup")
            .field("index", &self.spec().name)
            .field("members", &self.len())
            .finish()
    }
}
