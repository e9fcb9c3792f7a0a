//! What an observer is called for.

use crate::entity::Entity;

/// The event for which an [`#[observer]`](macro@crate::observer) is called. It dereferences to the
/// event.
#[derive(Debug)]
pub struct On<'w, E> {
    pub(super) event: &'w E,
    pub(super) target: Option<Entity>,
}

impl<E> On<'_, E> {
    /// The entity that was given to `trigger_on`. `None` after `trigger`.
    pub fn target(&self) -> Option<Entity> {
        self.target
    }
}

impl<E> std::ops::Deref for On<'_, E> {
    type Target = E;

    #[inline]
    fn deref(&self) -> &E {
        self.event
    }
}
