//! Reading entities' labels for messages, which must never cause a conflict themselves.
#![allow(unsafe_code, reason = "reads a value through its column")]

use super::Ledger;
use super::claim::{Site, Wants};
use crate::entity::Entity;
use crate::rules::Mode;
use crate::storage::Storage;
use crate::support::Values;

impl Ledger {
    /// `None` also if the label is being written, or lives on a thread.
    pub fn label(&self, storage: &Storage, entity: Entity) -> Option<String> {
        let at = storage.entities.locate_ordinary(entity).ok()?;
        let columns = storage.archetype(at.archetype).all_columns().filter(|it| it.has(at.row));
        let (component, info) = columns
            .map(|it| (it.component, storage.components.info(it.component)))
            .filter(|(_, info)| info.descriptor.label_text.is_some() && info.thread.is_none())
            .min_by(|one, other| one.1.name.cmp(&other.1.name))?;
        let _hold =
            self.try_file(storage, Wants::one(component, Mode::Read, entity), Site::caller())?;
        let (value, text) = (storage.value_at(component, at), info.descriptor.label_text?);
        // SAFETY: the value is live, of that type, claimed, and may be read on any thread.
        Some(unsafe { Values::lend((value, 1), info.descriptor.item, text) })
    }

    /// Puts each entity's label after its id, wherever `text` has that.
    pub fn labelled(&self, storage: &Storage, text: &str) -> String {
        let label = |word: &str| {
            let entity = storage.entities.occupant(word.split_once('v')?.0.parse().ok()?)?.0;
            self.label(storage, Some(entity).filter(|entity| entity.to_string() == word)?)
        };
        let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let pieces = text.split_inclusive(is_gap).map(|piece| {
            let (word, gap) = piece.split_at(piece.trim_end_matches(is_gap).len());
            label(word).map_or_else(|| piece.into(), |label| format!("{word} {label:?}{gap}"))
        });
        pieces.collect()
    }
}
