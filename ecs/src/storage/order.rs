//! The order in which queries visit archetypes.
//!
//! It goes by their components' names, which no earlier state of the world affects, so a world that
//! was rolled back iterates as one that never ran ahead. Each archetype gets a number that rises
//! along that order, and is cheap to compare.

use super::Archetype;
use crate::component::ComponentInfo;
use crate::entity::ArchetypeIdx;
use crate::support::sort_seldom;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

/// No two archetypes have the same.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SortKey {
    is_transient: bool,
    /// The declared names, sorted and joined.
    pub names: Arc<str>,
    /// For types of one name in different modules or blocks: the path, the name and the id.
    types: Box<[(&'static str, Arc<str>, TypeId)]>,
}

impl SortKey {
    pub fn of<'a>(
        components: impl Iterator<Item = &'a ComponentInfo> + Clone,
        is_transient: bool,
    ) -> Self {
        let mut names: Vec<_> = components.clone().map(ComponentInfo::declared_name).collect();
        sort_seldom(&mut names, Ord::cmp);
        let identity = |info: &ComponentInfo| {
            ((info.descriptor.label.type_name)(), info.name.clone(), info.descriptor.label.id)
        };
        let mut types: Box<[_]> = components.map(identity).collect();
        sort_seldom(&mut types, Ord::cmp);
        Self { is_transient, names: names.join(", ").into(), types }
    }
}

#[derive(Default)]
pub(super) struct Order(BTreeMap<SortKey, ArchetypeIdx>);

impl Order {
    pub fn iter(&self) -> impl Iterator<Item = ArchetypeIdx> {
        self.0.values().copied()
    }

    /// Ranks a new archetype. Where its neighbours leave no gap, the next few move up, so many that
    /// their span exceeds the square of their count. That makes the cost logarithmic on average.
    pub fn insert(&mut self, key: SortKey, new: ArchetypeIdx, archetypes: &mut [Archetype]) {
        const WIDEST_STEP: u64 = 1 << 32;
        let rank = |at: &ArchetypeIdx| archetypes[at.get()].rank;
        let below = self.0.range(..&key).next_back().map_or(0, |(_, at)| rank(at));
        let (mut ranked, mut above) = (vec![new], u64::MAX);
        for (_, next) in self.0.range(&key..) {
            if rank(next) - below > (ranked.len() as u64 + 1).pow(2) {
                above = rank(next);
                break;
            }
            ranked.push(*next);
        }
        let step = ((above - below) / (ranked.len() as u64 + 1)).min(WIDEST_STEP);
        for (at, nth) in ranked.into_iter().zip(1..) {
            archetypes[at.get()].rank = below + nth * step;
        }
        self.0.insert(key, new);
    }
}
