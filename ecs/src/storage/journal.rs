//! Notes of which rows were handed out mutably or moved, for indexes and change filters.
//!
//! A watcher has a tray on each column that it follows. A note is made when a row is handed out,
//! never in a `Drop`, so forgetting a holder loses none. A column that nothing watches costs one
//! test of a pointer. A tray holds each row at most a few times, however long it goes unread.
//!
//! A column's trays are touched only under a claim on it, and an archetype's only through `&mut`
//! or under its index's claims. That leaves the bells as all that two threads can share.

use super::tray::{Bell, NO_TAIL, Notes, Tray, Trays};
use super::{Archetype, Feed, Shape, Storage};
use crate::component::ComponentIdx;
use crate::entity::{ArchetypeIdx, Entity, Location};
use crate::support::bytes_of;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

/// Follows some columns of the archetypes of one shape.
pub(crate) struct Watcher {
    shape: Shape,
    columns: Vec<ComponentIdx>,
    /// See [`Tray::keeper`]. A watcher that follows moves starts with every row noted.
    keeper: Option<Rc<Tray>>,
    bell: Rc<Bell>,
    groups: RefCell<Vec<Group>>,
}

struct Group {
    bell: Rc<Bell>,
    trays: Vec<Rc<Tray>>,
}

impl Watcher {
    const TRAYS_PER_GROUP: usize = 64;

    #[inline(always)]
    pub fn has_notes(&self) -> bool {
        self.bell.rung.load(Relaxed)
    }

    pub fn bytes(&self) -> usize {
        let tray = |tray: &Rc<Tray>| size_of::<Tray>() + bytes_of(&tray.listed.borrow());
        self.groups.borrow().iter().flat_map(|group| &group.trays).map(tray).sum()
    }

    /// One archetype's notes come one after another. `read` does not panic.
    #[inline]
    pub fn drain(&self, mut read: impl FnMut(Notes<'_>)) {
        if self.bell.answer() {
            for group in self.groups.borrow().iter().filter(|group| group.bell.answer()) {
                group.trays.iter().for_each(|tray| tray.drain(&mut read));
            }
        }
    }

    /// Takes the only note, if that is of one written row. A write and then a lookup is common
    /// enough to be worth the shortcut.
    #[inline(always)]
    pub fn take_lone_write(&self) -> Option<Location> {
        let groups = self.groups.borrow();
        let [group] = &groups[..] else { return None };
        let mut noted = group.trays.iter().filter(|tray| tray.has_notes());
        let tray = noted.next().filter(|tray| !tray.of_moves && tray.tail.get() == NO_TAIL)?;
        let mut listed = tray.listed.borrow_mut();
        if listed.len() > 1 || noted.next().is_some() {
            return None;
        }
        self.bell.answer();
        group.bell.answer();
        Some(Location { archetype: tray.archetype, row: listed.pop()? })
    }

    fn attach(&self, storage: &Storage, at: ArchetypeIdx) {
        let archetype = storage.archetype(at);
        if !self.shape.admits(archetype) {
            return;
        }
        for place in self.columns.iter().filter_map(|&column| storage.place(column, at)) {
            place.trays.add(self.add_tray(at, false));
        }
        if self.keeper.is_none() {
            let moves = self.add_tray(at, true);
            if archetype.len() > 0 {
                moves.note_tail(0);
            }
            archetype.trays.add(moves);
        }
    }

    fn add_tray(&self, archetype: ArchetypeIdx, of_moves: bool) -> Rc<Tray> {
        let mut groups = self.groups.borrow_mut();
        if groups.last().is_none_or(|group| group.trays.len() == Self::TRAYS_PER_GROUP) {
            let bell = Rc::new(Bell { above: Some(self.bell.clone()), ..Bell::default() });
            groups.push(Group { bell, trays: Vec::new() });
        }
        let last = groups.len() - 1;
        let tray = Tray::new(archetype, self.keeper.clone(), of_moves, groups[last].bell.clone());
        groups[last].trays.push(tray.clone());
        tray
    }
}

/// Those who follow which entities gain and lose one component.
#[derive(Default)]
pub(super) struct Readers {
    gains: Trays,
    losses: Trays,
    pub removals: Feed<Entity>,
}

impl Storage {
    pub fn watch(
        &self,
        shape: Shape,
        columns: Vec<ComponentIdx>,
        keeper: Option<Rc<Tray>>,
    ) -> Rc<Watcher> {
        let (bell, groups) = Default::default();
        let watcher = Rc::new(Watcher { shape, columns, keeper, bell, groups });
        self.archetypes_from(0).for_each(|(archetype, _)| watcher.attach(self, archetype));
        self.watchers.borrow_mut().push(watcher.clone());
        watcher
    }

    /// A tray of the indexes of the entities that gain, or else lose, the component.
    pub fn follow(&mut self, component: ComponentIdx, gains: bool) -> Rc<Tray> {
        let readers = self.readers(component);
        let tray = Tray::of_entities();
        if gains { &readers.gains } else { &readers.losses }.add(tray.clone());
        tray
    }

    pub fn removals(&self, component: ComponentIdx) -> Option<&Feed<Entity>> {
        Some(&self.directory.get(component)?.readers.as_ref()?.removals)
    }

    pub fn removals_mut(&mut self, component: ComponentIdx) -> &mut Feed<Entity> {
        &mut self.readers(component).removals
    }

    fn readers(&mut self, component: ComponentIdx) -> &mut Readers {
        let entry = self.directory.entry(component);
        entry.readers.get_or_insert_with(|| {
            for archetype in &entry.archetypes {
                self.archetypes[archetype.get()].follow();
            }
            Box::default()
        })
    }

    /// Tells a new archetype who follows it.
    pub(super) fn enrol(&mut self, at: ArchetypeIdx) {
        let archetype = &mut self.archetypes[at.get()];
        if archetype.components.iter().any(|&own| self.directory.entry(own).readers.is_some()) {
            archetype.follow();
        }
        self.watchers.borrow().iter().for_each(|watcher| watcher.attach(self, at));
    }

    /// Before rows move: the notes of watchers that do not follow moves turn into entity indexes.
    pub(super) fn pin_down_notes(&self, at: ArchetypeIdx) {
        let archetype = self.archetype(at);
        let places = archetype.components.iter().filter_map(|&column| self.place(column, at));
        for tray in places.flat_map(|place| place.trays.iter()) {
            let Some(keeper) = &tray.keeper else { continue };
            tray.drain(|notes| {
                let listed = notes.listed.iter().map(|&row| &archetype.entities[row as usize]);
                let tail = archetype.entities.get(notes.tail as usize..).unwrap_or_default();
                listed.chain(tail).for_each(|entity| keeper.list(entity.index()));
            });
        }
    }
}

impl Archetype {
    /// Notes that the rows from `first` on are new or gone.
    #[inline(always)]
    pub(super) fn note_end(&self, first: usize) {
        self.trays.iter().for_each(|tray| tray.note_tail(first as u32));
    }

    /// Notes that the last row has gone into `row`, or that `row` was the last.
    #[inline(always)]
    pub(super) fn note_removal(&self, row: u32) {
        #[inline(never)]
        fn note(archetype: &Archetype, row: u32) {
            for tray in archetype.trays.iter() {
                tray.note_tail(archetype.len() as u32);
                if row < tray.tail.get() {
                    tray.list(row);
                }
            }
        }

        if !self.trays.is_empty() {
            note(self, row);
        }
    }
}

impl super::directory::Directory {
    /// The rows from `first` on are new entities.
    #[inline(always)]
    pub fn note_spawns(&self, archetype: &Archetype, first: usize) {
        archetype.note_end(first);
        if archetype.followed {
            self.note_gains(&archetype.components, &archetype.entities[first..]);
        }
    }

    pub fn note_gains(&self, components: &[ComponentIdx], entities: &[Entity]) {
        let readers = components.iter().filter_map(|&c| self.get(c)?.readers.as_ref());
        for tray in readers.flat_map(|readers| readers.gains.iter()) {
            entities.iter().for_each(|entity| tray.list(entity.index()));
        }
    }

    pub fn note_losses(
        &mut self,
        components: &[ComponentIdx],
        entities: &[Entity],
        backlog: usize,
    ) {
        for &component in components {
            let Some(readers) = &mut self.entry(component).readers else { continue };
            for tray in readers.losses.iter() {
                entities.iter().for_each(|entity| tray.list(entity.index()));
            }
            readers.removals.extend(entities.iter().copied(), backlog);
        }
    }
}
