//! A resource is a column of one row in the resource entity's archetype, so it is reached and
//! claimed as any component is.

use super::Storage;
use crate::component::{ComponentIdx, Kind};
use crate::entity::ArchetypeIdx;
use crate::support::Values;

impl Storage {
    /// Sets or removes a resource, and gives back the old value.
    #[track_caller]
    pub fn replace_resource(
        &mut self,
        resource: ComponentIdx,
        value: Option<Values>,
    ) -> Option<Values> {
        let info = self.components.info(resource);
        info.expect_kind(Kind::Resource);
        let known = self.resources.iter().position(|known| known.0 == resource);
        if info.is_local() && (known.is_some() || value.is_some()) {
            self.home.settle_here(&info.name);
        }
        assert!(
            value
                .iter()
                .all(|value| value.len() == 1 && value.item().id == info.descriptor.item.id)
        );
        let data = value.as_ref().map_or(std::ptr::null_mut(), Values::start);
        self.directory.publish(resource, ArchetypeIdx::RESOURCES, data);
        self.note_resource_write(resource);
        let old = known.map(|at| self.resources.remove(at).1);
        self.resources.extend(value.map(|value| (resource, value)));
        old
    }

    pub fn resources(&self) -> impl Iterator<Item = &(ComponentIdx, Values)> {
        self.resources.iter()
    }

    #[inline]
    pub fn note_resource_write(&self, resource: ComponentIdx) {
        if let Some(entry) = self.directory.get(resource) {
            entry.version.set(entry.version.get() + 1);
        }
    }

    /// Rises whenever the resource is inserted or handed out mutably.
    #[inline]
    pub fn resource_version(&self, resource: ComponentIdx) -> u64 {
        self.directory.get(resource).map_or(0, |entry| entry.version.get())
    }
}
