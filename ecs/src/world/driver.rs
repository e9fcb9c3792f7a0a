//! The one way in which rows come, move and go: the hooks before, the change, the hooks after, their
//! commands, and last the panics of any user code on the way.

use super::World;
use crate::entity::EntityError;
use crate::storage::change::Change;
use crate::support::Panics;
use crate::system::Aftermath;

impl World {
    /// Makes a change for a direct call.
    #[inline]
    #[track_caller]
    pub(crate) fn change<C: Change>(&mut self, change: C) -> Result<C::Output, EntityError> {
        self.drive(change, |world, output, aftermath, panics| {
            world.apply_hook_commands(aftermath, panics);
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
        self.drive(change, |_, output, _, _| output)
    }

    /// `with_commands` is called if hooks have issued commands, and says what becomes of those.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn drive<C: Change>(
        &mut self,
        change: C,
        with_commands: impl FnOnce(&mut Self, C::Output, Aftermath, &mut Panics) -> C::Output,
    ) -> Result<C::Output, EntityError> {
        self.exclusive();
        if !self.hooks.is_empty() {
            return self.drive_with_hooks(change, with_commands);
        }
        let mut panics = Panics::default();
        let output = change.apply(&mut self.shared.data.storage, &mut panics);
        panics.resume();
        output
    }

    #[inline(never)]
    #[track_caller]
    fn drive_with_hooks<C: Change>(
        &mut self,
        change: C,
        with_commands: impl FnOnce(&mut Self, C::Output, Aftermath, &mut Panics) -> C::Output,
    ) -> Result<C::Output, EntityError> {
        let mut panics = Panics::default();
        let preview = change.preview(self.exclusive())?;
        let mut aftermath = self.before_change(&preview, &mut panics);
        let mut output = change.apply(self.exclusive(), &mut panics)?;
        let spawned = C::spawned(&output, self.storage());
        self.after_change(spawned, &mut aftermath, &mut panics);
        if aftermath.has_commands() {
            output = with_commands(self, output, aftermath, &mut panics);
        }
        panics.resume();
        Ok(output)
    }
}
