//! One index's or change filter's dirty rows, in all the archetypes that it follows.

use super::dirty::{DirtyFlag, DirtyRows, Followers, NO_TAIL};
use super::{Archetype, Column, RowFilter};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Location};
use crate::support::{BitSet, bytes_of, recycle};
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

/// Which rows a watcher wants to hear of.
pub(crate) enum Interest {
    /// An index: those in which a key component was written, or that hold another entity now.
    Keys { members: RowFilter, components: Vec<ComponentIdx> },
    /// Those whose entity has gained the component.
    Gains(ComponentIdx),
    /// Those, and the rows in which it was written.
    Writes(ComponentIdx),
}

pub(crate) struct Watcher {
    pub(super) interest: Interest,
    /// What an index's members must pass besides being in an archetype that it follows.
    per_row: Option<RowFilter>,
    flag: Rc<DirtyFlag>,
    groups: RefCell<Vec<Group>>,
    /// For a change filter: the indexes of the entities that have lost the component.
    pub losses: Option<RefCell<BitSet>>,
}

/// Archetypes that share a flag.
struct Group {
    flag: Rc<DirtyFlag>,
    archetypes: Vec<Watched>,
}

struct Watched {
    archetype: ArchetypeIdx,
    /// For an index, the moves and then the writes of each column, as two threads may write two
    /// columns. A change filter has one set.
    sets: Box<[Rc<DirtyRows>]>,
}

/// What a watcher had collected, in buffers that serve from one use to the next.
#[derive(Default)]
pub(crate) struct Dirty {
    pub archetypes: Vec<DirtyArchetype>,
    pub rows: Vec<u32>,
}

#[derive(Clone)]
pub(crate) struct DirtyArchetype {
    pub archetype: ArchetypeIdx,
    /// Its stretch of [`Dirty::rows`], which ascends and ends below `tail`.
    pub listed: Range<usize>,
    /// Every row from this one on is dirty too.
    pub tail: u32,
    /// Whether rows may hold other entities than before.
    pub moved: bool,
}

impl Dirty {
    pub fn bytes(&self) -> usize {
        bytes_of(&self.rows) + bytes_of(&self.archetypes)
    }

    /// Makes every row of these archetypes dirty, and no other.
    pub fn set_all(&mut self, archetypes: impl Iterator<Item = ArchetypeIdx>) {
        let whole = |archetype| DirtyArchetype { archetype, listed: 0..0, tail: 0, moved: true };
        self.archetypes = archetypes.map(whole).collect();
    }
}

impl Interest {
    /// The lists of an archetype that it joins, each with the number of the set that goes there.
    fn lists<'a>(&self, archetype: &'a Archetype) -> Vec<(&'a Followers, usize)> {
        let column = |&component| archetype.column(component).expect("it follows the archetype");
        match self {
            Self::Keys { members, components } => {
                let sparse = members.sparse().into_iter().filter_map(|own| archetype.column(own));
                let presence = sparse.map(|column| (&column.presence, 0));
                let writes = components.iter().map(|component| &column(component).writes);
                presence.chain([&archetype.moves].into_iter().chain(writes).zip(0..)).collect()
            }
            Self::Gains(own) => vec![(&column(own).filters, 0)],
            Self::Writes(own) => vec![(&column(own).filters, 0), (&column(own).writes, 0)],
        }
    }

    pub(super) fn filter(&self) -> RowFilter {
        match self {
            Self::Keys { members, .. } => members.clone(),
            Self::Gains(component) | Self::Writes(component) => RowFilter::With(*component),
        }
    }
}

impl Watcher {
    const ARCHETYPES_PER_GROUP: usize = 32;

    pub fn new(interest: Interest) -> Self {
        Self {
            per_row: interest.filter().per_row(),
            interest,
            flag: Rc::default(),
            groups: RefCell::default(),
            losses: None,
        }
    }

    #[inline]
    pub fn is_dirty(&self) -> bool {
        self.flag.is_raised()
    }

    pub(super) fn each_set(&self, mut each: impl FnMut(ArchetypeIdx, &DirtyRows)) {
        for watched in self.groups.borrow().iter().flat_map(|group| &group.archetypes) {
            watched.sets.iter().for_each(|set| each(watched.archetype, set));
        }
    }

    pub fn bytes(&self) -> usize {
        let mut bytes = 0;
        self.each_set(|_, set| bytes += size_of::<DirtyRows>() + set.rows().bytes());
        bytes
    }

    pub(super) fn shrink_to_fit(&self) {
        self.each_set(|_, set| set.rows().shrink_to_fit());
        self.losses.iter().for_each(|losses| losses.borrow_mut().shrink_to_fit());
    }

    /// Whether an index has anything to catch up with. A holder that `With` against `Without` keeps
    /// apart from the members can write their columns while a lookup is alive, so such rows are
    /// forgotten here, and the index is left alone.
    #[inline]
    pub fn concerns_members(&self, archetypes: &[Archetype]) -> bool {
        self.per_row.as_ref().is_none_or(|members| self.concerns(members, archetypes))
    }

    #[inline(never)]
    fn concerns(&self, members: &RowFilter, archetypes: &[Archetype]) -> bool {
        let is_member = |watched: &Watched, set: &DirtyRows| {
            let (archetype, rows) = (&archetypes[watched.archetype.get()], set.rows());
            rows.occupied_words()
                .any(|word| rows.word(word) & members.passes_word(archetype, word) != 0)
                || set.tail() != NO_TAIL && !members.rows_from(archetype, set.tail()).is_empty()
        };
        let concerns = |own: &Watched| {
            own.sets[0].may_have_rows() || own.sets[1..].iter().any(|set| is_member(own, set))
        };
        let groups = self.groups.borrow();
        let found = groups
            .iter()
            .filter(|group| group.flag.is_raised())
            .flat_map(|group| &group.archetypes)
            .any(concerns);
        if !found {
            self.drain(&mut Dirty::default());
        }
        found
    }

    /// Takes an index's only dirty row, if that was written and did not move. One write and then a
    /// lookup needs none of the batches, which cost `Interleaved` a third.
    #[inline]
    pub fn take_lone_write(&self) -> Option<Location> {
        let groups = self.groups.borrow();
        let [group] = &groups[..] else { return None };
        let (mut count, mut found) = (0, None);
        for watched in &group.archetypes {
            let (moves, writes) = watched.sets.split_first()?;
            count += 2 * moves.rough_count();
            for set in writes.iter().filter(|set| set.may_have_rows()) {
                (count, found) = (count + set.rough_count(), Some((watched.archetype, set)));
            }
        }
        let (archetype, set) = found.filter(|_| count == 1)?;
        let row = set.take_only();
        group.flag.lower();
        self.flag.lower();
        Some(Location { archetype, row })
    }

    /// Moves all that it has collected into `dirty`.
    #[inline]
    pub fn drain(&self, dirty: &mut Dirty) {
        self.drain_where(dirty, |_| true);
    }

    /// The same for some archetypes. The marks of the others stay, and do not make it dirty.
    #[inline]
    pub fn drain_where(&self, dirty: &mut Dirty, wanted: impl Fn(ArchetypeIdx) -> bool) {
        dirty.archetypes.clear();
        recycle(&mut dirty.rows);
        if self.flag.lower() {
            for group in self.groups.borrow().iter().filter(|group| group.flag.lower()) {
                for watched in &group.archetypes {
                    let first = watched.sets.iter().position(|set| set.may_have_rows());
                    if let Some(first) = first.filter(|_| wanted(watched.archetype)) {
                        watched.drain(first, dirty);
                    }
                }
            }
        }
    }

    /// For a change filter: leaves in `dirty` only the rows that pass `filter` and that it has marked,
    /// and takes those marks. `filter` requires its component.
    pub fn take_among(&self, dirty: &mut Dirty, filter: &RowFilter, archetypes: &[Archetype]) {
        let (Interest::Gains(component) | Interest::Writes(component)) = self.interest else {
            unreachable!("it is a change filter's")
        };
        let mut taken = Vec::new();
        for DirtyArchetype { archetype, listed, tail, .. } in &mut dirty.archetypes {
            let archetype = &archetypes[archetype.get()];
            let sets = archetype.column(component).expect("it is required").filters.all();
            let set =
                sets.iter().find(|set| set.is_under(&self.flag)).expect("it follows them all");
            let (mut marks, start) = (set.without_tail(archetype.len() as u32), taken.len());
            let rows = dirty.rows[listed.clone()].iter().copied();
            let rows = rows.filter(|&row| filter.passes(archetype, row));
            taken.extend(
                rows.chain(filter.rows_from(archetype, *tail)).filter(|&row| marks.remove(row)),
            );
            (*listed, *tail) = (start..taken.len(), NO_TAIL);
        }
        dirty.rows = taken;
    }

    /// Starts to follow an archetype, with no row dirty.
    pub(super) fn attach(&self, at: ArchetypeIdx, archetype: &Archetype) {
        let mut groups = self.groups.borrow_mut();
        let full = |group: &Group| group.archetypes.len() == Self::ARCHETYPES_PER_GROUP;
        if groups.last().is_none_or(full) {
            groups.push(Group { flag: DirtyFlag::below(&self.flag), archetypes: Vec::new() });
        }
        let group = groups.last_mut().expect("one has room");
        let lists = self.interest.lists(archetype);
        let count = lists.last().map_or(0, |list| list.1 + 1);
        let sets: Box<[_]> = (0..count).map(|_| DirtyRows::new(&group.flag)).collect();
        lists.into_iter().for_each(|(list, set)| list.add(&sets[set]));
        group.archetypes.push(Watched { archetype: at, sets });
        archetype.followed.set(true);
        let sparse = self.interest.filter().sparse().into_iter();
        sparse.filter_map(|own| archetype.column(own)).for_each(|column| column.followed.set(true));
    }

    /// For an index: an archetype has got a column for a sparse component that it names.
    pub(super) fn attach_or_add(&self, at: ArchetypeIdx, archetype: &Archetype, column: &Column) {
        let groups = self.groups.borrow();
        match groups.iter().flat_map(|group| &group.archetypes).rfind(|own| own.archetype == at) {
            Some(watched) => {
                column.presence.add(&watched.sets[0]);
                column.followed.set(true);
            }
            None => {
                drop(groups);
                self.attach(at, archetype);
            }
        }
    }

    pub(super) fn detach(&self, archetypes: &[Archetype]) {
        for watched in self.groups.take().into_iter().flat_map(|group| group.archetypes) {
            let lists = self.interest.lists(&archetypes[watched.archetype.get()]);
            lists.into_iter().for_each(|(list, set)| list.remove(&watched.sets[set]));
        }
    }
}

impl Watched {
    /// The sets before `first` are empty.
    #[inline]
    fn drain(&self, first: usize, dirty: &mut Dirty) {
        let (mut rows, mut tail) = self.sets[first].drain();
        for (mut other, own_tail) in self.sets[first + 1..].iter().map(|set| set.drain()) {
            other.drain(|row| rows.insert(row));
            tail = tail.min(own_tail);
        }
        let start = dirty.rows.len();
        rows.drain(|row| {
            if row < tail {
                dirty.rows.push(row);
            }
        });
        let (archetype, listed) = (self.archetype, start..dirty.rows.len());
        dirty.archetypes.push(DirtyArchetype { archetype, listed, tail, moved: first == 0 });
    }
}
