//! What a file of any version describes, and the checks that make it a world.

use super::chunk::AbsentChunk;
use crate::component::{ComponentIdx, Parent};
use crate::entity::{Entities, Entity};
use crate::save::SaveError;
use crate::storage::{Chunks, Hierarchy, PartialColumn, RowBatch, WorldState};
use crate::support::Values;
use crate::world::World;

/// Its columns have passed [`check_columns`].
#[derive(Default)]
pub(super) struct Listing {
    pub tables: Vec<RowBatch>,
    pub resources: Vec<(ComponentIdx, Values)>,
    pub free: Vec<Entity>,
    pub retired: Vec<u32>,
    /// They follow their other siblings, which are in entity order.
    pub children: Vec<Entity>,
    pub unloaded: Vec<AbsentChunk>,
}

pub(super) fn check_columns(
    world: &World,
    columns: &[(ComponentIdx, Values)],
    rows: u64,
) -> Result<(), SaveError> {
    match columns.iter().find(|column| column.1.len() as u64 != rows) {
        Some((component, values)) => Err(invalid(
            world,
            *component,
            &format!("has {} values where {rows} are needed", values.len()),
        )),
        None => Ok(()),
    }
}

pub(super) fn invalid(world: &World, component: ComponentIdx, why: &str) -> SaveError {
    SaveError::Invalid(format!(
        "`{}` {why}",
        world.storage().components.info(component).saved_name()
    ))
}

pub(super) fn add_partial(
    world: &World,
    table: &mut RowBatch,
    column: PartialColumn,
) -> Result<(), SaveError> {
    let whole = table.columns.iter().map(|column| column.0);
    let mut others = whole.chain(table.partial.iter().map(|column| column.component));
    let mut rows = table.entities.iter();
    let why = if others.any(|other| other == column.component) {
        "is twice in one table".into()
    } else if column.component == ComponentIdx::PARENT {
        "cannot be `partial`".into()
    } else if let Some(stray) = column.owners.iter().find(|&owner| !rows.any(|row| row == owner)) {
        format!("is given to {stray}, which is not in its table, or not in this order")
    } else {
        table.partial.push(column);
        return Ok(());
    };
    Err(invalid(world, column.component, &why))
}

impl Listing {
    pub fn into_state(self) -> Result<WorldState, SaveError> {
        let Self { mut tables, resources, free, retired, children, unloaded } = self;
        tables.retain(|table| !table.entities.is_empty());
        let live = tables.iter().map(|table| &table.entities[..]);
        let existing = live.chain(unloaded.iter().map(|chunk| &chunk.entities[..]));
        let mut entities =
            Entities::rebuild(existing, &free, &retired).map_err(SaveError::Invalid)?;
        let (mut chunks, mut links) = (Chunks::default(), Vec::new());
        for AbsentChunk { receipt, entities: taken, links: of_chunk, ties } in unloaded {
            let number = receipt.id.number();
            taken.into_iter().for_each(|entity| entities.unload(entity, number));
            let is_inside = |link: &(Entity, _)| entities.chunk_of(link.0) == Some(number);
            if !chunks.insert(receipt) || !of_chunk.iter().all(is_inside) {
                let why =
                    "a chunk is there twice, or has `children` that are not among its `entities`";
                return Err(SaveError::Invalid(why.into()));
            }
            links.extend(of_chunk);
            chunks.ties.insert(number, ties);
        }
        let hierarchy = link(&tables, &entities, links, &children)?;
        Ok(WorldState { entities, hierarchy, tables, resources, chunks: Some(chunks) })
    }
}

/// `links` are those of the unloaded children.
fn link(
    tables: &[RowBatch],
    entities: &Entities,
    mut links: Vec<(Entity, Entity)>,
    ordered: &[Entity],
) -> Result<Hierarchy, SaveError> {
    let mut hierarchy = Hierarchy::default();
    for table in tables {
        let parents = table.columns.iter().filter(|column| column.0 == ComponentIdx::PARENT);
        let parents = parents.flat_map(|column| column.1.as_slice::<Parent>());
        links.extend(table.entities.iter().copied().zip(parents.map(Parent::get)));
    }
    links.sort_by_key(|link| link.0);
    for (child, parent) in links {
        if !entities.exists(parent) || parent == Entity::RESOURCES {
            return Err(SaveError::Invalid(format!(
                "the parent of entity {child}, {parent}, is not in it"
            )));
        }
        if hierarchy.would_cycle(child.index(), parent.index()) {
            return Err(SaveError::Invalid(format!(
                "entities {child} and {parent} are in a cycle of parents"
            )));
        }
        hierarchy.link(child.index(), parent.index());
    }
    for &child in ordered {
        let parent = hierarchy.parent(child.index()).filter(|_| entities.exists(child));
        let stray = || SaveError::Invalid(format!("`children` has {child}, which is no child"));
        hierarchy.link(child.index(), parent.ok_or_else(stray)?);
    }
    Ok(hierarchy)
}
