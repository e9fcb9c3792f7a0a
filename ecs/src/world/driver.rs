//! The one way in which rows come, move and go: the hooks before, the change, the hooks after, what
//! relations make follow, the hooks' commands, and last the panics of any user code on the way.

use super::World;
use crate::entity::EntityError;
use crate::hook::Aftermath;
use crate::relation::Fallout;
use crate::storage::change::{Change, Preview};
use crate::support::Panics;

impl World {
    /// Makes a change for a direct call.
    #[inline]
    #[track_caller]
    pub(crate) fn change<C: Change>(&mut self, change: C) -> Result<C::Output, EntityError> {
        self.drive(change, |world, output, aftermath| {
            world.apply_hook_commands(aftermath);
            output
        })
    }

    /// Makes a change for a command. Its hooks' commands are the next in the queue, so a chain of
    /// any length needs no recursion.
    #[inline]
    pub(crate) fn change_by_command<C: Change>(
        &mut self,
        change: C,
    ) -> Result<C::Output, EntityError> {
        self.drive(change, |_, output, _| output)
    }

    /// `with_commands` is called if hooks have issued commands, and says what becomes of those.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn drive<C: Change>(
        &mut self,
        change: C,
        with_commands: impl FnOnce(&mut Self, C::Output, &mut Aftermath) -> C::Output,
    ) -> Result<C::Output, EntityError> {
        self.exclusive();
        if self.has_consequences::<C>() {
            return self.drive_with_consequences(change, with_commands);
        }
        let mut panics = Panics::default();
        let output = change.apply(&mut self.shared.data.storage, &mut panics);
        panics.resume();
        output
    }

    #[inline(never)]
    #[track_caller]
    fn drive_with_consequences<C: Change>(
        &mut self,
        change: C,
        with_commands: impl FnOnce(&mut Self, C::Output, &mut Aftermath) -> C::Output,
    ) -> Result<C::Output, EntityError> {
        let mut aftermath = Aftermath::default();
        let mut output = self.change_within(change, &mut aftermath)?;
        self.count_towards_chain(&mut aftermath);
        if aftermath.has_commands() {
            output = with_commands(self, output, &mut aftermath);
        }
        aftermath.panics.resume();
        Ok(output)
    }

    #[inline]
    fn has_consequences<C: Change>(&self) -> bool {
        !self.hooks.is_empty() || C::DESPAWNS && self.storage().components.relations() > 0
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
            self.after_change(preview, C::spawned(&output, self.storage()), aftermath);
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
