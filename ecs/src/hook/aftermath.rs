//! The commands that hooks issue, and the chains that those can form.

use crate::command::Queue;
use crate::failure::Failure;
use crate::param::Shared;
use crate::support::Panics;
use crate::system::SystemState;
use crate::world::World;

/// What the hooks of one change have left to be done.
#[derive(Default)]
pub(crate) struct Aftermath {
    /// The depth of the queue's list that has their commands.
    commands: Option<usize>,
    /// Theirs, and those of any other user code. They are held back until all is done.
    pub panics: Panics,
}

impl Aftermath {
    /// Before a hook is called: opens a list for its commands, if it can issue any.
    #[inline]
    pub(super) fn expect_commands(&mut self, hook: &SystemState, world: &mut Shared) {
        if hook.has_commands && self.commands.is_none() {
            self.commands = Some(world.queue.get_mut().open_list());
        }
    }

    #[inline]
    pub fn has_commands(&self) -> bool {
        self.commands.is_some()
    }
}

impl World {
    /// After all the hooks of a change: cuts the chain that it belongs to, if that is endless.
    ///
    /// A chain is all that follows from one change through hooks' commands. Only its depth counts,
    /// which may grow with the world, as a chain can pass from each entity to the next.
    #[inline]
    pub(crate) fn count_towards_chain(&mut self, aftermath: &mut Aftermath) {
        const DEPTH_IN_ANY_WORLD: usize = 65_536;
        const DEPTH_PER_ENTITY: usize = 4;
        let Shared { queue, data, .. } = &mut *self.shared;
        let (queue, entities) = (queue.get_mut(), &mut data.storage.entities);
        match aftermath.commands {
            None => {}
            Some(_) if queue.close_if_empty() => aftermath.commands = None,
            Some(1) => queue.deepest = DEPTH_IN_ANY_WORLD + DEPTH_PER_ENTITY * entities.len(),
            Some(depth) if depth <= queue.deepest => {}
            Some(_) => {
                let discarded = queue.discard_from(1, entities, &mut aftermath.panics);
                self.scheduler.failures.push(Failure::EndlessChain { discarded });
            }
        }
        self.scheduler.limit_waiting_failures();
    }

    pub(crate) fn discard_hook_commands(&mut self, aftermath: &mut Aftermath) {
        let Shared { queue, data, .. } = &mut *self.shared;
        if let Some(depth) = aftermath.commands.take() {
            queue.get_mut().discard_from(depth, &mut data.storage.entities, &mut aftermath.panics);
        }
    }

    /// Before a direct call returns: applies its hooks' commands, and all that follows from them.
    pub(crate) fn apply_hook_commands(&mut self, aftermath: &mut Aftermath) {
        /// Deeper than this, as a closure's direct call causes another closure, the commands are
        /// left to the call outside, so that the stack does not overflow.
        const MOST_NESTED_CALLS: usize = 32;
        let nested_calls = self.hooks.nested_calls();
        let Some(depth) = aftermath.commands.take().filter(|_| nested_calls < MOST_NESTED_CALLS)
        else {
            return;
        };
        let (_applying, serial) = (self.hooks.applying.begin(), self.shared.data.serial);
        while aftermath.panics.catch(|| Queue::apply_next(self, depth)) != Some(false)
            && self.shared.data.serial == serial
        {}
    }
}
