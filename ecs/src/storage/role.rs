//! Whether a world gives out ordinary ids, or takes them from another.

use super::{Hierarchy, Routes, Storage};
use crate::component::ComponentIdx;
use crate::entity::Role;
use crate::support::unique_serial;

impl Storage {
    /// Makes a world that has a resource marked `replica` spawn only transient entities, and any other
    /// ordinary ones again. No command is waiting, as its id would be of the wrong range.
    #[inline]
    pub fn follow_resources(&mut self) {
        match (self.entities.role, self.replica_resources > 0) {
            (Role::Original, true) => self.set_role(Role::Joining),
            (Role::Joining, false) => self.set_role(Role::Original),
            _ => {}
        }
    }

    #[cold]
    fn set_role(&mut self, role: Role) {
        // Routes and the plans of scenes know which range they spawn in.
        (self.entities.role, self.routes) = (role, Routes::new());
        self.timeline.get_mut().branch = unique_serial();
    }

    /// Starts the ordinary ids afresh. None is in use.
    pub fn forget_ordinary(&mut self, role: Role) {
        self.entities.forget_ordinary();
        self.hierarchy.replace_ordinary(Hierarchy::default());
        self.timeline.get_mut().jump(None);
        self.set_role(role);
    }

    /// Whether it is marked `replicate`.
    pub fn is_replicated(&self, component: ComponentIdx) -> bool {
        self.components.replicated().contains(&component)
    }
}
