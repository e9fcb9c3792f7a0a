//! The one way in which rows come, move and go: the hooks before, the change, the hooks after, what
//! relations make follow, the hooks' commands, and last the panics of any user code on the way.

use super::World;
use crate::component::{Bundle, Parent, Unchecked};
use crate::entity::{Entity, EntityError, Location};
use crate::hook::Aftermath;
use crate::relation::Fallout;
use crate::storage::change::{Change, Insert, Preview, Take};
use crate::storage::{Components, Room, erased};
use crate::support::{Panics, Values};

/// What becomes of the commands that a change's hooks issue.
#[derive(Clone, Copy)]
pub(crate) enum HookCommands {
    /// For a direct call: they are applied before it returns.
    Apply,
    /// For a command: they are the next in the queue, so a chain of any length needs no recursion.
    Leave,
    Discard,
}

/// These are compiled for each bundle type, so they hand all but the common case on.
impl World {
    /// `reserved` is an id that a command gave out. Without one, the entity gets the next.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn spawn_bundle<B: Bundle>(
        &mut self,
        reserved: Option<Entity>,
        bundle: B,
        then: HookCommands,
    ) -> Entity {
        let (entity, at) = self.exclusive().spawn(reserved, bundle);
        if self.has_initializers(at) {
            self.initialize(at, Panics::default(), then);
        }
        entity
    }

    #[inline]
    #[track_caller]
    pub(crate) fn spawn_child_bundle<B: Bundle>(
        &mut self,
        (reserved, parent): (Option<Entity>, Entity),
        bundle: B,
        then: HookCommands,
    ) -> Result<Entity, EntityError> {
        self.exclusive().entities.locate_ordinary(parent)?;
        let (child, at) = self.exclusive().spawn(reserved, (Unchecked(Parent(parent)), bundle));
        self.exclusive().link(child, parent);
        if self.has_initializers(at) {
            self.initialize(at, Panics::default(), then);
        }
        Ok(child)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn insert_bundle<B: Bundle>(
        &mut self,
        entity: Entity,
        mut bundle: B,
        then: HookCommands,
    ) -> Result<(), EntityError> {
        if self.hooks.is_empty() {
            let Some(back) = self.exclusive().try_insert(entity, bundle) else { return Ok(()) };
            bundle = back;
        }
        erased(bundle, |values| self.insert_erased(entity, Components::of::<B>(), values, then))
    }
}

impl World {
    #[inline(never)]
    #[track_caller]
    pub(crate) fn insert_erased(
        &mut self,
        entity: Entity,
        components: Components,
        values: &mut Values,
        then: HookCommands,
    ) -> Result<(), EntityError> {
        self.drive(Insert(entity, components, values), then)
    }

    #[inline(never)]
    #[track_caller]
    pub(crate) fn take_erased(
        &mut self,
        entity: Entity,
        components: Components,
        room: Room<'_>,
    ) -> Result<(), EntityError> {
        if let Components::Bundle(bundle) = components
            && let Some(refusal) = self.storage().recent_refusal(entity, bundle)
        {
            return Err(refusal);
        }
        self.change(Take(entity, components, room))
    }

    #[inline(always)]
    pub(super) fn has_initializers(&self, at: Location) -> bool {
        !self.hooks.is_empty() && self.storage().archetype(at.archetype).has_initializers
    }

    /// Calls the initializers of the new rows from `first` to the archetype's end.
    #[inline(never)]
    pub(crate) fn initialize(&mut self, first: Location, panics: Panics, then: HookCommands) {
        let mut aftermath = Aftermath::default();
        aftermath.panics = panics;
        let rows = first.row..self.storage().archetype(first.archetype).len() as u32;
        self.after_spawns(&[(first.archetype, rows)], &mut aftermath);
        self.conclude(aftermath, then);
    }

    /// Makes a change for a direct call.
    #[inline]
    #[track_caller]
    pub(crate) fn change<C: Change>(&mut self, change: C) -> Result<C::Output, EntityError> {
        self.drive(change, HookCommands::Apply)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn drive<C: Change>(
        &mut self,
        change: C,
        then: HookCommands,
    ) -> Result<C::Output, EntityError> {
        self.exclusive();
        if self.has_consequences::<C>() {
            return self.drive_with_consequences(change, then);
        }
        let mut panics = Panics::default();
        let output = change.apply(&mut self.shared.data.storage, &mut panics)?;
        panics.resume();
        Ok(output)
    }

    #[inline(never)]
    #[track_caller]
    fn drive_with_consequences<C: Change>(
        &mut self,
        change: C,
        then: HookCommands,
    ) -> Result<C::Output, EntityError> {
        let mut aftermath = Aftermath::default();
        let output = self.change_within(change, &mut aftermath)?;
        self.conclude(aftermath, then);
        Ok(output)
    }

    /// After all the hooks of a change.
    pub(crate) fn conclude(&mut self, mut aftermath: Aftermath, then: HookCommands) {
        self.count_towards_chain(&mut aftermath);
        match then {
            _ if !aftermath.has_commands() => {}
            HookCommands::Apply => self.apply_hook_commands(&mut aftermath),
            HookCommands::Leave => {}
            HookCommands::Discard => self.discard_commands(&mut aftermath.panics),
        }
        aftermath.panics.resume();
    }

    #[inline]
    fn has_consequences<C: Change>(&self) -> bool {
        !self.hooks.is_empty()
            || C::DESPAWNS
                && (self.storage().components.relations() > 0
                    || self.storage().entities.is_replica())
    }

    /// Makes a change, or a part of one, and leaves its hooks' commands to the caller.
    #[inline]
    #[track_caller]
    pub(crate) fn change_within<C: Change>(
        &mut self,
        change: C,
        aftermath: &mut Aftermath,
    ) -> Result<C::Output, EntityError> {
        let mut preview = match self.has_consequences::<C>() {
            true => Some(change.preview(self.exclusive())?),
            false => None,
        };
        let fallout = preview.as_mut().and_then(|preview| self.lead_up_to(preview, aftermath));
        let output = change.apply(self.exclusive(), &mut aftermath.panics)?;
        if let Some(preview) = &preview {
            self.after_change(preview, aftermath);
        }
        if const { C::DESPAWNS }
            && let Some(fallout) = fallout
        {
            self.apply_fallout(fallout, aftermath);
        }
        Ok(output)
    }

    /// Adds what relations take along to a despawn, and calls the finalizers.
    #[track_caller]
    fn lead_up_to(
        &mut self,
        preview: &mut Preview,
        aftermath: &mut Aftermath,
    ) -> Option<Box<Fallout>> {
        let fallout = match preview {
            Preview::Despawn(going) => self.gather_fallout(going),
            _ => None,
        };
        self.before_change(preview, aftermath);
        fallout
    }
}
