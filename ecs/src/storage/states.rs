//! Comparing a state with other values of it.

#![allow(unsafe_code, reason = "reads values that are known by their descriptor")]

use super::{Storage, Tie};
use crate::component::{ComponentIdx, StateInfo, StateValue};
use crate::entity::{Entity, Location};
use crate::support::Values;

/// Each is called with the world borrowed mutably, so nothing writes the values.
impl Storage {
    pub fn state_info(&self, resource: ComponentIdx) -> Option<&'static StateInfo> {
        self.components.info(resource).descriptor.state
    }

    pub fn state_of(&self, value: &StateValue) -> ComponentIdx {
        self.components.described(value.descriptor)
    }

    /// # Safety
    /// `value` points to a value of the state, or to its `DespawnOnExit`.
    unsafe fn state_equals(&self, state: ComponentIdx, value: *const u8) -> bool {
        let both = self.state_info(state).zip(self.resource(state));
        // SAFETY: the caller's promise.
        both.is_some_and(|(info, current)| unsafe { (info.equal)(current.as_ptr(), value) })
    }

    /// Whether the value's state has that value now.
    pub fn is_in(&self, value: &StateValue) -> bool {
        // SAFETY: it is the value's own state.
        unsafe { self.state_equals(self.state_of(value), value.start()) }
    }

    /// Whether a state has this value already, or lacks one already.
    pub fn state_is(&self, state: ComponentIdx, value: Option<&Values>) -> bool {
        let Some(value) = value else { return self.resource(state).is_none() };
        assert!(
            value.len() == 1 && value.item().id == self.components.info(state).descriptor.item.id
        );
        // SAFETY: its type was just checked.
        unsafe { self.state_equals(state, value.start()) }
    }

    /// The component `DespawnOnExit` of a resource, if that is a state.
    fn tie_of(&self, state: ComponentIdx) -> Option<ComponentIdx> {
        Some(self.components.described((self.state_info(state)?.despawn_on_exit)()))
    }

    /// Whether an entity's `DespawnOnExit` has the value that the state has now. `None` if it has none.
    pub fn is_tied(&self, entity: Entity, state: ComponentIdx) -> Option<bool> {
        let (tie, at) = (self.tie_of(state)?, self.entities.locate(entity).ok()?);
        // SAFETY: it is the state's `DespawnOnExit`.
        self.row_has(at, tie).then(|| unsafe { self.state_equals(state, self.value_at(tie, at)) })
    }

    /// The entities that are tied to the value that a state has now, in entity order.
    pub fn tied_to_state(&self, state: ComponentIdx, only_transient: bool) -> Vec<Entity> {
        let Some(tie) = self.tie_of(state) else { return Vec::new() };
        let archetypes = self.archetypes_having(tie).iter();
        let archetypes =
            archetypes.filter(|&&at| !only_transient || self.archetype(at).is_transient);
        let mut tied = Vec::from_iter(archetypes.flat_map(|&at| self.owners(at, tie)));
        tied.retain(|&entity| self.is_tied(entity, state) == Some(true));
        for (&chunk, ties) in self.chunks.ties.iter().filter(|_| !only_transient) {
            let ending = ties
                .iter()
                .filter(|tie| tie.state == state && self.state_is(state, Some(&tie.value)));
            tied.extend(ending.flat_map(|tie| self.still_in(chunk, tie)));
        }
        tied.sort_unstable();
        tied
    }

    /// Those of a tie's entities that have not been despawned.
    pub fn still_in(&self, chunk: u32, tie: &Tie) -> impl Iterator<Item = Entity> {
        tie.entities
            .iter()
            .copied()
            .filter(move |&entity| self.entities.chunk_of(entity) == Some(chunk))
    }

    /// The `DespawnOnExit`s of some rows that are about to be unloaded.
    pub fn ties_among(&self, rows: &[(Entity, Location)]) -> Vec<Tie> {
        let mut ties = Vec::<Tie>::new();
        for rows in rows.chunk_by(|row, next| row.1.archetype == next.1.archetype) {
            let archetype = self.archetype(rows[0].1.archetype);
            for column in archetype.all_columns().filter(|_| !archetype.is_transient) {
                let Some(state) = self.components.info(column.component).descriptor.tied_to else {
                    continue;
                };
                let (state, item) = (self.components.described(state()), state().item);
                let info = self.state_info(state).expect("only a state has a `DespawnOnExit`");
                for &(entity, at) in rows.iter().filter(|row| column.has(row.1.row)) {
                    let value = column.at(at.row);
                    // SAFETY: a `DespawnOnExit` is nothing but a value of its state.
                    unsafe {
                        match ties.last_mut().filter(|tie| {
                            tie.state == state && (info.equal)(tie.value.start(), value)
                        }) {
                            Some(tie) => tie.entities.push(entity),
                            None => ties.push(Tie {
                                state,
                                value: Values::lend((value, 1), item, |one| one.cloned(info.clone)),
                                entities: vec![entity],
                            }),
                        }
                    }
                }
            }
        }
        ties
    }
}
