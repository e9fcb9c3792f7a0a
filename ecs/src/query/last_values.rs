//! The clones that a `Changed` filter compares with.

use crate::component::{AnyComponent, Descriptor, WORLD_THREAD};

use crate::storage::{ColumnReader, HomeThread};
use crate::support::{prefetch, reserve_tight};
use std::sync::Arc;

/// The values that a `Changed` filter saw last, by entity index.
pub(crate) trait LastValues {
    /// Remembers the values of these rows, and keeps those that differ or are new.
    fn refresh(&mut self, column: ColumnReader<'_>, rows: &mut Vec<u32>);
    fn forget(&mut self, indexes: &[u32]);
    fn forget_all(&mut self);
    fn shrink_to_fit(&mut self);
    /// For a snapshot. The values are cloned when a filter next changes them, and so on its thread.
    fn share(&self) -> Box<dyn LastValues>;
}

const PAGE: usize = 64;
const NONE: u32 = u32::MAX;

/// A sparse set, so that a rare component costs little in a large world.
#[derive(Clone)]
pub(super) struct Clones<T> {
    /// Each entity's position in `values`.
    pages: Vec<Option<Box<[u32; PAGE]>>>,
    values: Vec<T>,
    /// The entity index of each value.
    owners: Vec<u32>,
    home: HomeThread,
}

impl<T> Default for Clones<T> {
    fn default() -> Self {
        let (pages, values, owners, home) = Default::default();
        Self { pages, values, owners, home }
    }
}

impl<T> Clones<T> {
    #[inline]
    fn position(&self, index: u32) -> Option<usize> {
        let position = self.pages.get(index as usize / PAGE)?.as_ref()?[index as usize % PAGE];
        (position != NONE).then_some(position as usize)
    }

    fn set_position(&mut self, index: u32, position: u32) {
        let page = index as usize / PAGE;
        if self.pages.len() <= page {
            self.pages.resize(page + 1, None);
        }
        self.pages[page].get_or_insert_with(|| Box::new([NONE; PAGE]))[index as usize % PAGE] =
            position;
    }

    #[inline(never)]
    fn push(&mut self, index: u32, value: T) {
        self.set_position(index, self.values.len() as u32);
        reserve_tight(&mut self.values, 1);
        reserve_tight(&mut self.owners, 1);
        self.values.push(value);
        self.owners.push(index);
    }
}

impl<T: AnyComponent + Clone + PartialEq> LastValues for Arc<Clones<T>> {
    fn refresh(&mut self, column: ColumnReader<'_>, rows: &mut Vec<u32>) {
        if !rows.is_empty() {
            Arc::make_mut(self).refresh(column, rows);
        }
    }

    fn forget(&mut self, indexes: &[u32]) {
        if !indexes.is_empty() {
            let clones = Arc::make_mut(self);
            indexes.iter().for_each(|&index| clones.forget(index));
        }
    }

    fn forget_all(&mut self) {
        *self = Self::default();
    }

    fn shrink_to_fit(&mut self) {
        Arc::get_mut(self).into_iter().for_each(Clones::shrink_to_fit);
    }

    fn share(&self) -> Box<dyn LastValues> {
        Box::new(self.clone())
    }
}

impl<T: AnyComponent + Clone + PartialEq> Clones<T> {
    fn refresh(&mut self, column: ColumnReader<'_>, rows: &mut Vec<u32>) {
        let (value_of, entities) = (column.values::<T>(), column.entities);
        let label = &Descriptor::of::<T>().label;
        if label.thread == Some(WORLD_THREAD) {
            self.home.settle_here(label.name);
        }
        // Scattered rows miss the cache several times each. A short loop lets those misses overlap
        // ("read `Changed`, 0.1% of 1M written").
        if rows.len() < entities.len() / 16 {
            for &row in rows.iter() {
                prefetch(value_of(row).map_or(std::ptr::null(), std::ptr::from_ref));
                let position = self.position(entities[row as usize].index());
                prefetch(self.values.as_ptr().wrapping_add(position.unwrap_or(0)));
            }
        }
        let mut kept = 0;
        for at in 0..rows.len() {
            let row = rows[at];
            let Some(value) = value_of(row) else { continue };
            let index = entities[row as usize].index();
            match self.position(index).map(|position| &mut self.values[position]) {
                Some(last) if last == value => continue,
                Some(last) => last.clone_from(value),
                None => self.push(index, value.clone()),
            }
            rows[kept] = row;
            kept += 1;
        }
        rows.truncate(kept);
    }

    fn forget(&mut self, index: u32) {
        let Some(position) = self.position(index) else { return };
        self.set_position(self.owners[self.owners.len() - 1], position as u32);
        self.set_position(index, NONE);
        self.owners.swap_remove(position);
        self.values.swap_remove(position);
    }

    fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.owners.shrink_to_fit();
        self.pages = Vec::new();
        (0..self.owners.len()).for_each(|at| self.set_position(self.owners[at], at as u32));
    }
}

impl<T> Drop for Clones<T> {
    fn drop(&mut self) {
        if !self.home.is_here() {
            std::mem::forget(std::mem::take(&mut self.values));
        }
    }
}
