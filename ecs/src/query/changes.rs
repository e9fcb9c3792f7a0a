//! Change filters. Each has its own marks in the journal, so it misses nothing however rarely it
//! runs, and its cost follows what was handed out.

use super::last_values::LastValues;
use super::{Plan, Span};
use crate::component::ComponentIdx;
use crate::storage::{Dirty, DirtyArchetype, Interest, Storage, Watcher};
use std::rc::Rc;

/// Which rows of a component pass a change filter.
pub(crate) enum Passing {
    Added,
    Touched,
    Changed(Box<dyn LastValues>),
}

/// One change filter of one system.
pub(super) struct ChangeFilter {
    pub component: ComponentIdx,
    pub passing: Passing,
    pub watcher: Rc<Watcher>,
    /// The storage's count of rewinds when it last caught up. `None` makes everything new.
    rewinds: Option<u64>,
    /// The rows that passed then.
    pub spans: Vec<Span>,
    dirty: Dirty,
    rows: Vec<u32>,
}

impl ChangeFilter {
    pub fn subscribe(component: ComponentIdx, passing: Passing, storage: &mut Storage) -> Self {
        let mut watcher = Watcher::new(match passing {
            Passing::Added => Interest::Gains(component),
            _ => Interest::Writes(component),
        });
        watcher.losses = matches!(passing, Passing::Changed(_)).then(Default::default);
        let watcher = storage.watch_changes(component, watcher);
        let (rewinds, spans, dirty, rows) = Default::default();
        Self { component, passing, watcher, rewinds, spans, dirty, rows }
    }

    /// Turns its marks into `spans`. If user code panics, everything is new the next time.
    pub fn catch_up(&mut self, storage: &mut Storage, plan: &Plan) {
        self.watcher.drain(&mut self.dirty);
        if self.rewinds.take() != Some(storage.rewinds) {
            self.dirty.set_all(storage.archetypes_having(self.component).iter().copied());
            if let Passing::Changed(last) = &mut self.passing {
                last.forget_all();
            }
        }
        self.forget_losses();
        self.spans.clear();
        for DirtyArchetype { archetype, listed, tail, .. } in self.dirty.archetypes.iter().cloned()
        {
            let mut listed = &self.dirty.rows[listed];
            let mut tail = tail..storage.archetype(archetype).len() as u32;
            if let Passing::Changed(last) = &mut self.passing {
                self.rows.clear();
                self.rows.extend_from_slice(listed);
                self.rows.extend(std::mem::take(&mut tail));
                last.refresh(storage.read_column(archetype, self.component), &mut self.rows);
                listed = &self.rows;
            }
            listed.iter().for_each(|&row| plan.push_rows(&mut self.spans, archetype, row..row + 1));
            self.spans.extend(plan.span(archetype, tail));
        }
        Span::normalize(&mut self.spans, storage);
        self.rewinds = Some(storage.rewinds);
    }

    fn forget_losses(&mut self) {
        if let (Passing::Changed(last), Some(losses)) = (&mut self.passing, &self.watcher.losses) {
            self.rows.clear();
            losses.borrow_mut().drain(|index| self.rows.push(index));
            self.rows.iter().for_each(|&index| last.forget(index));
        }
    }

    /// With `drop_clones`, this thread may drop the component's values.
    pub fn shrink_to_fit(&mut self, drop_clones: bool) {
        if drop_clones {
            let rewinds = self.rewinds.take();
            self.forget_losses();
            self.rewinds = rewinds;
        }
        if let Passing::Changed(last) = &mut self.passing {
            last.shrink_to_fit();
        }
        (self.spans, self.dirty, self.rows) = Default::default();
    }
}
