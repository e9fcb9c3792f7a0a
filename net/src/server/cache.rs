//! The encoded values of the entities that some client sees, and when each last changed. A value is
//! compared and encoded here once, for all clients.

use super::shapes::Shapes;
use crate::wire::{Shape, put_value};
use crate::{ClientId, Owner, Predicted, Protocol, Public};
use ecs::Entity;
use ecs::mirror::{Changes, MirrorError, Source};
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// A position in the cache.
pub(super) type CachedIdx = u32;

pub(super) struct Cached {
    pub entity: Entity,
    pub fate: Fate,
    pub audience: Audience,
    pub values: SmallVec<[Value; 3]>,
    /// The last tick from which on only all its values will do, for others and for its owner.
    pub reshaped: [u64; 2],
    /// How many clients have it or are owed it.
    pub viewers: u32,
    /// The last ticks in which it changed, and in which all its values were read.
    changed: u64,
    read: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Alive,
    Unloaded,
    Dead,
    /// Its place in the cache is free.
    Forgotten,
}

/// Who sees an entity without being shown it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Audience {
    pub is_public: bool,
    pub owner: Option<ClientId>,
    is_predicted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Group {
    Public,
    OwnedBy(ClientId),
    PredictedBy(ClientId),
}

impl Audience {
    fn groups(self) -> impl Iterator<Item = Group> {
        let predicted = self.owner.filter(|_| self.is_predicted).map(Group::PredictedBy);
        [self.is_public.then_some(Group::Public), self.owner.map(Group::OwnedBy), predicted]
            .into_iter()
            .flatten()
    }
}

pub(super) struct Value {
    /// As it stands in a record.
    pub bytes: SmallVec<[u8; 16]>,
    pub changed: u64,
    /// Its shape's number, if that has one.
    pub shape: Option<u32>,
    pub is_private: bool,
    of: u16,
    /// With a numbered shape, how many bytes come before its data.
    head: u8,
}

/// What a view asks of each entity that it is shown. It is kept apart, as views are large.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// Zero if no live entity of this index is cached.
    generation: u32,
    cached: CachedIdx,
    changed: u64,
}

#[derive(Default)]
pub(super) struct Cache {
    /// The tick.
    pub now: u64,
    pub shapes: Shapes,
    all: Vec<Cached>,
    free: Vec<CachedIdx>,
    /// By entity index.
    slots: Vec<Slot>,
    groups: foldhash::HashMap<Group, BTreeSet<CachedIdx>>,
    /// Whether every entity is cached, as some client sees all.
    has_all: bool,
    /// Those that have changed in this tick, and the same for each group that they are in or have left.
    changed: Vec<CachedIdx>,
    changed_in: foldhash::HashMap<Group, Vec<CachedIdx>>,
    /// Those that no one may see any more.
    unwatched: Vec<CachedIdx>,
    /// By type.
    is_private: Vec<bool>,
    /// The numbers of the types `Owner` and `Predicted`.
    of_audience: [usize; 2],
    scratch: Vec<u8>,
}

/// The cache, while the world can be read.
pub(super) struct Reading<'a> {
    pub cache: &'a mut Cache,
    source: &'a mut Source,
    changes: &'a Changes<'a>,
    first_error: Option<MirrorError>,
}

impl std::ops::Index<CachedIdx> for Cache {
    type Output = Cached;

    #[inline]
    fn index(&self, at: CachedIdx) -> &Cached {
        &self.all[at as usize]
    }
}

impl Cache {
    pub fn new(protocol: &Protocol) -> Self {
        let is_private = protocol.types.iter().map(|marked| marked.is_private()).collect();
        let of_audience = [protocol.number_of::<Owner>(), protocol.number_of::<Predicted>()];
        Self { is_private, of_audience, ..Self::default() }
    }

    /// If the changes are afresh, no view may hold anything.
    pub fn begin_tick<'a>(
        &'a mut self,
        source: &'a mut Source,
        changes: &'a Changes<'a>,
    ) -> Reading<'a> {
        if changes.is_afresh() {
            (self.all, self.free, self.slots, self.groups, self.unwatched, self.has_all) =
                Default::default();
        }
        self.now += 1;
        self.changed.clear();
        self.changed_in.clear();
        Reading { cache: self, source, changes, first_error: None }
    }

    /// Those that are alive.
    pub fn alive(&self) -> impl Iterator<Item = CachedIdx> {
        (0..).zip(&self.all).filter(|(_, cached)| cached.fate == Fate::Alive).map(|(at, _)| at)
    }

    pub fn group(&self, group: Group) -> impl Iterator<Item = CachedIdx> {
        self.groups.get(&group).into_iter().flatten().copied()
    }

    /// Those that have changed in this tick: in a group, or without one, all.
    pub fn changed(&self, group: Option<Group>) -> &[CachedIdx] {
        group.map_or(&self.changed, |group| self.changed_in.get(&group).map_or(&[], |list| list))
    }

    pub fn watch(&mut self, at: CachedIdx) {
        self.all[at as usize].viewers += 1;
    }

    pub fn release(&mut self, at: CachedIdx) {
        self.all[at as usize].viewers -= 1;
        self.unwatched.push(at);
    }

    /// At the end of a tick.
    pub fn forget_unwatched(&mut self) {
        for at in self.unwatched.drain(..) {
            let cached = &mut self.all[at as usize];
            let is_needed = cached.fate == Fate::Alive
                && (self.has_all || cached.audience != Audience::default());
            if cached.viewers == 0 && !is_needed && cached.fate != Fate::Forgotten {
                if cached.fate == Fate::Alive {
                    self.slots[cached.entity.index() as usize] = Slot::default();
                }
                (cached.fate, cached.values) = (Fate::Forgotten, SmallVec::new());
                self.free.push(at);
            }
        }
    }

    #[inline]
    fn slot(&self, entity: Entity) -> Option<Slot> {
        self.slots
            .get(entity.index() as usize)
            .copied()
            .filter(|slot| slot.generation == entity.generation())
    }

    #[inline]
    fn note_change(&mut self, at: CachedIdx) {
        let cached = &mut self.all[at as usize];
        if std::mem::replace(&mut cached.changed, self.now) != self.now {
            self.slots[cached.entity.index() as usize].changed = self.now;
            self.changed.push(at);
            cached
                .audience
                .groups()
                .for_each(|group| self.changed_in.entry(group).or_default().push(at));
        }
    }

    fn set_audience(&mut self, at: CachedIdx, audience: Audience) {
        if self[at].audience == audience {
            return;
        }
        self.note_change(at);
        let cached = &mut self.all[at as usize];
        cached.reshaped[1] = self.now;
        for group in std::mem::replace(&mut cached.audience, audience).groups() {
            if self
                .groups
                .get_mut(&group)
                .is_some_and(|members| members.remove(&at) && members.is_empty())
            {
                self.groups.remove(&group);
            }
        }
        for group in audience.groups() {
            self.groups.entry(group).or_default().insert(at);
            self.changed_in.entry(group).or_default().push(at);
        }
        self.unwatched.push(at);
    }
}

impl Reading<'_> {
    /// Brings the cache up to date. With `all`, it holds every entity from now on.
    pub fn follow_changes(&mut self, all: bool) {
        let changes = self.changes;
        self.find(changes.resource_entity());
        for rows in changes.vacated() {
            (rows.start..rows.end.min(self.cache.slots.len()))
                .for_each(|index| self.check_alive(index));
        }
        match (std::mem::replace(&mut self.cache.has_all, all), all) {
            (false, true) => changes.entities().for_each(|entity| _ = self.find(entity)),
            (true, false) => self.cache.unwatched = self.cache.alive().collect(),
            _ => {}
        }

        let is_seen = |like: Entity| {
            all || changes.get::<Public>(like).is_some() || changes.get::<Owner>(like).is_some()
        };
        let (seen, others): (Vec<_>, Vec<_>) =
            changes.moved().iter().partition(|alike| is_seen(alike[0]));
        for &entity in seen.into_iter().flatten() {
            self.find(entity).into_iter().for_each(|(at, _)| self.read_all(at));
        }
        self.cached_among(&others).into_iter().for_each(|at| self.read_all(at));
        for of in 0..self.cache.is_private.len() {
            for at in self.cached_and_written(of) {
                if self.cache[at].read != self.cache.now {
                    self.read(at, of);
                    if self.cache.of_audience.contains(&of) {
                        self.read_audience(at);
                    }
                }
            }
        }
    }

    /// The first value that could not be written.
    pub fn end(self) -> Result<(), MirrorError> {
        self.first_error.map_or(Ok(()), Err)
    }

    /// The cached ones among some entities. Where those are far more, it gives all the cached ones, so that
    /// what no one sees costs next to nothing.
    fn cached_among(&self, lists: &[&[Entity]]) -> Vec<CachedIdx> {
        /// Reading a value takes about as long as passing over so many entities.
        const PASSED_PER_READ: usize = 32;
        let count: usize = lists.iter().map(|list| list.len()).sum();
        if count > PASSED_PER_READ * self.cache.all.len() {
            return self.cache.alive().collect();
        }
        let entities = lists.iter().copied().flatten();
        entities.filter_map(|&entity| Some(self.cache.slot(entity)?.cached)).collect()
    }

    /// It goes through the cache or through the written, whichever are fewer.
    fn cached_and_written(&self, of: usize) -> Vec<CachedIdx> {
        let (Self { cache, changes, .. }, mut found) = (self, Vec::new());
        if changes.count_written(of) > cache.all.len() {
            found.extend(cache.alive().filter(|&at| changes.is_written(of, cache[at].entity)));
        } else {
            let slots = changes.written(of).filter_map(|entity| cache.slot(entity));
            slots.for_each(|slot| found.push(slot.cached));
        }
        found
    }

    /// Where an entity is cached, which it is from now on, and whether it has changed in this tick. `None` if
    /// it is transient or not alive.
    #[inline]
    pub fn find(&mut self, entity: Entity) -> Option<(CachedIdx, bool)> {
        match self.cache.slot(entity) {
            Some(slot) => Some((slot.cached, slot.changed == self.cache.now)),
            None => self.add(entity).map(|at| (at, true)),
        }
    }

    #[inline(never)]
    fn add(&mut self, entity: Entity) -> Option<CachedIdx> {
        if entity.is_transient() || !self.changes.contains(entity) {
            return None;
        }
        let (cache, index) = (&mut *self.cache, entity.index() as usize);
        let (audience, values, reshaped, viewers, changed, read) = Default::default();
        let cached = Cached {
            entity,
            fate: Fate::Alive,
            audience,
            values,
            reshaped,
            viewers,
            changed,
            read,
        };
        let at = cache.free.pop().unwrap_or(cache.all.len() as CachedIdx);
        match cache.all.get_mut(at as usize) {
            Some(free) => *free = cached,
            None => cache.all.push(cached),
        }
        cache.slots.resize(cache.slots.len().max(index + 1), Slot::default());
        cache.slots[index] = Slot { generation: entity.generation(), cached: at, changed: 0 };
        cache.note_change(at);
        self.read_all(at);
        Some(at)
    }

    fn check_alive(&mut self, index: usize) {
        let Slot { generation: 1.., cached: at, .. } = self.cache.slots[index] else { return };
        let entity = self.cache[at].entity;
        if !self.changes.contains(entity) {
            self.cache.note_change(at);
            self.cache.set_audience(at, Audience::default());
            self.cache.all[at as usize].fate =
                if self.changes.is_unloaded(entity) { Fate::Unloaded } else { Fate::Dead };
            self.cache.slots[index] = Slot::default();
            self.cache.unwatched.push(at);
        }
    }

    fn read_all(&mut self, at: CachedIdx) {
        let (changes, cached) = (self.changes, &mut self.cache.all[at as usize]);
        if std::mem::replace(&mut cached.read, self.cache.now) == self.cache.now {
            return;
        }
        let mut types = SmallVec::<[_; 16]>::from_iter(changes.types_of(cached.entity));
        let had = cached.values.iter().map(|value| usize::from(value.of));
        types.extend(SmallVec::<[_; 16]>::from_iter(had.filter(|of| !types.contains(of))));
        types.into_iter().for_each(|of| self.read(at, of));
        self.read_audience(at);
    }

    fn read_audience(&mut self, at: CachedIdx) {
        let (changes, entity) = (self.changes, self.cache[at].entity);
        let owner = changes.get(entity).map(|Owner(owner)| owner);
        let is_public =
            entity == changes.resource_entity() || changes.get::<Public>(entity).is_some();
        let is_predicted = owner.is_some() && changes.get::<Predicted>(entity).is_some();
        self.cache.set_audience(at, Audience { is_public, owner, is_predicted });
    }

    /// Reads an entity's value of one type, which it may lack.
    #[inline]
    fn read(&mut self, at: CachedIdx, of: usize) {
        let Cache { all, shapes, scratch, now, is_private, .. } = &mut *self.cache;
        let (cached, is_private) = (&mut all[at as usize], is_private[of]);
        let known = cached.values.iter().position(|value| usize::from(value.of) == of);
        let encoded = self.source.encode(self.changes, cached.entity, of).unwrap_or_else(|error| {
            self.first_error.get_or_insert(error);
            None
        });
        if let Some((text, data)) = encoded {
            let shape = shapes.number(Shape { of, text });
            match known.map(|known| &mut cached.values[known]) {
                // The usual change keeps the shape and the length.
                Some(last)
                    if shape.is_some()
                        && last.shape == shape
                        && last.bytes.len() == usize::from(last.head) + data.len() =>
                {
                    let stored = &mut last.bytes[last.head.into()..];
                    if stored == data {
                        return;
                    }
                    stored.copy_from_slice(data);
                    last.changed = *now;
                }
                last => {
                    scratch.clear();
                    put_value(scratch, Shape { of, text }, shape, data);
                    let (bytes, head) =
                        (SmallVec::from_slice(scratch), (scratch.len() - data.len()) as u8);
                    let value =
                        Value { bytes, head, changed: *now, shape, is_private, of: of as u16 };
                    match last {
                        Some(last) if last.bytes == value.bytes => return,
                        Some(last) => *last = value,
                        None => cached.values.push(value),
                    }
                }
            }
        } else {
            let Some(known) = known else { return };
            cached.values.remove(known);
            cached.reshaped[usize::from(is_private)..].fill(*now);
        }
        self.cache.note_change(at);
    }
}
