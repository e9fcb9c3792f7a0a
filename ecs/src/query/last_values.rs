//! The clones that a `Changed` filter compares with.

use crate::component::{AnyComponent, Descriptor, WORLD_THREAD};

use crate::storage::{ColumnReader, HomeThread};
use crate::support::{Positions, prefetch, reserve_tight};
use std::sync::Arc;

/// The values that a `Changed` filter reported last, by entity index.
pub(crate) trait LastValues {
    /// Remembers the values of these rows, and keeps those that differ or are new.
    fn refresh(&mut self, column: ColumnReader<'_>, rows: &mut Vec<u32>);
    fn forget(&mut self, indexes: &[u32]);
    fn forget_all(&mut self);
    fn shrink_to_fit(&mut self);
    /// For a snapshot. The values are cloned when a filter next looks at their page, and so on its thread.
    fn share(&self) -> Box<dyn LastValues>;
}

/// The entity indexes of one [`Page`].
const PAGE: u32 = 1024;

/// In pages, so that snapshots share those that the filter has left alone.
pub(super) struct Clones<T>(Vec<Option<Arc<Page<T>>>>);

/// A sparse set, so that a rare component costs little in a large world.
#[derive(Clone)]
struct Page<T> {
    /// Of each of its entity indexes, in `values`.
    positions: Positions,
    values: Vec<T>,
    home: HomeThread,
}

impl<T> Default for Clones<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: AnyComponent + Clone> Clones<T> {
    fn page_mut(&mut self, number: u32) -> &mut Page<T> {
        let at = number as usize;
        self.0.resize(self.0.len().max(at + 1), None);
        Arc::make_mut(self.0[at].get_or_insert_with(|| {
            let (label, home) = (&Descriptor::of::<T>().label, HomeThread::default());
            if label.thread == Some(WORLD_THREAD) {
                home.settle_here(label.name);
            }
            Arc::new(Page { positions: Positions::default(), values: Vec::new(), home })
        }))
    }

    #[inline]
    fn get(&self, index: u32) -> Option<&T> {
        let page = self.0.get((index / PAGE) as usize)?.as_ref()?;
        page.values.get(page.positions.get(index % PAGE)?)
    }
}

impl<T> Page<T> {
    #[inline(never)]
    fn push(&mut self, index: u32, value: T) {
        self.positions.push(index % PAGE);
        reserve_tight(&mut self.values, 1);
        self.values.push(value);
    }
}

impl<T: AnyComponent + Clone + PartialEq> LastValues for Clones<T> {
    fn refresh(&mut self, column: ColumnReader<'_>, rows: &mut Vec<u32>) {
        let (value_of, entities) = (column.values::<T>(), column.entities);
        // Scattered rows miss the cache several times each. A short loop lets those misses overlap
        // ("read `Changed`, 0.1% of 1M written").
        if rows.len() < entities.len() / 16 {
            for &row in rows.iter() {
                prefetch(value_of(row).map_or(std::ptr::null(), std::ptr::from_ref));
                prefetch(
                    self.get(entities[row as usize].packed_index())
                        .map_or(std::ptr::null(), std::ptr::from_ref),
                );
            }
        }
        let (mut kept, mut next) = (0, 0);
        while let Some(&first) = rows.get(next) {
            let number = entities[first as usize].packed_index() / PAGE;
            let page = self.page_mut(number);
            while let Some(&row) = rows.get(next)
                && let index = entities[row as usize].packed_index()
                && index / PAGE == number
            {
                next += 1;
                let Some(value) = value_of(row) else { continue };
                match page.positions.get(index % PAGE).map(|position| &mut page.values[position]) {
                    Some(last) if last == value => continue,
                    Some(last) => last.clone_from(value),
                    None => page.push(index, value.clone()),
                }
                rows[kept] = row;
                kept += 1;
            }
        }
        rows.truncate(kept);
    }

    fn forget(&mut self, indexes: &[u32]) {
        for &index in indexes {
            if self.get(index).is_some() {
                let page = self.page_mut(index / PAGE);
                let last =
                    page.positions.swap_remove(index % PAGE).map(|at| page.values.swap_remove(at));
                let is_empty = page.values.is_empty();
                self.0[(index / PAGE) as usize].take_if(|_| is_empty);
                drop(last);
            }
        }
    }

    fn forget_all(&mut self) {
        *self = Self::default();
    }

    fn shrink_to_fit(&mut self) {
        self.0.truncate(self.0.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        self.0.shrink_to_fit();
        for page in self.0.iter_mut().flatten().filter_map(Arc::get_mut) {
            page.values.shrink_to_fit();
            page.positions.shrink_to_fit();
        }
    }

    fn share(&self) -> Box<dyn LastValues> {
        Box::new(Self(self.0.clone()))
    }
}

impl<T> Drop for Page<T> {
    fn drop(&mut self) {
        if !self.home.is_here() {
            std::mem::forget(std::mem::take(&mut self.values));
        }
    }
}
