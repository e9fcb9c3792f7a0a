//! Writes the layout of a world.

use super::chunk::id_node;
use super::column::Column;
use super::document::Node;
use super::ids::Unsaid;
use super::names::SavedTypes;
use crate::entity::{ArchetypeIdx, Entity};
use crate::save::{Coverage, SaveError};
use crate::world::World;
use std::collections::BTreeMap;

impl World {
    /// The layout, with each column as `store` gives it. That is told how many lists and maps the file
    /// has around each value.
    pub(super) fn outline<'w>(
        &'w self,
        mut store: impl FnMut(Column<'w>, usize) -> Result<Node<'w>, SaveError>,
    ) -> Result<Node<'w>, SaveError> {
        self.check_coverage(Coverage::FILE)?;
        self.check_transient(Coverage::FILE)?;
        self.storage()
            .first_unsaved()
            .map_or(Ok(()), |entity| Err(SaveError::UnsavedChunk(entity)))?;
        self.scheduler.check_saveable(&self.shared)?;
        SavedTypes::of(self)?;
        let mut entry = |at, component, depth| {
            let column = Column { world: self, at, component };
            store(column, depth).map(|values| values.headed(&column.info()))
        };
        let (storage, mut unsaid) = (self.storage(), Unsaid::new());
        let (free, retired) = storage.entities.vacancies();
        let ids = storage.entities.ordinary_slots() - 1;
        let (free, retired) = (unsaid.runs(free), unsaid.runs(retired));

        let resources = self.covered(ArchetypeIdx::RESOURCES, Coverage::FILE).into_iter();
        let resources = resources.map(|resource| entry(ArchetypeIdx::RESOURCES, resource, 4));
        let resources = Node::Map(resources.collect::<Result<_, _>>()?);
        let mut tables = Vec::new();
        for at in storage.occupied_ordinary() {
            let archetype = storage.archetype(at);
            let rows = archetype.len();
            let (mut whole, mut partial) = (Vec::new(), Vec::new());
            for component in self.covered(at, Coverage::FILE) {
                match component.is_sparse().then(|| storage.owners(at, component)) {
                    Some(owners) if owners.len() < rows => {
                        partial
                            .push(Node::table(unsaid.runs(owners), vec![entry(at, component, 8)?]));
                    }
                    _ => whole.push(entry(at, component, 6)?),
                }
            }
            let mut table = Node::table(unsaid.runs(archetype.entities().iter().copied()), whole);
            if let (Node::Map(fields), false) = (&mut table, partial.is_empty()) {
                fields.push(("partial".into(), Node::List(partial)));
            }
            tables.push(table);
        }
        let children = unsaid.runs(self.reordered_children());
        let fields = [
            ("resources", resources),
            ("tables", Node::List(tables)),
            ("free", Node::Ids(free)),
            ("retired", Node::Ids(retired)),
            ("ids", Node::Number(ids as u32)),
        ];
        let children = (!children.is_empty()).then_some(("children", Node::Ids(children)));
        let unloaded = (!storage.chunks.is_empty()).then(|| self.chunks_node(&mut unsaid));
        let unloaded = unloaded.transpose()?.map(|chunks| ("unloaded", chunks));
        Ok(Node::map(fields.into_iter().chain(children).chain(unloaded)))
    }

    /// The children of each parent that has them in another order than entity order.
    fn reordered_children(&self) -> impl Iterator<Item = Entity> {
        let (entities, hierarchy) = (&self.storage().entities, &self.storage().hierarchy);
        let children =
            |parent| hierarchy.children(parent).filter(|&at| at < Entity::FIRST_TRANSIENT);
        let parents = 0..hierarchy.ordinary_slots() as u32;
        let reordered = parents.filter(move |&parent| !children(parent).is_sorted());
        reordered.flat_map(children).map(|child| entities.id_at(child))
    }

    fn chunks_node(&self, unsaid: &mut Unsaid) -> Result<Node<'_>, SaveError> {
        let storage = self.storage();
        let mut taken = BTreeMap::from_iter(storage.chunks.numbers().map(|at| (at, Vec::new())));
        storage
            .entities
            .unloaded()
            .for_each(|(entity, at)| taken.entry(at).or_default().push(entity));
        let parent =
            |child: Entity| Some(storage.entities.id_at(storage.hierarchy.parent(child.index())?));
        let mut dependents = BTreeMap::<_, Vec<_>>::new();
        for link in storage.chunks.dependents() {
            dependents.entry(storage.entities.chunk_of(link.0)).or_default().push(link);
        }
        let chunk = |(number, entities): (u32, Vec<Entity>)| {
            let id = storage.chunks.id(number);
            let links = entities.iter().filter_map(|&child| Some((child, parent(child)?)));
            let (children, parents): (Vec<_>, Vec<_>) = links.unzip();
            let lists = [("entities", entities), ("children", children), ("parents", parents)];
            let more = dependents.remove(&Some(number)).map(|links| {
                let (sources, targets) = links.into_iter().unzip();
                [("dependents", sources), ("targets", targets)]
            });
            let lists = lists.into_iter().chain(more.into_iter().flatten());
            let lists = Vec::from_iter(lists.map(|(key, ids)| (key, Node::Ids(unsaid.runs(ids)))));
            let tied = self.tied_in(number)?.into_iter();
            let tied = Vec::from_iter(
                tied.map(|(state, ids)| (state.into(), Node::Ids(unsaid.runs(ids)))),
            );
            let tied = (!tied.is_empty()).then_some(("tied", Node::Map(tied)));
            let id = id_node(id, storage.chunks.fingerprint(id).unwrap_or(0));
            Ok(Node::map([("id", id)].into_iter().chain(lists).chain(tied)))
        };
        taken.into_iter().map(chunk).collect::<Result<_, _>>().map(Node::List)
    }

    /// By the name of each saved state, the entities of a chunk that end with its present value.
    fn tied_in(&self, chunk: u32) -> Result<BTreeMap<String, Vec<Entity>>, SaveError> {
        let (storage, mut tied) = (self.storage(), BTreeMap::<_, Vec<_>>::new());
        for tie in storage.chunks.ties.get(&chunk).into_iter().flatten() {
            let (info, mut entities) =
                (storage.components.info(tie.state), storage.still_in(chunk, tie).peekable());
            let Some(entity) = entities.peek().filter(|_| info.descriptor.is_saved()) else {
                continue;
            };
            let name = info.saved_name().into();
            if !storage.state_is(tie.state, Some(&tie.value)) {
                let why = format!(
                    "entity {entity} is unloaded, and has a `DespawnOnExit` of another value than the present \
                     one: reload its chunk first"
                );
                return Err(SaveError::Unsavable { name, why });
            }
            tied.entry(name).or_default().extend(entities);
        }
        Ok(tied)
    }
}
