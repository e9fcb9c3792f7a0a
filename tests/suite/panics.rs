//! A panic at each point where user code runs, at each successive call in turn.

use super::{in_all, in_some};
use crate::saving::format::Format;
use ecs::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// A kind of user code, and the payload of a panic in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Point {
    Drop,
    Clone,
    PartialEq,
    From,
    KeyWith,
    Iterator,
    Default,
    Body,
    Condition,
    Finalizer,
    Queued,
    Serialize,
    Deserialize,
}

thread_local! {
    /// How many calls of user code pass before one panics.
    static FUSE: Cell<Option<usize>> = const { Cell::new(None) };
    static SERIALS: Cell<u64> = const { Cell::new(0) };
    static LIVE: RefCell<BTreeSet<u64>> = const { RefCell::new(BTreeSet::new()) };
    static DROPPED_TWICE: Cell<bool> = const { Cell::new(false) };
}

impl Point {
    fn pass(self) {
        if FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0) {
            // Unlike `panic!`, it prints nothing.
            resume_unwind(Box::new(self));
        }
    }
}

/// A number whose every instance is tracked, and whose every trait may panic.
struct Token {
    number: u32,
    serial: u64,
}

fn token(number: u32) -> Token {
    let serial = SERIALS.replace(SERIALS.get() + 1);
    LIVE.with_borrow_mut(|live| live.insert(serial));
    Token { number, serial }
}

impl Token {
    fn number(&self) -> u32 {
        assert!(LIVE.with_borrow(|live| live.contains(&self.serial)), "read after its drop");
        self.number
    }

    fn read(&self, point: Point) -> u32 {
        point.pass();
        self.number()
    }

    fn key(&self) -> u32 {
        self.read(Point::KeyWith)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        if !LIVE.with_borrow_mut(|live| live.remove(&self.serial)) {
            DROPPED_TWICE.set(true);
        }
        Point::Drop.pass();
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        token(self.read(Point::Clone))
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.read(Point::PartialEq) == other.number()
    }
}

impl Default for Token {
    fn default() -> Self {
        Point::Default.pass();
        token(0)
    }
}

impl Serialize for Token {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.read(Point::Serialize).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Point::Deserialize.pass();
        u32::deserialize(deserializer).map(token)
    }
}

in_all! {
    #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    #[component(save, clone)]
    #[index(sorted)]
    struct Item(#[key(with = Token::key)] Token);
}

in_some! {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save, clone)]
    struct Wrapping(Token);
}

#[derive(Component)]
#[component(transient)]
struct Label(Token);

#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(save, clone)]
struct Stock(Token);

#[derive(Key)]
struct Parity(u32);

impl From<&Item> for Parity {
    fn from(item: &Item) -> Self {
        Self(item.0.read(Point::From) % 2)
    }
}

#[index(key = Item as Parity)]
struct ByParity;

fn parcel(number: u32) -> (Item, Wrapping) {
    (Item(token(number)), Wrapping(token(number)))
}

fn read_notices(
    changed: Query<&Item, Changed<Item>>,
    mut removed: Removed<Item>,
    mut events: EventReader<Token>,
) {
    changed.iter().for_each(|item| _ = item.0.number());
    removed.read().for_each(drop);
    events.read().for_each(|event| _ = event.number());
}

/// A world with built indexes and readers. Each of its first three entities is the next one's parent.
fn stocked() -> (World, [Entity; 5]) {
    let mut world = World::new();
    // The fuse and the tracking belong to this thread.
    world.set_threads(1);
    let entities = [0, 1, 2, 3, 4].map(|number| world.spawn(parcel(number)));
    world.set_parent(entities[1], entities[0]).unwrap();
    world.set_parent(entities[2], entities[1]).unwrap();
    world.insert(entities[3], Label(token(0))).unwrap();
    world.insert_resource(Stock(token(0)));
    assert_consistent(&mut world);
    (world, entities)
}

/// Each item's number and entity, sorted.
fn scan(world: &World) -> Vec<(u32, Entity)> {
    let items = world.query::<(&Item, Entity)>();
    let mut items = Vec::from_iter(items.iter().map(|(item, entity)| (item.0.number(), entity)));
    items.sort_unstable();
    items
}

fn assert_consistent(world: &mut World) {
    let items = scan(world);
    assert!(world.lookup::<Item, Entity>().iter().eq(items.iter().map(|item| item.1)));
    let odd = BTreeSet::from_iter(items.iter().filter(|item| item.0 % 2 == 1).map(|item| item.1));
    assert!(world.lookup::<ByParity, Entity>().find(Parity(1)).eq(odd));
    world.query::<&mut Wrapping>().for_each(|wrapping| _ = wrapping.0.number());

    let entities = Vec::from_iter(&world.query::<Entity>());
    assert_eq!(entities.len(), world.len());
    for entity in entities {
        let parent = world.get::<Parent>(entity).ok().map(|parent| parent.get());
        assert_eq!(world.parent(entity), parent);
        assert!(parent.is_none_or(|parent| world.children(parent).any(|child| child == entity)));
        assert!(world.children(entity).all(|child| world.parent(child) == Some(entity)));
    }
    world.run(read_notices).unwrap();
}

/// Does `act` once for each call of user code in it, with a panic in that call, and once with none.
/// `points` are the kinds of code that it must reach.
#[track_caller]
fn inject(points: &[Point], act: impl Fn(&mut World, [Entity; 5])) {
    inject_and_check(points, act, |_, _, _| {});
}

/// [`inject`], with a further check after each panic.
#[track_caller]
fn inject_and_check(
    points: &[Point],
    act: impl Fn(&mut World, [Entity; 5]),
    check: impl Fn(&mut World, [Entity; 5], Point),
) {
    let mut reached = BTreeSet::new();
    for call in 0.. {
        let (mut world, entities) = stocked();
        FUSE.set(Some(call));
        let outcome = catch_unwind(AssertUnwindSafe(|| act(&mut world, entities)));
        let point = outcome.err().map(|payload| *payload.downcast::<Point>().expect("our panic"));
        assert_eq!(FUSE.take().is_none(), point.is_some(), "panic {call} was swallowed");

        point.into_iter().for_each(|point| check(&mut world, entities, point));
        assert_consistent(&mut world);
        world.spawn(parcel(99));
        assert_consistent(&mut world);
        drop(world);
        assert!(!DROPPED_TWICE.get(), "a value was dropped twice after {point:?}, call {call}");
        assert_eq!(LIVE.take().len(), 0, "values leaked after {point:?}, call {call}");
        let Some(point) = point else { break };
        reached.insert(point);
    }
    assert_eq!(reached, points.iter().copied().collect());
}

#[test]
fn in_an_insert_that_overwrites() {
    let act = |world: &mut World, [entity, ..]: [Entity; 5]| {
        world.insert(entity, (parcel(7), Label(token(0)))).unwrap();
    };
    inject_and_check(&[Point::Drop], act, |world, [entity, ..], _| {
        assert_eq!(scan(world).pop(), Some((7, entity)));
        assert!(world.has::<Label>(entity));
    });
}

#[test]
fn in_an_insert_that_is_refused() {
    inject(&[Point::Drop], |world, [.., dead]| {
        world.despawn(dead).unwrap();
        world.insert(dead, parcel(7)).unwrap_err();
    });
}

#[test]
fn in_the_despawn_of_a_subtree() {
    let act = |world: &mut World, [root, ..]: [Entity; 5]| world.despawn(root).unwrap();
    inject_and_check(&[Point::Drop], act, |world, _, _| assert_eq!(world.len(), 2));
}

#[test]
fn in_clear() {
    inject_and_check(
        &[Point::Drop],
        |world, _| world.clear(),
        |world, _, _| assert!(world.is_empty()),
    );
}

#[test]
fn in_the_iterator_of_a_batch() {
    let parcels = || (10..30).inspect(|_| Point::Iterator.pass()).map(parcel);
    inject(&[Point::Iterator], |world, _| _ = world.spawn_batch(parcels()));
    // With no size hint, the columns grow on the way.
    inject(&[Point::Iterator], |world, _| _ = world.spawn_batch(parcels().filter(|_| true)));
}

fn renumber(item: &mut Item) {
    item.0.number += 11;
    Point::Body.pass();
}

#[test]
fn in_a_loop_over_rows() {
    inject(&[Point::Body], |world, _| world.query::<&mut Item>().for_each(renumber));
    inject(&[Point::Body], |world, _| world.query::<&mut Item>().par_for_each(renumber));
    inject(&[Point::Body], |world, _| world.run(renumber).unwrap());
}

#[test]
fn in_the_upkeep_of_an_index() {
    // A few arrivals patch the indexes, and many rebuild them.
    for arrivals in [2, 50] {
        inject(&[Point::KeyWith, Point::From], |world, [first, ..]| {
            world.get_mut::<Item>(first).unwrap().0.number = 9;
            world.spawn_batch((0..arrivals).map(parcel));
            drop(world.lookup::<Item, Entity>());
            world.run(|_: Lookup<ByParity>| {}).unwrap();
        });
    }
}

#[test]
fn in_a_rekey() {
    #[index(key = Item, unique, not = Parent)]
    struct Roots;

    let act = |world: &mut World, [.., last]: [Entity; 5]| {
        world.rekey::<Roots, Entity>().set(last, Item(token(7))).unwrap();
    };
    inject_and_check(&[Point::KeyWith, Point::Drop], act, |world, [.., last], _| {
        let number = world.get::<Item>(last).unwrap().0.number();
        assert_eq!(world.lookup::<Roots, Entity>().get(Item(token(number))), Some(last));
    });
}

#[test]
fn in_a_change_filter() {
    let act = |world: &mut World, [first, .., last]: [Entity; 5]| {
        world.get_mut::<Item>(first).unwrap().0.number = 9;
        world.spawn(parcel(5));
        world.despawn(last).unwrap();
        world.run(read_notices).unwrap();
    };
    inject(&[Point::PartialEq, Point::Clone, Point::Drop], act);
}

#[test]
fn in_the_drop_of_an_event() {
    inject(&[Point::Drop], |world, _| {
        world.set_backlog(4);
        world.send(token(0));
        let send = |mut events: EventWriter<Token>| (1..4).for_each(|own| events.send(token(own)));
        world.run((send, read_notices)).unwrap();
        world.send(parcel(0));
        world.run(|mut unheard: EventWriter<(Item, Wrapping)>| unheard.send(parcel(0))).unwrap();
    });
}

#[test]
fn in_a_tick() {
    fn issue(items: Query<Entity, With<Item>>, mut commands: Commands, _: Local<Token>) {
        let new = commands.spawn(parcel(8));
        Point::Body.pass();
        for entity in &items {
            commands.insert(entity, parcel(6));
            commands.remove::<Wrapping>(entity);
        }
        let carried = token(0);
        commands.queue(move |_| _ = carried.read(Point::Queued));
        commands.insert_resource(Stock(token(1)));
        commands.despawn(new);
        commands.insert(new, parcel(0));
    }
    fn always() -> bool {
        Point::Condition.pass();
        true
    }
    let points = [Point::Default, Point::Condition, Point::Body, Point::Queued, Point::Drop];
    let act = |world: &mut World, _| {
        world.add_systems((issue.run_if(always), SyncPoint, |_: &mut World| Point::Body.pass()));
        world.tick().unwrap();
    };
    inject_and_check(&points, act, |world, _, _| world.tick().unwrap());
}

#[test]
fn in_the_drop_of_a_closure_that_was_run() {
    inject(&[Point::Drop], |world, _| {
        let (first, second) = (token(0), token(1));
        world.run((move || _ = first.number(), move || _ = second.number())).unwrap();
    });
}

fn leave_a_label(wrapping: &Wrapping, mut commands: Commands) {
    commands.spawn(Label(token(0)));
    wrapping.0.read(Point::Finalizer);
}

#[test]
fn in_a_finalizer() {
    let changes: [fn(&mut World, Entity); _] = [
        |world, entity| world.despawn(entity).unwrap(),
        |world, entity| drop(world.remove::<Wrapping>(entity)),
        |world, entity| world.run(move |mut commands: Commands| commands.despawn(entity)).unwrap(),
        |world, _| world.clear(),
    ];
    for change in changes {
        let act = |world: &mut World, [root, ..]: [Entity; 5]| {
            world.add_finalizer(leave_a_label);
            change(world, root);
        };
        inject_and_check(&[Point::Finalizer, Point::Drop], act, |world, [root, ..], _| {
            assert!(!world.has::<Wrapping>(root), "the change still happens");
        });
    }
}

#[test]
fn in_the_drop_of_the_world() {
    inject(&[Point::Finalizer, Point::Default, Point::Drop], |world, _| {
        let carried = token(0);
        world.add_finalizer(leave_a_label);
        world.add_systems((|_: Local<Token>| {}, move || _ = carried.number()));
        world.tick().unwrap();
        (0..3).for_each(|number| world.send(token(number)));
        drop(std::mem::take(world));
    });
}

/// Only the drops of the old values come after the point of no return.
fn assert_whole(world: &mut World, _: [Entity; 5], _: Point) {
    assert_eq!(Vec::from_iter(scan(world).iter().map(|item| item.0)), [0, 1, 2, 3, 4]);
    assert_eq!(world.resource::<Stock>().unwrap().0.number(), 0);
}

#[test]
fn in_a_save_or_a_load() {
    for format in Format::ALL {
        let act = |world: &mut World, _| {
            let file = format.save(world).unwrap();
            format.load(world, &file[..file.len() - 2]).unwrap_err();
            format.load(world, &file).unwrap();
        };
        inject_and_check(&[Point::Serialize, Point::Deserialize, Point::Drop], act, assert_whole);
    }
}

#[test]
fn in_a_snapshot_or_a_restore() {
    let act = |world: &mut World, _| {
        let snapshot = world.snapshot().unwrap();
        world.spawn(Label(token(0)));
        world.send(token(0));
        world.restore(&snapshot).unwrap();
    };
    inject_and_check(&[Point::Clone, Point::Drop], act, assert_whole);
}

/// The answers are arbitrary, but each must be a distinct live row. A sanitizer checks the rest.
#[test]
fn a_computed_key_that_is_no_function_of_its_value_stays_memory_safe() {
    #[derive(Component)]
    struct Die(u8);

    #[derive(Component)]
    struct Owner(Box<Option<Entity>>);

    #[derive(Key)]
    struct Roll(u8);

    impl From<&Die> for Roll {
        fn from(die: &Die) -> Self {
            Self(fastrand::u8(..die.0))
        }
    }

    #[index(key = Die as Roll)]
    struct Hashed;

    #[index(key = Die as Roll, sorted)]
    struct Sorted;

    #[index(key = Die as Roll, unique)]
    struct Unique;

    fn assert_distinct<'a>(rows: impl Iterator<Item = (Entity, &'a mut Owner)>) {
        let mut seen = BTreeSet::new();
        for (entity, owner) in rows {
            assert!(seen.insert(entity) && *owner.0.get_or_insert(entity) == entity);
        }
    }

    fastrand::seed(1);
    let (mut world, mut dice) = (World::new(), Vec::new());
    world.set_threads(1);
    for _ in 0..400 {
        let die = || (Die(fastrand::u8(1..=6)), Owner(Box::new(None)));
        dice.extend((0..fastrand::u8(1..5)).map(|_| world.spawn(die())));
        let (some, roll) = (fastrand::usize(..dice.len()), || Roll(fastrand::u8(..6)));
        match fastrand::u8(..5) {
            0 => world.despawn(dice.swap_remove(some)).unwrap(),
            1 => world.insert(dice[some], Global).unwrap(),
            2 => world.query::<&mut Die>().for_each(|_| {}),
            3 => _ = world.rekey::<Unique, Entity>().set(dice[some], Die(200)),
            _ => (0..3).for_each(|_| world.get_mut::<Die>(dice[some]).unwrap().0 = 6),
        }
        assert_distinct(world.lookup::<Hashed, (Entity, &mut Owner)>().find_mut(roll()));
        assert_distinct(world.lookup::<Sorted, (Entity, &mut Owner)>().iter_mut());
        assert_distinct(world.lookup::<Unique, (Entity, &mut Owner)>().find_mut(roll()));
    }
}

#[test]
fn in_the_cleaning_up_of_relations() {
    in_some! {
        #[derive(Component)]
        #[relation]
        struct Aims(#[target] Entity, Token);
    }

    #[derive(Component)]
    #[relation(on_despawn = despawn)]
    struct Rides(Entity);

    let act = |world: &mut World, [root, _, leaf, rider, other]: [Entity; 5]| {
        world.add_finalizer(|aims: &Aims| _ = aims.1.read(Point::Finalizer));
        world.insert(rider, (Rides(leaf), Aims(root, token(0)))).unwrap();
        world.insert(other, Aims(rider, token(0))).unwrap();
        world.despawn(root).unwrap();
    };
    inject_and_check(&[Point::Finalizer, Point::Drop], act, |world, _, _| {
        assert_eq!((world.len(), world.query::<&Aims>().len()), (1, 0));
    });
}
