//! What a world holds: its types, entities and indexes.

use super::{ComponentId, IndexId, Schema};
use crate::component::Kind;
use crate::entity::Entity;
use crate::index::{IndexStats, Source, Spec, SpecPart, WorldIndex};
use crate::query::Spans;
use crate::rules::Mode;
use crate::world::World;

/// A component or a resource that a world knows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TypeInfo {
    /// For the other calls.
    pub id: ComponentId,
    /// Without the module path. Files may call it by [another](World::component_name).
    pub name: String,
    /// Otherwise it is a component.
    pub is_resource: bool,
    /// Whether [`set_reflected`](World::set_reflected) takes it.
    pub is_writable: bool,
}

/// An index that a world has met, from `#[index]` or from an [`IndexSpec`](super::IndexSpec).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IndexInfo {
    /// For [`lookup_dynamic`](World::lookup_dynamic).
    pub id: IndexId,
    /// What errors call it.
    pub name: String,
    /// Of its key, in order.
    pub parts: Vec<PartInfo>,
    /// What it sums, if it has a `sum`.
    pub sum: Option<PartInfo>,
    /// Whether it takes prefixes and comparisons.
    pub sorted: bool,
    /// Whether a key has one visible member.
    pub unique: bool,
    /// Of its places, if it is spatial.
    pub dimensions: Option<usize>,
    /// The named thread of its key parts. It can be looked up only there.
    pub thread: Option<String>,
    /// How many entities are its members now, hidden ones too.
    pub members: usize,
    /// As of its last use. `None` before the first.
    pub stats: Option<IndexStats>,
}

/// A part of an index's key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PartInfo {
    /// Of the components that it is read from.
    pub name: String,
    /// Of the value that a lookup takes for it.
    pub schema: Schema,
}

/// Looking inside. [`schedules`](World::schedules) lists the systems.
impl World {
    /// Every component and resource type that is registered or in use, in the order met.
    pub fn types(&self) -> Vec<TypeInfo> {
        let types = self.storage().components.iter().map(|(component, _)| {
            self.type_info(self.shared.data.id(component)).expect("the id is this world's")
        });
        types.collect()
    }

    /// One of the [`types`](Self::types). `None` if the id is of another world.
    pub fn type_info(&self, id: ComponentId) -> Option<TypeInfo> {
        let info = self.shared.data.resolve(id).ok()?.1;
        Some(TypeInfo {
            id,
            name: info.name.to_string(),
            is_resource: info.descriptor.kind == Kind::Resource,
            is_writable: info.is_writable_by_id(),
        })
    }

    /// [`has`](Self::has) by id.
    pub fn has_dynamic(&self, entity: Entity, id: ComponentId) -> bool {
        self.shared
            .data
            .resolve(id)
            .is_ok_and(|(component, _)| self.has_component(entity, component))
    }

    /// Every entity but the resource entity, in entity order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entities_from(0)
    }

    /// The [`entities`](Self::entities) whose index is at least this, for a walk in several stretches.
    pub fn entities_from(&self, index: u32) -> impl Iterator<Item = Entity> {
        self.storage().entities.iter_from(index.max(Entity::RESOURCES.index() + 1))
    }

    /// Every index that was declared at run time, or that a system or a lookup has named. It builds
    /// and updates none.
    pub fn indexes(&self) -> Vec<IndexInfo> {
        let indexes = &self.shared.indexes;
        indexes.ids().zip(indexes.iter()).map(|(id, index)| self.index_info(id, index)).collect()
    }

    fn index_info(&self, id: IndexId, index: &WorldIndex) -> IndexInfo {
        let (spec, components) = (&index.spec, &self.storage().components);
        let name = |source: &Source| components.info(source.component).name.to_string();
        let part = |spec: &Spec, part: &SpecPart| PartInfo {
            name: spec.sources[part.sources.clone()]
                .iter()
                .map(name)
                .collect::<Vec<_>>()
                .join(", "),
            schema: part.schema.clone(),
        };
        let thread = |component| components.info(component).named_thread().map(String::from);
        let mut members = self.plan();
        index.ask(&mut members, Mode::Read);
        let rows = self.shared.data.plan_for(members.request).rows(self.storage());
        IndexInfo {
            id,
            name: spec.name.clone(),
            parts: spec.parts.iter().map(|of_key| part(spec, of_key)).collect(),
            sum: index.amounts().map(|amounts| part(&amounts.spec, &amounts.spec.parts[0])),
            sorted: spec.layout.sorted,
            unique: spec.layout.unique,
            dimensions: spec.layout.place.map(|place| place.count.into()),
            thread: spec.columns().into_iter().find_map(thread),
            members: Spans::new(self.storage(), rows).map(|span| span.len()).sum(),
            stats: index.stats(),
        }
    }
}
