//! Reading entities' labels for messages, which must never cause a conflict themselves.
#![allow(unsafe_code, reason = "reads a value through its column")]

use super::Ledger;
use super::claim::{Site, Wants};
use crate::component::ComponentInfo;
use crate::entity::Entity;
use crate::rules::Mode;
use crate::storage::Storage;
use crate::support::Values;
use std::fmt::Write;
use std::rc::Rc;

impl Ledger {
    /// `None` also if the label is being written, or lives on a thread.
    pub fn label(&self, storage: &Storage, entity: Entity) -> Option<String> {
        let at = storage.entities.locate_ordinary(entity).ok()?;
        let mut first: Option<(_, Rc<ComponentInfo>)> = None;
        for column in storage.archetype(at.archetype).all_columns() {
            let info = storage.components.info(column.component);
            if column.has(at.row)
                && info.descriptor.label_text.is_some()
                && info.thread.is_none()
                && first.as_ref().is_none_or(|first| info.name < first.1.name)
            {
                first = Some((column.component, info));
            }
        }
        let (component, info) = first?;
        let _hold =
            self.try_file(storage, Wants::one(component, Mode::Read, entity), Site::caller())?;
        let (value, text) = (storage.value_at(component, at), info.descriptor.label_text?);
        // SAFETY: the value is live, of that type, claimed, and may be read on any thread.
        Some(unsafe { Values::lend((value, 1), info.descriptor.item, text) })
    }

    /// Puts each entity's label after its id, wherever `text` has that.
    pub fn labelled(&self, storage: &Storage, text: &str) -> String {
        let label = |word: &str| {
            let index = word.bytes().take_while(u8::is_ascii_digit).count();
            let entity = storage.entities.occupant(word[..index].parse().ok()?)?.0;
            self.label(storage, Some(entity).filter(|entity| entity.to_string() == word)?)
        };
        let (mut labelled, mut word_start) = (String::new(), 0);
        // The space ends the last word.
        for letter in text.chars().chain([' ']) {
            if !letter.is_alphanumeric() && letter != '_' {
                if let Some(label) = label(&labelled[word_start..]) {
                    _ = write!(labelled, " {label:?}");
                }
                word_start = labelled.len() + letter.len_utf8();
            }
            labelled.push(letter);
        }
        labelled.pop();
        labelled
    }
}
