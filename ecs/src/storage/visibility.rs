//! Scopes, in terms of the hierarchy.

use super::Storage;
use super::hierarchy::Indexes;
use crate::component::ComponentIdx;
use crate::entity::{Entity, Location};
use std::sync::OnceLock;

/// What one scope sees: its root, the entities tagged `Global`, and the descendants of both.
pub(crate) struct Visibility {
    pub root: Entity,
    /// Every visible row. Listed only when a walk up the tree gets long.
    rows: OnceLock<foldhash::HashSet<Location>>,
}

impl Visibility {
    const LONGEST_WALK: usize = 32;

    pub fn new(root: Entity) -> Self {
        Self { root, rows: OnceLock::new() }
    }

    fn live_root(&self, storage: &Storage) -> Option<u32> {
        storage.entities.locate_ordinary(self.root).ok().map(|_| self.root.index())
    }

    fn is_global(storage: &Storage, index: u32) -> bool {
        let place = |(_, at): (_, Location)| storage.place(ComponentIdx::GLOBAL, at.archetype);
        storage.entities.occupant(index).and_then(place).is_some()
    }

    pub fn sees(&self, storage: &Storage, row: Location) -> bool {
        let root = self.live_root(storage);
        let mut lineage = storage.hierarchy.lineage(storage.entity_at(row).index());
        let mut nearest = lineage.by_ref().take(Self::LONGEST_WALK);
        nearest.any(|index| Some(index) == root || Self::is_global(storage, index))
            || lineage.next().is_some()
                && self.rows.get_or_init(|| self.list(storage).into_iter().collect()).contains(&row)
    }

    /// Every visible row, in no useful order. It takes time in proportion to their number.
    pub fn list(&self, storage: &Storage) -> Vec<Location> {
        let globals = storage.archetypes_having(ComponentIdx::GLOBAL).iter();
        let globals = globals.flat_map(|&archetype| storage.archetype(archetype).entities());
        let root = self.live_root(storage).filter(|&root| !Self::is_global(storage, root));
        let mut rows = Vec::new();
        let tagged = storage.places(ComponentIdx::GLOBAL);
        let row_of = |index| storage.entities.occupant(index).expect("a linked entity is live").1;
        let mut open = Indexes::new();
        for start in globals.map(|global| global.index()).chain(root) {
            rows.push(row_of(start));
            open.push(start);
            while let Some(parent) = open.pop() {
                for (child, row) in
                    storage.hierarchy.children(parent).map(|child| (child, row_of(child)))
                {
                    // The root and each global have their own turn.
                    if Some(child) != root && tagged.get(row.archetype).is_none() {
                        rows.push(row);
                        open.extend(storage.hierarchy.has_children(child).then_some(child));
                    }
                }
            }
        }
        rows
    }
}
