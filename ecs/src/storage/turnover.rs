//! A load or a restore as an ordinary change: who stays in place, who moves, and who comes or goes.

use super::Storage;
use crate::component::{ComponentIdx, Descriptor};
use crate::entity::{ArchetypeIdx, Entity, Location, Moment};
use crate::support::BitSet;
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct Turnover {
    /// Which types the new state has. The others are transient.
    covers: fn(&Descriptor) -> bool,
    /// The last moment that both states share, and the new state's own.
    moments: Option<[Arc<Moment>; 2]>,
    /// For each archetype that had rows: how many, and those that will not hold the same entity.
    displaced: foldhash::HashMap<ArchetypeIdx, (u32, Vec<Range<u32>>)>,
    /// For each component that is followed, those who may gain or lose it: first the ones that had it.
    had: foldhash::HashMap<ComponentIdx, Vec<Entity>>,
    gained: foldhash::HashMap<ComponentIdx, Vec<Location>>,
}

/// The rows of `old` that `new` does not have, or that fail `is_same`.
fn differences(
    old: &[Entity],
    new: &[Entity],
    is_same: Option<impl Fn(Entity) -> bool>,
) -> Vec<Range<u32>> {
    const CHUNK: usize = 64;
    let mut stretches = Vec::<Range<u32>>::new();
    for ((old, new), first) in old.chunks(CHUNK).zip(new.chunks(CHUNK)).zip((0..).step_by(CHUNK)) {
        let pairs = old.iter().zip(new);
        let differing =
            pairs.clone().fold(0, |bits, (old, new)| bits | old.to_bits() ^ new.to_bits());
        if differing == 0 && is_same.is_none() {
            continue;
        }
        for ((&old, &new), row) in pairs.zip(first..) {
            match stretches.last_mut() {
                _ if old == new && is_same.as_ref().is_none_or(|is_same| is_same(old)) => {}
                Some(last) if last.end == row => last.end += 1,
                _ => stretches.push(row..row + 1),
            }
        }
    }
    stretches.extend((new.len() < old.len()).then_some(new.len() as u32..old.len() as u32));
    stretches
}

impl Turnover {
    /// Before the change, with the entities that each archetype will have. Whatever outlasts it follows the components `followed`.
    pub fn new(
        storage: &Storage,
        tables: foldhash::HashMap<ArchetypeIdx, &[Entity]>,
        covers: fn(&Descriptor) -> bool,
        moments: Option<[Arc<Moment>; 2]>,
        followed: impl FnOnce(&Self) -> Vec<ComponentIdx>,
    ) -> Self {
        let (displaced, had, gained) = Default::default();
        let mut turnover = Self { covers, moments, displaced, had, gained };
        let followed = followed(&turnover);
        for at in storage.occupied() {
            let archetype = storage.archetype(at);
            let matters = !followed.is_empty()
                || archetype.sparse.iter().any(|own| turnover.is_transient(storage, own.component));
            let displaced = match (&turnover.moments, tables.get(&at)) {
                (Some([shared, own]), Some(new)) if matters => {
                    let is_same = |entity| shared.vouches_for(entity);
                    let has_forked = !Arc::ptr_eq(shared, own);
                    differences(archetype.entities(), new, has_forked.then_some(is_same))
                }
                _ => std::iter::once(0..archetype.len() as u32).collect(),
            };
            turnover.displaced.insert(at, (archetype.len() as u32, displaced));
        }
        for component in followed {
            let owners =
                turnover.owners(storage, component).map(|at| storage.entity_at(at)).collect();
            turnover.had.insert(component, owners);
        }
        turnover
    }

    pub fn is_transient(&self, storage: &Storage, component: ComponentIdx) -> bool {
        !(self.covers)(&storage.components.info(component).descriptor)
    }

    /// Whether an entity of the old state is the very one that has its id in the new.
    pub fn survives(&self, entity: Entity) -> bool {
        let has = |moment: &Arc<Moment>| moment.vouches_for(entity);
        self.moments.as_ref().is_some_and(|moments| moments.iter().all(has))
    }

    /// The rows that have a component, without those that are sure to have it in both states. It
    /// answers for whichever state the storage is in.
    pub fn owners(
        &self,
        storage: &Storage,
        component: ComponentIdx,
    ) -> impl Iterator<Item = Location> {
        let comes_and_goes = component.is_sparse() && !self.is_transient(storage, component);
        storage.archetypes_having(component).iter().flat_map(move |&archetype| {
            let len = storage.archetype(archetype).len() as u32;
            let (settled, displaced) = match self.displaced.get(&archetype) {
                Some((before, displaced)) if !comes_and_goes => (*before, &displaced[..]),
                _ => (0, &[][..]),
            };
            let column = storage.column(component, archetype).expect("the archetype has it");
            let rows = displaced.iter().flat_map(move |rows| rows.start..rows.end.min(len));
            let rows = rows.chain(settled..len).filter(|&row| column.has(row));
            rows.map(move |row| Location { archetype, row })
        })
    }

    /// After the change: tells the readers of the followed components who has lost one.
    pub(super) fn finish(&mut self, storage: &mut Storage) {
        for (component, mut had) in std::mem::take(&mut self.had) {
            let mut kept = BitSet::default();
            had.retain(|&entity| {
                let at = storage.entities.locate(entity).ok().filter(|_| self.survives(entity));
                let keeps = at.is_some_and(|at| storage.row_has(at, component));
                keeps.then(|| kept.insert(entity.index())).is_none()
            });
            storage.directory.log_losses(component, &had, storage.backlog);
            let is_new = |&at: &Location| !kept.contains(storage.entity_at(at).index());
            let gained = self.owners(storage, component).filter(is_new).collect();
            self.gained.insert(component, gained);
        }
    }

    /// After the change: the rows that have gained a followed component.
    pub fn gained(&self, component: ComponentIdx) -> &[Location] {
        &self.gained[&component]
    }
}
