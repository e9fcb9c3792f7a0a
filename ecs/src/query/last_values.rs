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
    /// For a snapshot. The values are cloned when a filter next changes them, and so on its thread.
    fn share(&self) -> Box<dyn LastValues>;
}

/// A sparse set, so that a rare component costs little in a large world.
#[derive(Clone)]
pub(super) struct Clones<T> {
    /// Of each entity index, in `values`.
    positions: Positions,
    values: Vec<T>,
    home: HomeThread,
}

impl<T> Default for Clones<T> {
    fn default() -> Self {
        Self { positions: Positions::default(), values: Vec::new(), home: HomeThread::default() }
    }
}

impl<T> Clones<T> {
    #[inline(never)]
    fn push(&mut self, index: u32, value: T) {
        self.positions.push(index);
        reserve_tight(&mut self.values, 1);
        self.values.push(value);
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
                let position = self.positions.get(entities[row as usize].index());
                prefetch(self.values.as_ptr().wrapping_add(position.unwrap_or(0)));
            }
        }
        let mut kept = 0;
        for at in 0..rows.len() {
            let row = rows[at];
            let Some(value) = value_of(row) else { continue };
            let index = entities[row as usize].index();
            match self.positions.get(index).map(|position| &mut self.values[position]) {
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
        if let Some(position) = self.positions.swap_remove(index) {
            self.values.swap_remove(position);
        }
    }

    fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.positions.shrink_to_fit();
    }
}

impl<T> Drop for Clones<T> {
    fn drop(&mut self) {
        if !self.home.is_here() {
            std::mem::forget(std::mem::take(&mut self.values));
        }
    }
}
