//! Change filters. Each has its own marks in the journal, so it misses nothing however rarely it
//! runs, and its cost follows what was handed out. The mark of a row that the rest of the query
//! hides stays there, and goes along with the row, until that matches.

#[cfg(feature = "rollback")]
pub(super) mod rewind;

use super::last_values::LastValues;
use super::{Plan, Span};
use crate::component::ComponentIdx;
use crate::entity::Entity;
use crate::storage::{Dirty, DirtyArchetype, Interest, Marks, RowFilter, Storage, Watcher};
use crate::support::sort_seldom;
use std::rc::Rc;

/// Which rows of a component pass a change filter.
pub(crate) enum Passing {
    Added,
    Touched,
    Changed(Box<dyn LastValues>),
}

/// One change filter of one system.
pub(crate) struct ChangeFilter {
    pub component: ComponentIdx,
    pub passing: Passing,
    watcher: Rc<Watcher>,
    /// Known once it has met the query's plan.
    gate: Option<Gate>,
    /// Whether it has caught up. Until then, everything is new.
    has_looked: bool,
    /// The rows that passed then.
    pub spans: Vec<Span>,
    dirty: Dirty,
    rows: Vec<u32>,
    /// During a rewind that it outlasts: the entities that were marked.
    carried: Vec<Entity>,
}

/// What a row must pass before its mark is taken.
struct Gate {
    filter: RowFilter,
    /// Where a sparse component hides rows, they share an archetype with the others. This tells which
    /// rows may have come to be marked and to pass, so that the hidden ones are not gone through.
    news: Option<Rc<Watcher>>,
    /// The marks were replaced, of which `news` knows nothing.
    has_missed_news: bool,
}

impl ChangeFilter {
    pub fn subscribe(component: ComponentIdx, passing: Passing, storage: &mut Storage) -> Self {
        let mut watcher = Watcher::new(match passing {
            Passing::Added => Interest::Gains(component),
            _ => Interest::Writes(component),
        });
        watcher.losses = matches!(passing, Passing::Changed(_)).then(Default::default);
        let watcher = storage.watch_changes(component, watcher);
        let (has_looked, spans, dirty, rows, carried) = Default::default();
        Self { component, passing, watcher, gate: None, has_looked, spans, dirty, rows, carried }
    }

    pub fn unsubscribe(&self, storage: &mut Storage) {
        let news = self.gate.iter().flat_map(|gate| &gate.news);
        news.chain([&self.watcher]).for_each(|watcher| storage.unwatch(watcher));
    }

    pub fn is_dirty(&self) -> bool {
        let news = self.gate.as_ref().and_then(|gate| gate.news.as_ref());
        news.unwrap_or(&self.watcher).is_dirty()
    }

    #[cold]
    fn open_gate(&self, filter: RowFilter, storage: &Storage) -> Gate {
        let is_per_row = filter.sparse().iter().any(|&sparse| sparse != self.component);
        let written = (!matches!(self.passing, Passing::Added)).then_some(self.component);
        let interest =
            Interest::Keys { members: filter.clone(), components: Vec::from_iter(written) };
        let news = is_per_row.then(|| storage.watch_keys(Watcher::new(interest)));
        Gate { filter, news, has_missed_news: true }
    }

    fn set_marks(&mut self, marks: Marks) {
        marks.put_in(&self.watcher);
        self.gate.iter_mut().for_each(|gate| gate.has_missed_news = true);
    }

    /// Moves the marks of the rows that match into `dirty`.
    fn take_marks(&mut self, number: usize, storage: &Storage, plan: &Plan) {
        if self.gate.is_none() {
            self.gate = plan.filter.around(number).map(|filter| self.open_gate(filter, storage));
        }
        let gate = self.gate.as_mut().expect("the plan has this filter");
        let Some(news) = &gate.news else {
            let passes = |at| gate.filter.admits(storage.archetype(at));
            return self.watcher.drain_where(&mut self.dirty, passes);
        };
        news.drain(&mut self.dirty);
        if std::mem::take(&mut gate.has_missed_news) {
            self.dirty.set_all(storage.archetypes_passing(&gate.filter, 0).into_iter());
        }
        self.watcher.take_among(&mut self.dirty, &gate.filter, storage.archetypes());
    }

    /// Turns its marks into `spans`. It has this number in the plan's filter. If user code panics,
    /// everything is new the next time.
    pub fn catch_up(&mut self, number: usize, storage: &mut Storage, plan: &Plan) {
        if !std::mem::take(&mut self.has_looked) {
            self.set_marks(Marks::all(self.component, storage));
            if let Passing::Changed(last) = &mut self.passing {
                last.forget_all();
            }
        }
        self.take_marks(number, storage, plan);
        self.forget_losses();
        self.spans.clear();
        let rank = |dirty: &DirtyArchetype| storage.archetype(dirty.archetype).rank;
        if !self.dirty.archetypes.is_sorted_by_key(rank) {
            sort_seldom(&mut self.dirty.archetypes, |one, other| rank(one).cmp(&rank(other)));
        }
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
            if let Some(any) = plan.span(archetype, 0..1) {
                let runs = listed.chunk_by(|row, next| row + 1 == *next);
                self.spans.extend(runs.map(|run| any.rows(run[0]..run[0] + run.len() as u32)));
            }
            if !tail.is_empty() {
                plan.push_rows(&mut self.spans, archetype, tail);
            }
        }
        self.has_looked = true;
    }

    fn forget_losses(&mut self) {
        if let (Passing::Changed(last), Some(losses)) = (&mut self.passing, &self.watcher.losses) {
            self.rows.clear();
            losses.borrow_mut().drain(|index| self.rows.push(index));
            last.forget(&self.rows);
        }
    }

    /// With `drop_clones`, this thread may drop the component's values.
    pub fn shrink_to_fit(&mut self, drop_clones: bool) {
        if drop_clones {
            let has_looked = std::mem::take(&mut self.has_looked);
            self.forget_losses();
            self.has_looked = has_looked;
        }
        if let Passing::Changed(last) = &mut self.passing {
            last.shrink_to_fit();
        }
        (self.spans, self.dirty, self.rows, self.carried) = Default::default();
    }
}
