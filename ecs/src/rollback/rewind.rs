//! Swapping a whole new state in: the last step of a load or a restore.

use super::system_memory::SystemsMemory;
use crate::entity::Bookmark;
use crate::failure::Failure;
use crate::index::IndexesMemory;
use crate::save::Coverage;
use crate::storage::change::{Change, Despawn};
use crate::storage::{Replacement, Turnover};
use crate::support::Panics;
use crate::world::World;

/// What a snapshot has beyond a file.
#[derive(Clone)]
pub(crate) struct Memories {
    pub bookmark: Bookmark,
    pub systems: SystemsMemory,
    pub indexes: IndexesMemory,
    /// Whether the relations were settled.
    pub settled: bool,
}

impl World {
    /// `memories` are a snapshot's. Once the hooks have begun, panics wait until all is done.
    #[track_caller]
    pub(crate) fn rewind(
        &mut self,
        state: Replacement<'_>,
        coverage: Coverage,
        memories: Option<Memories>,
    ) {
        let settled = matches!(state, Replacement::Blocks(..))
            && memories.as_ref().is_some_and(|kept| kept.settled);
        let (bookmark, systems, indexes) = match memories {
            Some(Memories { bookmark, systems, indexes, .. }) => {
                (Some(bookmark), Some(systems), indexes)
            }
            None => (None, None, IndexesMemory::default()),
        };
        self.exclusive().check_threads_for(&state, coverage.covers);
        let storage = self.storage();
        let moments = bookmark.as_ref().and_then(|own| {
            Some([storage.timeline.borrow().shared_with(own)?, own.moment.clone()])
        });
        let mut turnover = Turnover::new(storage, &state, coverage.covers, moments, &|turnover| {
            self.scheduler.followed_through(storage, turnover)
        });
        let orphans = self.relations.orphans(&mut self.shared, &mut turnover);
        let stranded = self.relations.stranded(&mut self.shared.data.storage, &turnover);

        let tied = self.transient_ties();
        let (mut panics, waiting) = (Panics::default(), self.scheduler.failures.len());
        let matching =
            self.hooks_before_rewind(&turnover, (&orphans, &stranded.dropped), &mut panics);
        let (scheduler, shared, relations) =
            (&mut *self.scheduler, &mut *self.shared, &mut self.relations);
        let mut of_hooks = scheduler.failures.split_off(waiting.min(scheduler.failures.len()));
        of_hooks.retain(|failure| !matches!(failure, Failure::Duplicate { .. }));

        let storage = &mut shared.data.storage;
        scheduler.before_rewind(storage, &turnover);
        storage.rewind(state, &mut turnover, &mut panics);
        storage.timeline.get_mut().jump(bookmark.as_ref());
        shared.indexes.rewind(indexes, storage, &turnover);
        scheduler.rewind(shared, systems, &turnover, &mut panics);
        scheduler.failures.append(&mut of_hooks);
        relations.after_rewind(
            (&stranded, settled),
            &mut shared.data.storage,
            &turnover,
            &mut panics,
        );
        for orphan in orphans {
            // It is dead already if its parent came before it.
            _ = Despawn(orphan).apply(&mut shared.data.storage, &mut panics);
        }

        self.hooks_after_rewind(matching, &mut panics);
        self.despawn_untied(tied, &mut panics);
        panics.resume();
    }
}
