//! What a file of any version describes, and the checks that make it a world.

use crate::component::{ComponentIdx, Parent};
use crate::entity::{Entities, Entity};
use crate::save::SaveError;
use crate::storage::{Hierarchy, PartialColumn, RowBatch, WorldState};
use crate::support::Values;
use crate::world::World;

/// Its columns have passed [`check_columns`].
pub(super) struct Listing {
    pub tables: Vec<RowBatch>,
    pub resources: Vec<(ComponentIdx, Values)>,
    pub free: Vec<Entity>,
    pub retired: Vec<u32>,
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

/// A type has many spellings. A second is refused at once, as each column reserves memory.
pub(super) fn add_column(
    world: &World,
    columns: &mut Vec<(ComponentIdx, Values)>,
    column: Option<(ComponentIdx, Values)>,
) -> Result<(), SaveError> {
    let Some(column) = column else { return Ok(()) };
    if columns.iter().any(|other| other.0 == column.0) {
        return Err(invalid(world, column.0, "is there twice, under two names"));
    }
    columns.push(column);
    Ok(())
}

fn invalid(world: &World, component: ComponentIdx, why: &str) -> SaveError {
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
    let whole = table.columns.iter().map(|own| own.0);
    let mut others = whole.chain(table.partial.iter().map(|own| own.component));
    let mut rows = table.entities.iter();
    let why = if others.any(|other| other == column.component) {
        "is twice in one table".into()
    } else if column.component == ComponentIdx::PARENT {
        "cannot be `partial`".into()
    } else if let Some(stray) = column.owners.iter().find(|&owner| !rows.any(|own| own == owner)) {
        format!("is given to {stray}, which is not in its table, or not in this order")
    } else {
        table.partial.push(column);
        return Ok(());
    };
    Err(invalid(world, column.component, &why))
}

impl Listing {
    pub fn into_state(self) -> Result<WorldState, SaveError> {
        let Self { mut tables, resources, free, retired } = self;
        tables.retain(|table| !table.entities.is_empty());
        let live = tables.iter().map(|table| &table.entities[..]);
        let entities = Entities::rebuild(live, &free, &retired).map_err(SaveError::Invalid)?;
        Ok(WorldState { hierarchy: link(&tables, &entities)?, entities, tables, resources })
    }
}

fn link(tables: &[RowBatch], entities: &Entities) -> Result<Hierarchy, SaveError> {
    let mut links = Vec::new();
    for table in tables {
        let parents = table.columns.iter().filter(|column| column.0 == ComponentIdx::PARENT);
        links.extend(table.entities.iter().zip(parents.flat_map(|column| column.1.as_slice())));
    }
    links.sort_unstable_by_key(|&(child, _)| child);
    let mut hierarchy = Hierarchy::default();
    for (child, &Parent(parent)) in links {
        if entities.locate_ordinary(parent).is_err() {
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
    Ok(hierarchy)
}
