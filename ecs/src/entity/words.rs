//! Handles that a scene's file spells as words, such as `"hull"`.
//!
//! serde gives a `Deserialize` no context, and hides the deserializer under `untagged`, `tag` and
//! `flatten`. So the words are lent to the thread while the file is read.

use super::Entity;
use std::cell::RefCell;

#[derive(Default)]
pub(crate) struct Words {
    handles: foldhash::HashMap<String, Entity>,
    /// Until then, any word is a handle, as its entity may come later in the file.
    is_complete: bool,
}

thread_local!(static LENT: RefCell<Option<Words>> = const { RefCell::new(None) });

impl Words {
    pub fn lend<R>(&mut self, read: impl FnOnce() -> R) -> R {
        /// With the words of a scene that was being read already.
        struct Loan<'a>(&'a mut Words, Option<Words>);
        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                *self.0 = LENT.replace(self.1.take()).unwrap_or_default();
            }
        }
        let outer = LENT.replace(Some(std::mem::take(self)));
        let _loan = Loan(self, outer);
        read()
    }

    /// `None` outside a scene's file.
    pub(super) fn handle(word: &str) -> Option<Entity> {
        LENT.with_borrow_mut(|words| {
            let Self { handles, is_complete } = words.as_mut()?;
            if !*is_complete && !handles.contains_key(word) {
                // No file numbers its entities in the last generation.
                let handle = Entity::from_bits(u64::MAX << 32 | (handles.len() as u64 + 1))?;
                handles.insert(word.into(), handle);
            }
            handles.get(word).copied()
        })
    }

    /// From now on only these are words. It says whether there were others.
    pub fn keep_only(&mut self, ids: impl Iterator<Item = Entity>) -> bool {
        let (ids, before) = (foldhash::HashSet::from_iter(ids), self.handles.len());
        self.handles.retain(|_, handle| ids.contains(handle));
        self.is_complete = true;
        self.handles.len() < before
    }

    pub fn spelling(&self, handle: Entity) -> String {
        let word = self.handles.iter().find(|word| *word.1 == handle);
        word.map_or_else(|| handle.to_string(), |word| word.0.clone())
    }
}
