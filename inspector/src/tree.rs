//! The rows of the entity tree. A frame looks at a bounded number of entities, so in a large world it
//! takes several frames to list them anew, and the last whole list is shown meanwhile.

use ecs::dynamic::ComponentId;
use ecs::{Entity, World};
use std::collections::HashSet;

const ENTITIES_PER_FRAME: usize = 1 << 15;

#[derive(Clone, Copy)]
pub struct Row {
    pub entity: Entity,
    pub depth: u32,
}

#[derive(Default)]
pub struct Tree {
    /// With one, the top rows are the entities that have it, and otherwise those without a parent.
    having: Option<ComponentId>,
    open: HashSet<Entity>,
    /// `None` until the first list is whole.
    listed: Option<Vec<Row>>,
    walk: Walk,
    /// How many top rows `listed` has.
    count: usize,
}

/// A list in the making.
#[derive(Default)]
struct Walk {
    rows: Vec<Row>,
    next_index: u32,
    /// Descendants that are yet to be listed, the next one last.
    pending: Vec<Row>,
}

impl Tree {
    pub fn rows(&self) -> &[Row] {
        self.listed.as_ref().unwrap_or(&self.walk.rows)
    }

    /// How many entities pass the filter, once that is known.
    pub fn count(&self) -> Option<usize> {
        (self.having.is_some() && self.listed.is_some()).then_some(self.count)
    }

    /// Gives an entity a row in the next list, by opening its ancestors or by dropping the filter.
    pub fn reveal(&mut self, world: &World, entity: Entity) {
        if self.having.is_some_and(|id| !world.has_dynamic(entity, id)) {
            self.set_having(None);
        }
        let ancestors = std::iter::successors(world.parent(entity), |&child| world.parent(child));
        self.open.extend(ancestors.filter(|_| self.having.is_none()));
        self.walk = Walk::default();
    }

    pub fn having(&self) -> Option<ComponentId> {
        self.having
    }

    pub fn set_having(&mut self, having: Option<ComponentId>) {
        if having != self.having {
            *self = Self { having, ..Self::default() };
        }
    }

    pub fn is_open(&self, entity: Entity) -> bool {
        self.open.contains(&entity)
    }

    /// Shows or hides the children of the row at this position, at once.
    pub fn toggle(&mut self, world: &World, position: usize) {
        let rows = self.listed.as_mut().unwrap_or(&mut self.walk.rows);
        let (row, below) = (rows[position], position + 1);
        let shown = rows[below..].iter().take_while(|other| other.depth > row.depth).count();
        let mut children = Vec::new();
        if !self.open.remove(&row.entity) {
            self.open.insert(row.entity);
            children.extend(row.children(world));
        }
        rows.splice(below..below + shown, children);
        if self.listed.is_some() {
            self.walk = Walk::default();
        }
    }

    /// Does one frame's share, and says whether that has ended a list.
    pub fn advance(&mut self, world: &World) -> bool {
        let Walk { rows, next_index, pending } = &mut self.walk;
        let mut entities = world.entities_from(*next_index);
        for _ in 0..ENTITIES_PER_FRAME {
            let row = match pending.pop() {
                Some(row) => row,
                None => {
                    let Some(entity) = entities.next() else {
                        self.count = rows.iter().filter(|row| row.depth == 0).count();
                        self.listed = Some(std::mem::take(&mut self.walk).rows);
                        return true;
                    };
                    *next_index = entity.index() + 1;
                    match self.having {
                        Some(id) if !world.has_dynamic(entity, id) => continue,
                        None if world.parent(entity).is_some() => continue,
                        _ => Row { entity, depth: 0 },
                    }
                }
            };
            rows.push(row);
            if world.has_children(row.entity) && self.open.contains(&row.entity) {
                pending.extend(row.children(world).rev());
            }
        }
        false
    }
}

impl Row {
    fn children(self, world: &World) -> impl DoubleEndedIterator<Item = Self> {
        world.children(self.entity).map(move |entity| Self { entity, depth: self.depth + 1 })
    }
}
