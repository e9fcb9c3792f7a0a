//! Long lists of targets. Taking one target out costs the whole list, so while commands despawn one
//! after another the lists wait, and are pruned together before any code can see them.

use super::cleanup::Relations;
use crate::component::ComponentIdx;
use crate::entity::Entity;
use crate::storage::Storage;
use crate::support::{BitSet, sort_seldom};
use crate::world::World;

/// A list with up to so many targets is pruned at once.
const SHORT: usize = 32;

#[derive(Default)]
pub(super) struct Unpruned {
    /// Commands are being applied, and none since the last despawn has run a user's code.
    may_wait: bool,
    /// The slots of the targets that have gone meanwhile.
    gone: BitSet,
    /// Each list's relation, and the entity that has it.
    lists: Vec<(ComponentIdx, Entity)>,
}

impl World {
    /// Before code that can reach the whole world.
    #[inline]
    pub(crate) fn prune_lists(&mut self) {
        let Unpruned { may_wait, lists, .. } = &mut self.relations.unpruned;
        if std::mem::take(may_wait) && !lists.is_empty() {
            self.relations.prune(&mut self.shared.data.storage);
        }
    }
}

impl Relations {
    /// For a command that despawns. [`World::prune_lists`] must follow before the world is lent.
    #[inline]
    pub fn let_lists_wait(&mut self) {
        self.unpruned.may_wait = true;
    }

    /// Takes out of `bereft` the lists that can wait. `going` has the slots of their lost targets.
    pub(super) fn put_off_long_lists(
        &mut self,
        bereft: &mut Vec<(usize, Entity)>,
        going: &BitSet,
        storage: &mut Storage,
    ) {
        let Self { trackers, unpruned: Unpruned { may_wait: true, gone, lists }, .. } = self else {
            return;
        };
        let before = bereft.len();
        bereft.retain(|&(position, source)| {
            let (tracker, at) = (&trackers[position], storage.entities.locate(source));
            // One that lives on the home thread may not be readable here.
            let is_long = !tracker.info.is_local()
                && at.is_ok_and(|at| tracker.targets_at(storage, at).0.len() > SHORT);
            if is_long && lists.last() != Some(&(tracker.component, source)) {
                lists.push((tracker.component, source));
            }
            !is_long
        });
        if bereft.len() < before {
            going.stretches().for_each(|slots| gone.insert_range(slots));
        }
    }

    /// Whether a hook that `reaches` some components could see a list that waits.
    #[inline]
    pub fn has_unpruned(&self, reaches: impl Fn(ComponentIdx) -> bool) -> bool {
        let mut relations = self.trackers.iter().map(|tracker| tracker.component);
        !self.unpruned.lists.is_empty() && relations.any(reaches)
    }

    /// [`World::prune_lists`] before such a hook. Later lists may wait again.
    #[cold]
    pub fn prune(&mut self, storage: &mut Storage) {
        let gone = std::mem::take(&mut self.unpruned.gone);
        let mut lists = std::mem::take(&mut self.unpruned.lists);
        sort_seldom(&mut lists, Ord::cmp);
        lists.dedup();
        // A slot may have a new entity by now.
        let is_gone = |target: Entity, storage: &Storage| {
            gone.contains(target.packed_index()) && !storage.entities.exists(target)
        };
        for (relation, source) in lists {
            let position = self.position(relation);
            self.trackers[position].remove_entries(storage, source, is_gone);
        }
    }
}
