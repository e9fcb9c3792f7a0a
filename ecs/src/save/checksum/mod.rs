//! Telling whether two worlds agree, and where they do not.
//!
//! A checksum is a sum of terms, one for each id, link and word of a value. So it does not depend on
//! where a row lies, and a block of rows that has not changed keeps its part of the sum.

mod diff;
mod terms;

pub use diff::Difference;

use super::file::SavedTypes;
use super::{Coverage, SaveError};
use crate::binary::Encoder;
use crate::component::{ComponentIdx, on_thread_of};
use crate::entity::{ArchetypeIdx, Entity};
use crate::storage::{Record, Storage};
use crate::support::Slices;
use crate::world::World;
use foldhash::HashMap;
use std::borrow::Cow;
use std::ops::Range;
use terms::{mix, text_term, value_terms};

/// The parts of a world's last checksum.
pub(crate) struct Checksum {
    record: Record,
    slots: Sums,
    links: Sums,
    columns: HashMap<(ArchetypeIdx, ComponentIdx), Sums>,
    /// Of each type's columns together.
    totals: HashMap<ComponentIdx, u64>,
    /// It stays set after an error or a panic.
    is_updating: bool,
}

impl Checksum {
    pub fn new() -> Self {
        let (slots, links, columns, totals, is_updating) = Default::default();
        Self {
            record: Record::new(Coverage::FILE.covers),
            slots,
            links,
            columns,
            totals,
            is_updating,
        }
    }

    pub fn forget(&mut self, storage: &Storage) {
        std::mem::replace(self, Self::new()).record.stop(storage);
    }
}

/// The sum of a list's terms, and that of each of its blocks.
#[derive(Default)]
struct Sums {
    total: u64,
    blocks: Vec<u64>,
    len: usize,
}

impl Sums {
    const BLOCK: usize = 256;

    /// Follows the list, which now has `len` rows.
    fn update(
        &mut self,
        len: usize,
        mut changed: Vec<Range<usize>>,
        mut sum: impl FnMut(Range<usize>) -> Result<u64, SaveError>,
    ) -> Result<u64, SaveError> {
        changed.extend((len != self.len).then(|| len.min(self.len)..usize::MAX));
        changed.sort_unstable_by_key(|rows| rows.start);
        self.blocks.resize(len.max(self.len).div_ceil(Self::BLOCK), 0);
        let mut next = 0;
        for rows in changed {
            let end = rows.end.div_ceil(Self::BLOCK).min(self.blocks.len());
            for block in (rows.start / Self::BLOCK).max(next)..end {
                let rows = block * Self::BLOCK..len.min((block + 1) * Self::BLOCK);
                let new = if rows.is_empty() { 0 } else { sum(rows)? };
                let old = std::mem::replace(&mut self.blocks[block], new);
                self.total = self.total.wrapping_sub(old).wrapping_add(new);
            }
            next = next.max(end);
        }
        self.len = len;
        Ok(self.total)
    }
}

impl World {
    /// A number that is the same for equal worlds, on every platform, and after a save and a load. It
    /// covers the ids, those of future spawns, the hierarchy, and the values that a save holds. Its
    /// cost follows the changes since the last one.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, serde::Serialize, serde::Deserialize)] #[component(save)] struct Gold(u32);
    ///
    /// let (mut ours, mut theirs) = (World::new(), World::new());
    /// let (chest, _) = (ours.spawn(Gold(7)), theirs.spawn(Gold(7)));
    /// assert_eq!(ours.checksum()?, theirs.checksum()?);
    ///
    /// ours.get_mut::<Gold>(chest).unwrap().0 += 1;
    /// assert_ne!(ours.checksum()?, theirs.checksum()?);
    /// assert_eq!(ours.diff(&theirs)?[0].to_string(), "entity 1v1, Gold: 8 against 7");
    /// # Ok::<(), SaveError>(())
    /// ```
    ///
    /// # Errors
    /// If the world has waiting commands, holds a type that is marked neither `save` nor `transient`,
    /// or holds a handle to a transient entity, or a `HashSet`, whose order differs from run to run.
    ///
    /// # Panics
    /// If a holder is writing one of the saved types.
    #[track_caller]
    pub fn checksum(&self) -> Result<u64, SaveError> {
        self.check_comparable()?;
        let (storage, mut sums) = (self.storage(), self.checksum.borrow_mut());
        if sums.is_updating {
            sums.forget(storage);
        }
        sums.is_updating = true;
        let Checksum { record, slots, links, columns, totals, .. } = &mut *sums;
        let (mut changes, encoder) = (record.look(storage), &mut Encoder::for_comparison());
        for archetype in changes.archetypes {
            let (at, len) = (archetype.at, storage.archetype(archetype.at).len());
            for (component, rows) in archetype.columns {
                let column = columns.entry((at, component)).or_default();
                let before = column.total;
                let after = column
                    .update(len, rows, |rows| self.sum_values(at, component, rows, encoder))?;
                let total = totals.entry(component).or_default();
                *total = total.wrapping_sub(before).wrapping_add(after);
            }
        }
        let (entities, hierarchy) = (&storage.entities, &storage.hierarchy);
        let mut sum = slots.update(entities.ordinary_slots(), changes.slots, |rows| {
            Ok(rows.map(|index| terms::slot(entities, index as u32)).fold(0, u64::wrapping_add))
        })?;
        // The record does not see what lies between an entity and its next ordinary sibling.
        changes.links.extend(hierarchy.before_transient().map(|at| at as usize..at as usize + 1));
        sum =
            sum.wrapping_add(links.update(hierarchy.ordinary_slots(), changes.links, |rows| {
                Ok(rows
                    .map(|index| terms::link(hierarchy, index as u32))
                    .fold(0, u64::wrapping_add))
            })?);
        sums.is_updating = false;

        let resources = self.covered(ArchetypeIdx::RESOURCES, Coverage::FILE).into_iter();
        let resources = resources.map(|one| {
            Ok::<_, SaveError>((one, self.sum_values(ArchetypeIdx::RESOURCES, one, 0..1, encoder)?))
        });
        for outcome in sums.totals.iter().map(|(&one, &total)| Ok((one, total))).chain(resources) {
            let (component, total) = outcome?;
            let name = text_term(storage.components.info(component).saved_name().as_bytes());
            // A type with no values adds nothing.
            sum = sum.wrapping_add(mix(name ^ total).wrapping_sub(mix(name)));
        }
        Ok(mix(sum ^ mix(entities.future_ids().next().map_or(0, Entity::to_bits))))
    }

    fn check_comparable(&self) -> Result<(), SaveError> {
        self.check_coverage(Coverage::FILE)?;
        self.check_transient(Coverage::FILE)?;
        SavedTypes::of(self).map(drop)
    }

    #[track_caller]
    fn sum_values(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        rows: Range<usize>,
        encoder: &mut Encoder,
    ) -> Result<u64, SaveError> {
        encoder.clear();
        let owners = self.encode_rows(at, component, rows, encoder)?;
        let info = self.storage().components.info(component);
        value_terms(&owners, encoder, info.descriptor.is_dynamic())
            .map_err(|why| incomparable(info.saved_name(), why))
    }

    /// Encodes the values of a component in these rows, and gives the entities that have one. The
    /// hierarchy stands for `Parent`.
    #[track_caller]
    fn encode_rows(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        rows: Range<usize>,
        encoder: &mut Encoder,
    ) -> Result<Cow<'_, [Entity]>, SaveError> {
        let (archetype, info) =
            (self.storage().archetype(at), self.storage().components.info(component));
        let sparse = archetype.column(component).filter(|_| component.is_sparse());
        let owners = sparse.map_or(Cow::from(&archetype.entities()[rows.clone()]), |column| {
            let present = rows.clone().filter(|&row| column.has(row as u32));
            present.map(|row| archetype.entities()[row]).collect()
        });
        if owners.is_empty() || component == ComponentIdx::PARENT {
            return Ok(Cow::default());
        }
        let codec = info.descriptor.codec.expect("only what is marked `save` is compared");
        let mut encode = |values: &Slices<'_>, rows| {
            on_thread_of(&info, &self.shared.named_threads, values, |values| {
                let append = |(slice, rows)| (codec.encode)(slice, rows, encoder);
                Entity::for_elsewhere(|| values.parts(rows).try_for_each(append))
            })
        };
        let encoded = match sparse {
            _ if info.descriptor.holds_hash_set => Err(crate::binary::holds_hash_set()),
            Some(_) => {
                self.read_rows(component, owners.iter().copied(), |all| encode(all, 0..all.len()))
            }
            None => self.read_whole(at, component, |all| encode(all, rows)),
        };
        encoded.map(|()| owners).map_err(|why| incomparable(info.saved_name(), why))
    }
}

fn incomparable(name: &str, why: impl ToString) -> SaveError {
    SaveError::Incomparable { name: name.into(), why: why.to_string() }
}
