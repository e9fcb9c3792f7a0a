//! The number by which a world knows a stored type.

/// A component's or a resource's position in its world, with a bit that says whether it is sparse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentIdx(pub u32);

impl ComponentIdx {
    pub const PARENT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const DISABLED: Self = Self(2);
    pub const TRANSIENT: Self = Self(3);
    /// It is above every position.
    pub(super) const SPARSE: u32 = 1 << 20;

    #[inline]
    pub fn get(self) -> usize {
        (self.0 & !Self::SPARSE) as usize
    }

    #[inline]
    pub fn is_sparse(self) -> bool {
        self.0 & Self::SPARSE != 0
    }
}
