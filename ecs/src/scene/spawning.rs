//! Puts entities into a world. All user code runs first, on lists of values beside the world.

use super::contents::{Plan, Roster, Scene};
use crate::command::{Command, Commands, ParCommands};
use crate::component::{ComponentIdx, ComponentInfo, Required};
use crate::entity::{Entities, Entity};
use crate::save::SaveError;
use crate::storage::EntityList;
use crate::storage::transfer::{Owners, Place};
use crate::support::{Panics, Values};
use crate::world::World;
use std::collections::BTreeMap;

impl World {
    /// Spawns a copy of each of a scene's entities, and gives the new roots in order. Handles that
    /// point inside the scene point at the copies. Others stay as they are in the world that the
    /// scene came from, until a load or a restore replaces their entity. Anywhere else they are dead.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone)] #[component(clone)] struct Tree;
    ///
    /// let (mut editor, mut game) = (World::new(), World::new());
    /// let tree = editor.spawn(Tree);
    /// let roots = game.spawn_scene(&editor.scene([tree])?);
    /// assert!(game.has::<Tree>(roots[0]));
    /// # Ok::<(), SaveError>(())
    /// ```
    ///
    /// # Panics
    /// If the scene has a dynamic component that this world has with another schema, or that this
    /// world lacks and that requires others.
    #[track_caller]
    pub fn spawn_scene(&mut self, scene: &Scene) -> Vec<Entity> {
        self.spawn_copies(scene, &mut EntityList::new())
    }

    /// `copies` is empty, or has the ids that were reserved. After a panic, those left in it are unused.
    #[track_caller]
    fn spawn_copies(&mut self, scene: &Scene, copies: &mut EntityList) -> Vec<Entity> {
        /// Planning for a larger scene costs little beside its spawn, and its room is better freed.
        const SMALL: usize = 256;
        let branch = self.exclusive().timeline.get_mut().branch;
        let mut contents = scene.lock();
        let known = contents.plan.take().filter(|plan| plan.branch == branch);
        let mut plan = match known.map_or_else(|| self.plan_spawn(&contents.roster), Ok) {
            Ok(plan) => plan,
            Err(error) => panic!("the scene cannot be spawned: {error}"),
        };
        let mut defaults = self.make_defaults(&plan);
        contents.clone_into(&self.shared.named_threads, &mut plan.lists);
        plan.lists.append(&mut defaults);
        let mut panics = Panics::default();
        self.reserve_copies(&contents.roster, &mut plan, copies, &mut panics);
        let roots = contents.roster.roots_among(copies);
        // A hook may spawn this scene again. Without any, a second lock would cost a tenth of
        // "5,000 copies of a prefab".
        let held = self.hooks.is_empty().then_some(contents);
        let copies = std::mem::take(copies);
        self.place(&mut plan, &copies, &mut panics);
        panics.resume();
        if copies.len() <= SMALL {
            plan.lists.truncate(plan.lists.len() - plan.defaults.len());
            held.unwrap_or_else(|| scene.lock()).plan = Some(plan);
        }
        roots
    }

    pub(super) fn plan_spawn(&mut self, roster: &Roster) -> Result<Box<Plan>, SaveError> {
        let own = |(info, owners)| Ok((self.adopt(info)?, owners));
        let types = roster.types.iter().map(|(info, owners)| (info, owners));
        let mut lists = types.map(own).collect::<Result<Vec<_>, SaveError>>()?;
        let without = roster.without.iter();
        let without = without.filter_map(|(info, owners)| Some((self.adopt(info).ok()?, owners)));
        let lacking = self.lacking(&lists, &Vec::from_iter(without));
        lists.extend(lacking.iter().map(|(&component, (_, owners))| (component, owners)));
        let infos = lists.iter().map(|list| self.storage().components.info(list.0));
        let timeline = self.storage().timeline.borrow();
        let shared = roster.origin.as_ref().and_then(|origin| timeline.shared_with(origin));
        let (branch, role) = (timeline.branch, self.storage().entities.role);
        drop(timeline);
        Ok(Box::new(Plan {
            branch,
            shared,
            local: infos.filter(|info| info.is_local()).map(|info| info.name.clone()).collect(),
            placement: self.exclusive().plan_placement(
                (roster.len, &|at| roster.is_transient(at, role)),
                &lists,
                &roster.elders,
            ),
            defaults: lacking
                .values()
                .map(|(required, owners)| (required.clone(), owners.len()))
                .collect(),
            lists: roster.empty_lists(),
        }))
    }

    /// This world's number for a type of a scene or a chunk, which it registers if need be.
    pub(crate) fn adopt(&self, info: &ComponentInfo) -> Result<ComponentIdx, SaveError> {
        let components = &self.storage().components;
        if info.schema.is_none() {
            return Ok(components.described(&info.descriptor));
        }
        match components.named(&info.name) {
            Some(own) if components.info(own).schema == info.schema => Ok(own),
            // What it requires is known only by the other world's numbers.
            None if info.requires.is_empty() => Ok(components.add(info.clone())),
            _ => Err(SaveError::UnknownType(info.name.to_string())),
        }
    }

    /// What the owners of these components require, do not have, and are not to go `without`.
    fn lacking(
        &self,
        lists: &[(ComponentIdx, &Owners)],
        without: &[(ComponentIdx, &Owners)],
    ) -> BTreeMap<ComponentIdx, (Required, Owners)> {
        let registry = &self.storage().components;
        let mut lacking = BTreeMap::<_, (_, Owners)>::new();
        let mut open = Vec::from_iter(lists.iter().map(|list| (list.0, list.1.clone())));
        while let Some((requirer, owners)) = open.pop() {
            for required in &registry.info(requirer).requires {
                let component = registry.required(required);
                let settled = lists.iter().chain(without).filter(|list| list.0 == component);
                let settled = Vec::from_iter(settled.map(|list| list.1));
                let (_, added) =
                    lacking.entry(component).or_insert_with(|| (required.clone(), Vec::new()));
                let lacks = |owner: &u32| {
                    settled.iter().chain([&&*added]).all(|list| list.binary_search(owner).is_err())
                };
                let new = Vec::from_iter(owners.iter().copied().filter(lacks));
                added.extend(&new);
                added.sort_unstable();
                open.extend((!new.is_empty()).then_some((component, new)));
            }
        }
        lacking.retain(|_, (_, owners)| !owners.is_empty());
        lacking
    }

    /// It panics if the plan's types may not arrive on this thread.
    #[track_caller]
    pub(super) fn make_defaults(&self, plan: &Plan) -> Vec<Values> {
        plan.local.iter().for_each(|name| self.storage().home.settle_here(name));
        plan.defaults.iter().map(|(required, count)| required.make(*count)).collect()
    }

    /// Gives ids to the entities, unless they have them, and points the handles in the plan's lists at
    /// those.
    pub(super) fn reserve_copies(
        &self,
        roster: &Roster,
        plan: &mut Plan,
        copies: &mut EntityList,
        panics: &mut Panics,
    ) {
        if copies.is_empty() {
            roster.reserve(&self.storage().entities, copies);
        }
        // `Parent` is mapped first, so the hierarchy is right even if a user's `MapEntities` panics.
        panics.catch(|| {
            roster.remap(
                &mut plan.lists,
                copies,
                plan.shared.as_deref(),
                &self.shared.named_threads,
            )
        });
    }

    pub(super) fn place(&mut self, plan: &mut Plan, entities: &[Entity], panics: &mut Panics) {
        let Plan { placement, lists, .. } = plan;
        panics.catch(|| self.change(Place { placement, entities, lists }));
    }
}

/// The spawn of a scene whose ids are reserved.
struct Reserved(Scene, EntityList);

impl Command for Reserved {
    fn apply(mut self, world: &mut World) {
        world.before_user_code();
        let mut panics = Panics::default();
        if panics.catch(|| world.spawn_copies(&self.0, &mut self.1)).is_none() {
            self.discard(&mut world.exclusive().entities);
        }
        panics.resume();
    }

    fn discard(self, entities: &mut Entities) {
        self.1.iter().for_each(|&copy| entities.abandon(copy));
    }
}

impl Commands<'_> {
    /// See [`World::spawn_scene`]. It gives the roots at once, which are dead until it is applied.
    pub fn spawn_scene(&mut self, scene: &Scene) -> Vec<Entity> {
        let (contents, mut copies) = (scene.lock(), EntityList::new());
        contents.roster.reserve(&self.storage.entities, &mut copies);
        let roots = contents.roster.roots_among(&copies);
        self.queue.borrow_mut().push(Reserved(scene.clone(), copies));
        roots
    }
}

impl ParCommands<'_> {
    /// See [`World::spawn_scene`]. The entities get their ids when the command is applied.
    pub fn spawn_scene(&mut self, scene: &Scene) {
        let scene = scene.clone();
        self.queue(move |world| drop(world.spawn_scene(&scene)));
    }
}
