//! The clones that a `Changed` filter compares with.

use crate::component::{AnyComponent, Descriptor, WORLD_THREAD};
use crate::entity::Entity;
use crate::storage::Home;
use crate::support::{Values, prefetch};

/// The values that a `Changed` filter saw last.
pub(super) trait Shadow {
    /// Remembers the values of these rows, and keeps those that differ or are new.
    fn refresh(&mut self, column: &Values, entities: &[Entity], rows: &mut Vec<u32>);
    fn forget(&mut self, index: u32);
    fn forget_all(&mut self);
}

const PAGE: usize = 64;

/// By entity index, in pages, so that a rare component costs little in a large world.
pub(super) struct Clones<T> {
    pages: Vec<Option<Box<[Option<T>]>>>,
    home: Home,
}

impl<T> Default for Clones<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), home: Home::default() }
    }
}

impl<T: AnyComponent + Clone + PartialEq> Shadow for Clones<T> {
    fn refresh(&mut self, column: &Values, entities: &[Entity], rows: &mut Vec<u32>) {
        let values = column.as_slice::<T>();
        let label = &Descriptor::of::<T>().label;
        if label.thread == Some(WORLD_THREAD) {
            self.home.settle_here(label.name);
        }
        // Scattered rows miss the cache three times each. A short loop lets those misses overlap.
        if rows.len() < values.len() / 16 {
            for &row in rows.iter() {
                let index = entities[row as usize].index() as usize;
                prefetch(&raw const values[row as usize]);
                if let Some(Some(page)) = self.pages.get(index / PAGE) {
                    prefetch(&raw const page[index % PAGE]);
                }
            }
        }
        rows.retain(|&row| {
            let index = entities[row as usize].index() as usize;
            let value = &values[row as usize];
            if self.pages.len() <= index / PAGE {
                self.pages.resize_with(index / PAGE + 1, || None);
            }
            let page =
                self.pages[index / PAGE].get_or_insert_with(|| (0..PAGE).map(|_| None).collect());
            match &mut page[index % PAGE] {
                Some(seen) if seen == value => return false,
                Some(seen) => seen.clone_from(value),
                unseen => *unseen = Some(value.clone()),
            }
            true
        });
    }

    fn forget(&mut self, index: u32) {
        if let Some(Some(page)) = self.pages.get_mut(index as usize / PAGE) {
            page[index as usize % PAGE] = None;
        }
    }

    fn forget_all(&mut self) {
        self.pages.clear();
    }
}

impl<T> Drop for Clones<T> {
    fn drop(&mut self) {
        if !self.home.is_here() {
            std::mem::forget(std::mem::take(&mut self.pages));
        }
    }
}
