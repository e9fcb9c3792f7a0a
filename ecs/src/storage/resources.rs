//! Resources. Each is claimed as a row of the resource entity, but stored by itself.

use super::Storage;
use crate::component::{ComponentIdx, Kind};

use crate::support::Values;
use std::cell::Cell;
use std::ptr::NonNull;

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
        let entry = self.directory.entry(resource);
        entry.resource = value.as_ref().and_then(|value| NonNull::new(value.start()));
        *entry.version.get_mut() += 1;
        if known.is_none() {
            entry.arrival = entry.version.get();
        }
        if info.descriptor.makes_replica {
            self.replica_resources += usize::from(value.is_some());
            self.replica_resources -= usize::from(known.is_some());
        }
        let old = known.map(|at| self.resources.remove(at).1);
        self.resources.extend(value.map(|value| (resource, value)));
        old
    }

    /// The address of a resource's value, if the world has it.
    #[inline]
    pub fn resource(&self, resource: ComponentIdx) -> Option<NonNull<u8>> {
        self.directory.get(resource)?.resource
    }

    #[inline]
    pub fn resource_with_version(
        &self,
        resource: ComponentIdx,
    ) -> Option<(NonNull<u8>, &Cell<u64>)> {
        let entry = self.directory.get(resource)?;
        Some((entry.resource?, &entry.version))
    }

    pub fn resources(&self) -> impl Iterator<Item = &(ComponentIdx, Values)> {
        self.resources.iter()
    }

    #[inline]
    pub fn mark_resource_written(&self, resource: ComponentIdx) {
        if let Some(entry) = self.directory.get(resource) {
            entry.version.set(entry.version.get() + 1);
        }
    }

    /// Rises whenever the resource is inserted or written.
    #[inline]
    pub fn resource_version(&self, resource: ComponentIdx) -> u64 {
        self.directory.get(resource).map_or(0, |entry| entry.version.get())
    }

    /// The version with which the world last gained the resource.
    pub fn resource_arrival(&self, resource: ComponentIdx) -> u64 {
        self.directory.get(resource).map_or(0, |entry| entry.arrival)
    }

    pub fn set_resource_arrival(&mut self, resource: ComponentIdx, version: u64) {
        self.directory.entry(resource).arrival = version;
    }
}
