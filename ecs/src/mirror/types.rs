//! The types that are marked `replicate`.

use super::MirrorError;
use crate::component::{
    ComponentInfo, Descriptor, Disabled, Kind, Parent, ReplicatedType, Replication, Stored,
};
use crate::input::Error;

/// A component or a resource that is marked `replicate`. [`Parent`] and [`Disabled`] are.
#[derive(Clone, Copy, Debug)]
pub struct Type(pub(super) &'static Descriptor);

impl Type {
    /// `None` unless `T` is marked.
    pub fn of<T: Stored>() -> Option<Self> {
        Some(Self(Descriptor::of::<T>())).filter(|marked| marked.0.replication.is_some())
    }

    /// All in the program that are not generic, in no order.
    pub fn all() -> Vec<Self> {
        let built_in = [Descriptor::of::<Parent>(), Descriptor::of::<Disabled>()];
        let submitted = inventory::iter::<ReplicatedType>.into_iter().map(|found| found.0);
        built_in.into_iter().chain(submitted).map(Self).collect()
    }

    /// The name under which it would be saved.
    pub fn name(self) -> String {
        ComponentInfo::of(self.0).declared_name().into()
    }

    /// What tells it from other types of its name, in one build of a program.
    pub fn place(self) -> (&'static str, u64) {
        ((self.0.label.type_name)(), self.0.label.fingerprint)
    }

    /// Its fields and their types, as far as its derive can see them.
    pub fn schema(self) -> Option<crate::dynamic::Schema> {
        self.0.key.map(|key| (key.schema)())
    }

    /// Whether it is marked `replicate = "owner"`.
    pub fn is_private(self) -> bool {
        self.replication().is_private
    }

    /// Otherwise it is a component.
    pub fn is_resource(self) -> bool {
        self.0.kind == Kind::Resource
    }

    #[inline]
    pub(super) fn replication(self) -> &'static Replication {
        self.0.replication.expect("it is marked")
    }

    #[cold]
    pub(super) fn unwritable(self, why: Error) -> MirrorError {
        MirrorError::Unwritable { name: self.name(), why: why.to_string() }
    }

    #[cold]
    pub(super) fn unreadable(self, why: Error) -> MirrorError {
        MirrorError::Unreadable { name: self.name(), why: why.to_string() }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.0.item.id == other.0.item.id
    }
}

impl Eq for Type {}
