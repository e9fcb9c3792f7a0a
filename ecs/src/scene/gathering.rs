//! Takes entities from a world, as copies or for good.

use super::contents::{Roster, Scene, check_handles, cloned};
use crate::component::{ComponentIdx, Parent, Registry};
use crate::entity::{Entity, EntityError};
use crate::save::SaveError;
use crate::storage::EntityList;
use crate::storage::transfer::{Extract, Owners};
use crate::support::{Panics, Values};
use crate::world::World;
use std::any::TypeId;
use std::cell::LazyCell;
use std::collections::BTreeMap;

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
    /// that is below another of them is no root. Transient and unloaded descendants are left out.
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
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone)] #[component(clone)] struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn(Health(7));
    /// let twin = world.clone_entity(orc)?;
    /// assert_eq!(world.get::<Health>(twin).unwrap().0, 7);
    /// # Ok::<(), SaveError>(())
    /// ```
    #[track_caller]
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity, SaveError> {
        self.exclusive();
        let scene = self.copy(&[entity], RootLinks::Kept)?;
        Ok(self.spawn_scene(&scene)[0])
    }

    /// Moves an entity to another world, with all that a despawn would take along: its descendants,
    /// and those whose relation to one of them has `on_despawn = despawn`. It gives the new handle.
    ///
    /// Their components need no marks, but transient values and children stay behind and are dropped. Handles and
    /// links that point at what stays are cut. To hooks it is a despawn here and a spawn there.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] #[relation(on_despawn = despawn)] struct CarriedBy(Entity);
    ///
    /// let (mut town, mut cave) = (World::new(), World::new());
    /// let hero = town.spawn(());
    /// town.spawn(CarriedBy(hero));
    /// let hero = town.move_to(hero, &mut cave)?;
    /// assert_eq!(cave.query::<&CarriedBy>().single().unwrap().0, hero);
    /// # Ok::<(), SaveError>(())
    /// ```
    ///
    /// # Errors
    /// If one of them is dead or unloaded, or would die without a target that stays, or has a
    /// component whose handles cannot be reached, or a dynamic one that the other world cannot take.
    /// Nothing has then changed.
    #[track_caller]
    pub fn move_to(&mut self, entity: Entity, other: &mut Self) -> Result<Entity, SaveError> {
        let storage = self.exclusive();
        storage.entities.locate_ordinary(entity).map_err(SaveError::Entity)?;
        storage.entities.check_not_replicated(entity).map_err(SaveError::Entity)?;
        let subtree = storage.hierarchy.subtree(entity.index()).into_iter();
        let mut going = subtree.map(|index| storage.entities.id_at(index)).collect();
        self.gather_fallout(&mut going);
        self.check_unloaded_dependents(&going)?;
        let travels = |one: &&Entity| **one == entity || !one.is_transient();
        let travelling = Vec::from_iter(going.iter().filter(travels).copied());
        let Selection { entities, mut roster, .. } = self.select(&travelling, RootLinks::Cut)?;
        let is_left = |target| !roster.positions.contains_key(&target);
        let doomed = self.dependents_among(
            &entities,
            |relation| !relation.descriptor.is_cosmetic(),
            is_left,
        );
        if let Some((entity, _, relation)) = doomed.into_iter().next() {
            return Err(SaveError::WouldDie { entity, relation: relation.name.to_string() });
        }
        let stays =
            Vec::from_iter(roster.types.iter().map(|(info, _)| info.descriptor.is_cosmetic()));
        roster.types.retain(|(info, _)| !info.descriptor.is_cosmetic());
        roster.types.iter().try_for_each(|(info, _)| check_handles(info))?;
        let mut plan = other.plan_spawn(&roster)?;
        let mut defaults = other.make_defaults(&plan);

        let (mut panics, mut lists) = (Panics::default(), None);
        panics
            .catch(|| self.change(Extract { going: &going, listed: &entities, lists: &mut lists }));
        let Some(lists) = lists else {
            panics.resume();
            unreachable!("only a panic stops the extraction of a live entity");
        };
        plan.lists.clear();
        for (mut list, stays) in lists.into_iter().zip(stays) {
            if stays {
                list.clear(&mut panics);
            } else if list.item().id == TypeId::of::<Parent>() {
                let parents = list.as_slice::<Parent>().iter().copied();
                let inside = parents.filter(|parent| roster.positions.contains_key(&parent.0));
                plan.lists.push(Values::from_vec(inside.collect()));
            } else {
                plan.lists.push(list);
            }
        }
        plan.lists.append(&mut defaults);
        let mut copies = EntityList::new();
        other.reserve_copies(&roster, &mut plan, &mut copies, &mut panics);
        other.place(&mut plan, &copies, &mut panics);
        panics.resume();
        Ok(copies[roster.positions[&entity] as usize])
    }

    /// No index knows the relations of an unloaded entity, whose reload would despawn it.
    fn check_unloaded_dependents(&self, going: &[Entity]) -> Result<(), SaveError> {
        let (storage, going) =
            (self.storage(), LazyCell::new(|| foldhash::HashSet::from_iter(going)));
        let doomed = storage
            .chunks
            .dependents()
            .filter(|(entity, target)| going.contains(target) && storage.entities.exists(*entity));
        doomed
            .min()
            .map_or(Ok(()), |(first, _)| Err(SaveError::Entity(EntityError::Unloaded(first))))
    }

    #[track_caller]
    fn copy(&self, roots: &[Entity], links: RootLinks) -> Result<Scene, SaveError> {
        let Selection { entities, components, mut roster } = self.select(roots, links)?;
        SaveError::check_marks("clone", roster.types.iter().map(|(info, _)| info), |descriptor| {
            descriptor.clone.is_some()
        })?;
        let mut values = Vec::new();
        for (component, (info, owners)) in
            components.into_iter().zip(std::mem::take(&mut roster.types))
        {
            if info.descriptor.clone.is_none() {
                roster.left_out.push(info);
                continue;
            }
            check_handles(&info)?;
            let rows = owners.iter().map(|&owner| entities[owner as usize]);
            let threads = &self.shared.named_threads;
            values.push(self.read_rows(component, rows, |rows| cloned(&info, threads, rows)));
            roster.types.push((info, owners));
        }
        roster.origin = Some(self.storage().timeline.borrow_mut().mark_scene());
        Ok(Scene::new(roster, values, self.storage().home.clone()))
    }

    fn select(&self, chosen: &[Entity], links: RootLinks) -> Result<Selection, SaveError> {
        let storage = self.storage();
        let (mut all, mut open) = (foldhash::HashSet::default(), Vec::new());
        let is_copied = |&child: &u32| {
            storage.entities.occupant(child).is_some_and(|row| !row.0.is_transient())
        };
        for entity in chosen {
            storage.entities.locate_ordinary(*entity).map_err(SaveError::Entity)?;
            let mut next = Some(entity.index());
            while let Some(index) = next {
                if all.insert(index) {
                    open.extend(storage.hierarchy.children(index).filter(is_copied));
                }
                next = open.pop();
            }
        }
        let mut entities = Vec::from_iter(all.iter().map(|&index| storage.linked(index).0));
        entities.sort_unstable();
        let positions = foldhash::HashMap::from_iter(entities.iter().copied().zip(0..));
        let is_root = |entity: &Entity| {
            storage.hierarchy.parent(entity.index()).is_none_or(|parent| !all.contains(&parent))
        };
        let mut listed = foldhash::HashSet::default();
        let roots = chosen.iter().filter(|&root| is_root(root) && listed.insert(root));
        let roots = roots.map(|root| positions[root]).collect();
        let mut elders = vec![0; entities.len()];
        for parent in &entities {
            let children = storage.hierarchy.children(parent.index());
            for (count, child) in (0..).zip(children.filter(|child| all.contains(child))) {
                elders[positions[&storage.linked(child).0] as usize] = count;
            }
        }

        let mut owners = storage.owners_among(&entities);
        let without = unmet_requirements(&storage.components, &owners);
        if let (Some(children), RootLinks::Cut) = (owners.get_mut(&ComponentIdx::PARENT), links) {
            children.retain(|&child| !is_root(&entities[child as usize]));
        }
        let typed = |(component, owners)| ((*storage.components.info(component)).clone(), owners);
        let components = owners.keys().copied().collect();
        let roster = Roster {
            len: entities.len(),
            positions,
            roots,
            transient: (0..)
                .zip(&entities)
                .filter(|one| one.1.is_transient())
                .map(|one| one.0)
                .collect(),
            elders,
            types: owners.into_iter().map(typed).collect(),
            without: without.into_iter().map(typed).collect(),
            ..Roster::default()
        };
        Ok(Selection { entities, components, roster })
    }
}

/// Who lacks each component, though it has another that requires it.
fn unmet_requirements(
    registry: &Registry,
    owners: &BTreeMap<ComponentIdx, Owners>,
) -> BTreeMap<ComponentIdx, Owners> {
    let mut unmet = BTreeMap::<_, Owners>::new();
    for (&requirer, requirers) in owners {
        for required in &registry.info(requirer).requires {
            let component = registry.required(required);
            let has =
                |one| owners.get(&component).is_some_and(|all| all.binary_search(one).is_ok());
            for &lacking in requirers.iter().filter(|&one| !has(one)) {
                unmet.entry(component).or_default().push(lacking);
            }
        }
    }
    for lacking in unmet.values_mut() {
        lacking.sort_unstable();
        lacking.dedup();
    }
    unmet
}
