//! Systems that read changes and events at random intervals.

use super::fields::{Clock, Field, Kind, Name, Score};
use super::trial::Trial;
use ecs::Index;
use ecs::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// What a reader is told in one run.
#[derive(Resource, Debug, Default, PartialEq)]
#[resource(transient)]
struct News {
    added: Vec<Entity>,
    changed: Vec<Entity>,
    touched: Vec<Entity>,
    removed: Vec<Entity>,
    events: Vec<u32>,
    clock_changed: bool,
    index_changed: bool,
}

#[derive(Param)]
struct Filters<'w, T: Field> {
    added: Query<'w, Entity, Added<T>>,
    changed: Query<'w, Entity, Changed<T>>,
    touched: Query<'w, Entity, Touched<T>>,
}

fn sorted(entities: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
    let mut entities = Vec::from_iter(entities);
    entities.sort_unstable();
    entities
}

/// `COPY` makes several systems of it, each with its own state.
fn report<T: Field + Index, const COPY: u8>(
    filters: Filters<T>,
    mut removed: Removed<T>,
    mut events: EventReader<u32>,
    clock: Res<Clock>,
    lookup: Lookup<T>,
    mut news: ResMut<News>,
) {
    *news = News {
        added: sorted(&filters.added),
        changed: sorted(&filters.changed),
        touched: sorted(&filters.touched),
        removed: sorted(removed.read()),
        events: events.read().copied().collect(),
        clock_changed: clock.is_changed(),
        index_changed: lookup.changed(),
    };
}

/// What has happened since one reader last ran.
#[derive(Clone, Default)]
struct Unread {
    /// It has not run yet, or a file was loaded.
    everything: bool,
    added: BTreeSet<Entity>,
    touched: BTreeSet<Entity>,
    removed: Vec<Entity>,
    events: Vec<u32>,
    clock_changed: bool,
    /// A value came, went or changed, even if that was undone later.
    disturbed: bool,
}

#[derive(Clone)]
pub struct Reader {
    pub kind: Kind,
    run: super::Step,
    /// The values at its last run.
    seen: BTreeMap<Entity, i64>,
    unread: Unread,
}

impl Reader {
    fn new<T: Field + Index, const COPY: u8>() -> Self {
        let (run, unread) = (|trial: &mut Trial| trial.run(report::<T, COPY>), Unread::default());
        let mut reader = Self { kind: T::KIND, run, seen: BTreeMap::new(), unread };
        reader.start_anew();
        reader
    }

    pub fn note(&mut self, entity: Entity, old: Option<i64>, new: Option<i64>) {
        let unread = &mut self.unread;
        unread.disturbed |= old != new;
        match (old, new) {
            (None, None) => {}
            (None, Some(_)) => _ = unread.added.insert(entity),
            (Some(_), Some(_)) => _ = unread.touched.insert(entity),
            (Some(_), None) => unread.removed.push(entity),
        }
    }

    pub fn start_anew(&mut self) {
        self.unread = Unread { everything: true, ..Unread::default() };
    }

    fn check(&mut self, now: BTreeMap<Entity, i64>, news: &News) {
        let unread = std::mem::take(&mut self.unread);
        let added_or = |also: &dyn Fn(&Entity) -> bool| -> Vec<Entity> {
            let is_new = |entity| unread.everything || unread.added.contains(entity);
            now.keys().filter(|entity| is_new(*entity) || also(entity)).copied().collect()
        };
        let surely_changed = unread.everything || now != self.seen;
        let expected = News {
            added: added_or(&|_| false),
            changed: added_or(&|entity| self.seen.get(entity) != now.get(entity)),
            touched: added_or(&|entity| unread.touched.contains(entity)),
            removed: sorted(unread.removed),
            events: unread.events,
            clock_changed: unread.everything || unread.clock_changed,
            // A change that was undone is noticed only if the index was used in between.
            index_changed: surely_changed || unread.disturbed && news.index_changed,
        };
        assert_eq!(*news, expected);
        self.seen = now;
    }
}

fn run_reader(trial: &mut Trial, which: usize) {
    (trial.readers[which].run)(trial);
    let reader = &mut trial.readers[which];
    reader.check(trial.naive.column(reader.kind).collect(), &trial.world.resource().unwrap());
}

pub fn subscribe(trial: &mut Trial) {
    trial.world.insert_resource(News::default());
    trial.readers =
        vec![Reader::new::<Score, 0>(), Reader::new::<Name, 0>(), Reader::new::<Score, 1>()];
    (0..trial.readers.len()).for_each(|which| run_reader(trial, which));
}

/// The first reader runs often, and the last rarely.
pub fn read(trial: &mut Trial) {
    let which = trial.pick(&[0, 0, 0, 0, 0, 0, 1, 1, 1, 2]);
    run_reader(trial, which);
}

pub fn send(trial: &mut Trial) {
    let event = trial.rng.u32(..);
    if trial.rng.bool() {
        trial.world.send(event);
    } else {
        trial.run(move |mut events: EventWriter<u32>| events.send(event));
    }
    trial.readers.iter_mut().for_each(|reader| reader.unread.events.push(event));
}

pub fn advance_clock(trial: &mut Trial) {
    trial.naive.clock += 1;
    match trial.rng.u8(..3) {
        0 => trial.world.resource_mut::<Clock>().unwrap().0 += 1,
        1 => trial.run(|mut clock: ResMut<Clock>| clock.0 += 1),
        _ => _ = trial.world.insert_resource(Clock(trial.naive.clock)),
    }
    trial.readers.iter_mut().for_each(|reader| reader.unread.clock_changed = true);
}
