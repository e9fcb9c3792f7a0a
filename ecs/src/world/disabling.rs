//! Putting entities to sleep, and waking them.

use super::{HookCommands, World};
use crate::component::{ComponentIdx, Disabled};
use crate::entity::{Entity, EntityError};
use crate::hook::Aftermath;
use crate::storage::change::{Discard, Insert};
use crate::storage::{Components, EntityList, erased};

impl World {
    /// Gives the tag [`Disabled`] to an entity and all its descendants. Queries, row systems and
    /// indexes then skip them.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Monster;
    ///
    /// let mut world = World::new();
    /// let crypt = world.spawn(());
    /// world.spawn_child(crypt, Monster)?;
    /// world.disable(crypt)?;
    /// assert!(world.query::<&Monster>().is_empty());
    /// world.enable(crypt)?;
    /// assert_eq!(world.query::<&Monster>().len(), 1);
    /// # Ok::<(), EntityError>(())
    /// ```
    #[track_caller]
    pub fn disable(&mut self, entity: Entity) -> Result<(), EntityError> {
        self.set_disabled(entity, true, HookCommands::Apply)
    }

    /// Takes the tag [`Disabled`] from an entity and all its descendants.
    #[track_caller]
    pub fn enable(&mut self, entity: Entity) -> Result<(), EntityError> {
        self.set_disabled(entity, false, HookCommands::Apply)
    }

    #[track_caller]
    pub(crate) fn set_disabled(
        &mut self,
        root: Entity,
        disabled: bool,
        then: HookCommands,
    ) -> Result<(), EntityError> {
        // It halves the time of "disabling and enabling 100,000".
        if !self.exclusive().hierarchy.has_children(root.index()) && self.try_tag(root, disabled) {
            return Ok(());
        }
        let storage = self.storage();
        storage.entities.locate_ordinary(root)?;
        let mut changing = EntityList::new();
        for index in storage.hierarchy.walk(root.index()) {
            if let Some((entity, at)) = storage.entities.occupant(index)
                && storage.row_has(at, ComponentIdx::DISABLED) != disabled
            {
                storage.check_row_thread(at);
                changing.push(entity);
            }
        }
        let (tag, mut aftermath) = (Components::of::<Disabled>(), Aftermath::default());
        for &entity in &changing {
            match disabled {
                _ if self.try_tag(entity, disabled) => Ok(()),
                true => erased(Disabled, |values| {
                    self.change_within(Insert(entity, tag, values), &mut aftermath)
                }),
                false => self.change_within(Discard(entity, tag), &mut aftermath),
            }?;
        }
        self.conclude(aftermath, then);
        Ok(())
    }

    /// Whether the common case of an insert or a removal has done it.
    #[inline]
    fn try_tag(&mut self, entity: Entity, disabled: bool) -> bool {
        match disabled {
            _ if !self.hooks.is_empty() => false,
            true => self.exclusive().try_insert(entity, Disabled).is_none(),
            false => self.exclusive().try_take::<Disabled>(entity).is_some(),
        }
    }
}
