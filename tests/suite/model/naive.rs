//! What the world should hold, in the plainest form.

use super::fields::Kind;
use ecs::prelude::*;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Default)]
pub struct Record {
    pub numbers: [Option<i64>; Kind::COUNT],
    pub parent: Option<Entity>,
}

impl Record {
    pub fn get(&self, kind: Kind) -> Option<i64> {
        self.numbers[kind as usize]
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.get(kind).is_some()
    }
}

#[derive(Clone, Default)]
pub struct Naive {
    pub records: BTreeMap<Entity, Record>,
    pub links: super::links::Links,
    pub clock: u32,
}

impl Naive {
    pub fn get(&self, entity: Entity, kind: Kind) -> Option<i64> {
        self.records.get(&entity)?.get(kind)
    }

    pub fn column(&self, kind: Kind) -> impl Iterator<Item = (Entity, i64)> {
        self.records.iter().filter_map(move |(&entity, record)| Some((entity, record.get(kind)?)))
    }

    pub fn having(&self, kind: Kind) -> Vec<Entity> {
        self.column(kind).map(|(entity, _)| entity).collect()
    }

    /// A live entity, and its ancestors.
    pub fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |entity| self.records[entity].parent)
    }

    pub fn children(&self, parent: Entity) -> Vec<Entity> {
        let children = self.records.iter().filter(|(_, record)| record.parent == Some(parent));
        children.map(|(&child, _)| child).collect()
    }

    pub fn sees(&self, root: Entity, entity: Entity) -> bool {
        self.lineage(entity).any(|above| above == root || self.records[&above].has(Kind::Global))
    }
}
