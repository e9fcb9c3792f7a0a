//! Reading a whole column under a claim, on the thread where it lives.
#![allow(unsafe_code, reason = "columns cross threads")]

use crate::borrow::{Site, Wants};
use crate::component::{ComponentIdx, WORLD_THREAD};
use crate::entity::{ArchetypeIdx, Entity};
use crate::rules::Mode;
use crate::support::{Slices, Values};
use crate::world::World;

impl World {
    /// Claims one of the world's columns, and calls `read` with it on this thread. The values of a
    /// named thread are to be passed on to `on_thread_of`.
    #[track_caller]
    pub(crate) fn read_column<R>(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        read: impl FnOnce(&Values) -> R,
    ) -> R {
        assert!(!component.is_sparse(), "a sparse column comes in slices");
        let (mut read, mut result) = (Some(read), None);
        self.read_slices(at, component, |values, _| result = read.take().map(|read| read(values)));
        result.expect("the column is one slice")
    }

    /// The same for any column, with the entities whose values they are. A sparse one comes in any
    /// number of slices.
    #[track_caller]
    pub(crate) fn read_slices(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        read: impl FnMut(&Values, &[Entity]),
    ) {
        // SAFETY: the column is claimed for reading.
        self.claiming(at, component, || unsafe { self.storage().lend(at, component, read) });
    }

    /// The same, with all the slices at once.
    #[cfg(feature = "serde")]
    #[track_caller]
    pub(super) fn read_whole<R>(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        read: impl FnOnce(&Slices<'_>) -> R,
    ) -> R {
        // SAFETY: the column is claimed for reading.
        self.claiming(at, component, || unsafe { self.storage().lend_whole(at, component, read) })
    }

    /// The same for the values of some entities.
    #[cfg(feature = "scenes")]
    #[track_caller]
    pub(crate) fn read_rows<R>(
        &self,
        component: ComponentIdx,
        entities: impl Iterator<Item = Entity>,
        read: impl FnOnce(&Slices<'_>) -> R,
    ) -> R {
        // SAFETY: the component is claimed for reading.
        self.claiming(ArchetypeIdx::NONE, component, || unsafe {
            self.storage().lend_rows(component, entities, read)
        })
    }

    /// Calls `read` under a claim on a resource, or on all the values of a component.
    #[track_caller]
    pub(crate) fn claiming<R>(
        &self,
        at: ArchetypeIdx,
        component: ComponentIdx,
        read: impl FnOnce() -> R,
    ) -> R {
        let data = &self.shared.data;
        let info = self.storage().components.info(component);
        if info.is_local() {
            data.storage.home.check_borrow(&info.name, WORLD_THREAD);
        }
        let wants = if at == ArchetypeIdx::RESOURCES {
            Wants::one(component, Mode::Read, Entity::RESOURCES)
        } else {
            let mut builder = self.plan();
            builder.column(component, Some(Mode::Read));
            data.plan_for(builder.request).wants()
        };
        let _hold = data.ledger.file(&data.storage, wants, Site::caller());
        read()
    }
}
