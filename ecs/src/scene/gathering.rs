//! Takes entities from a world, as copies or for good.

use super::contents::{Roster, Scene, check_handles, cloned};
use crate::component::{ComponentIdx, Parent};
use crate::entity::Entity;
use crate::save::SaveError;
use crate::storage::EntityList;
use crate::storage::transfer::Extract;
use crate::support::{Panics, Values};
use crate::world::World;

/// What becomes of the link from a root to its parent.
#[derive(Clone, Copy, PartialEq)]
enum RootLinks {
    Kept,
    Cut,
}

/// Entities of a world, and that world's number for each of the roster's types.
struct Selection {
    entities: Vec<Entity>,
    components: Vec<ComponentIdx>,
    roster: Roster,
}

impl World {
    /// Copies some entities and their descendants, with the components that are marked `clone`. One
    /// that is below another of them is no root.
    ///
    /// # Errors
    /// If one is dead, or they hold a type that is marked neither `clone` nor `transient`, or whose
    /// handles cannot be reached.
    ///
    /// # Panics
    /// If a holder is writing one of those types.
    #[track_caller]
    pub fn scene(&self, roots: impl IntoIterator<Item = Entity>) -> Result<Scene, SaveError> {
        self.copy(&Vec::from_iter(roots), RootLinks::Cut)
    }

    /// Copies an entity and its descendants, under the same parent, as [`scene`](Self::scene) and
    /// [`spawn_scene`](Self::spawn_scene) would. For many copies, keep the scene.
    #[track_caller]
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity, SaveError> {
        self.exclusive();
        let scene = self.copy(&[entity], RootLinks::Kept)?;
        Ok(self.spawn_scene(&scene)[0])
    }

    /// Moves an entity and its descendants to another world, where it is a root, and gives its new
    /// handle. All their components go along, whatever their marks. Handles that point outside the
    /// subtree become dead. To hooks it is a despawn here and a spawn there.
    ///
    /// # Errors
    /// If the entity is dead, or has a component whose handles cannot be reached, or a dynamic one
    /// that the other world cannot take. Nothing has then changed.
    #[track_caller]
    pub fn move_to(&mut self, entity: Entity, other: &mut Self) -> Result<Entity, SaveError> {
        self.exclusive();
        let Selection { entities, components, roster } = self.select(&[entity], RootLinks::Cut)?;
        for (component, (info, owners)) in components.into_iter().zip(&roster.types) {
            let may_hide =
                info.descriptor.map_entities.is_some() && component != ComponentIdx::PARENT;
            for &owner in owners.iter().filter(|_| may_hide) {
                let check = |value: &mut _| check_handles(info, &self.shared.named_threads, value);
                let checked =
                    self.shared.data.write_erased(component, entities[owner as usize], check);
                checked.map_err(SaveError::Entity)??;
            }
        }
        let mut plan = other.plan_spawn(&roster)?;
        let mut defaults = other.make_defaults(&plan);
        let (mut panics, mut lists) = (Panics::default(), None);
        let has_parent = self.parent(entity).is_some();
        panics.catch(|| self.change(Extract { subtree: &entities, lists: &mut lists }));
        let Some(mut lists) = lists else {
            panics.resume();
            unreachable!("only a panic stops the extraction of a live entity");
        };
        // The parents come first, and the root's is the first of them.
        if has_parent {
            lists[0] = Values::from_vec(lists[0].as_slice::<Parent>()[1..].to_vec());
        }
        lists.append(&mut defaults);
        plan.lists = lists;
        let mut copies = EntityList::new();
        other.reserve_copies(&roster, &mut plan, &mut copies, &mut panics);
        other.place(&mut plan, &copies, &mut panics);
        panics.resume();
        Ok(copies[0])
    }

    #[track_caller]
    fn copy(&self, roots: &[Entity], links: RootLinks) -> Result<Scene, SaveError> {
        let Selection { entities, components, mut roster } = self.select(roots, links)?;
        SaveError::check_marks("clone", roster.types.iter().map(|own| &own.0), |own| {
            own.clone.is_some()
        })?;
        let mut values = Vec::new();
        for (component, (info, owners)) in
            components.into_iter().zip(std::mem::take(&mut roster.types))
        {
            if info.descriptor.clone.is_some() {
                let rows = owners.iter().map(|&owner| entities[owner as usize]);
                let threads = &self.shared.named_threads;
                let mut list = self.read_rows(component, rows, |rows| cloned(&info, threads, rows));
                check_handles(&info, threads, &mut list)?;
                values.push(list);
                roster.types.push((info, owners));
            }
        }
        Ok(Scene::new(roster, values, self.storage().home.clone()))
    }

    fn select(&self, chosen: &[Entity], links: RootLinks) -> Result<Selection, SaveError> {
        let storage = self.storage();
        let (mut all, mut open) = (foldhash::HashSet::default(), Default::default());
        for entity in chosen {
            storage.entities.locate_ordinary(*entity).map_err(SaveError::Entity)?;
            let mut next = Some(entity.index());
            while let Some(index) = next {
                if all.insert(index) {
                    storage.hierarchy.children_into(index, &mut open);
                }
                next = open.pop();
            }
        }
        let (mut entities, mut positions, mut roots) =
            (Vec::new(), foldhash::HashMap::default(), Vec::new());
        for root in chosen {
            let is_below =
                storage.hierarchy.parent(root.index()).is_some_and(|own| all.contains(&own));
            if !is_below && !positions.contains_key(root) {
                roots.push(entities.len() as u32);
                for index in storage.hierarchy.subtree(root.index()) {
                    let entity = storage.linked(index).0;
                    positions.insert(entity, entities.len() as u32);
                    entities.push(entity);
                }
            }
        }
        let mut owners = storage.owners_among(&entities);
        if let (Some(children), RootLinks::Cut) = (owners.get_mut(&ComponentIdx::PARENT), links) {
            children.retain(|child| roots.binary_search(child).is_err());
        }
        let typed = |(own, owners)| (own, ((*storage.components.info(own)).clone(), owners));
        let (components, types) = owners.into_iter().map(typed).unzip();
        let origin = Some(self.shared.data.serial);
        let roster = Roster { origin, len: entities.len(), positions, roots, types };
        Ok(Selection { entities, components, roster })
    }
}
