//! Telling whether two worlds agree, and where they do not.

use super::format::Format;
use super::sample::*;
use crate::common::{A, assert_mentions, caught, list, panic_message, world_of};
use ecs::dynamic::{ComponentSpec, Schema, Value};
use ecs::prelude::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::{HashMap, HashSet};

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, Serialize, Deserialize)] #[component(save, clone)] $item
    )*};
}

components! {
    struct Kept<T>(T);
    struct Cargo { count: usize, goods: HashMap<String, Option<i16>>, mass: f32 }
    #[derive(Copy)] struct Speed([f32; 4]);
    #[derive(Copy)] #[component(sparse)] struct Soaked(u8);
    #[component(thread = "render")] struct Model(u8);
}

fn differences(ours: &World, theirs: &World) -> Vec<String> {
    let all = list(ours.diff(theirs).unwrap().iter().map(Difference::to_string));
    assert_eq!(all.is_empty(), ours.checksum().unwrap() == theirs.checksum().unwrap(), "{all:?}");
    all
}

/// The sample, with a map, a `usize`, a NaN, a sparse value and a second child.
fn fixed() -> World {
    let mut world = sample();
    let goods = [("tea", Some(-3)), ("salt", None)].map(|(name, count)| (name.into(), count));
    let cart = world.spawn((Cargo { count: 2, goods: goods.into(), mass: f32::NAN }, Soaked(1)));
    world.set_parent(cart, named(&world, "ada").unwrap()).unwrap();
    world
}

#[test]
fn a_fixed_world_has_one_checksum_on_every_platform() {
    assert_eq!(fixed().checksum(), Ok(1_245_570_068_829_399_856));
}

#[test]
fn a_save_and_a_load_keep_it() {
    for format in Format::ALL {
        let mut loaded = blank();
        loaded.checksum().unwrap();
        format.load(&mut loaded, &sample_file(format)).unwrap();
        assert_eq!(differences(&loaded, &sample()), [""; 0]);
    }
}

#[test]
fn any_one_change_changes_it_and_is_named() {
    type Change = fn(&mut World, [Entity; 4]);
    fn cargo(world: &World, cart: Entity) -> RefMut<'_, Cargo> {
        world.get_mut::<Cargo>(cart).unwrap()
    }
    let changes: [(Change, &[&str]); 13] = [
        (
            |w, [ada, ..]| w.get_mut::<Pos>(ada).unwrap().x = 1.5,
            &["entity 1v2, Pos.x: 1.5 against 0.1"],
        ),
        (|w, [.., cart]| cargo(w, cart).mass = 0.0, &["entity 3v2, Cargo.mass: 0.0 against NaN"]),
        (
            |w, [.., cart]| _ = cargo(w, cart).goods.insert("tea".into(), Some(4)),
            &["entity 3v2, Cargo.goods[\"tea\"]: 4 against -3"],
        ),
        (
            |w, [.., cart]| _ = cargo(w, cart).goods.insert("a\n".into(), None),
            &["entity 3v2, Cargo.goods[\"a\\n\"]: None against nothing"],
        ),
        (|w, [.., cart]| _ = w.remove::<Soaked>(cart), &["entity 3v2, Soaked: nothing against 1"]),
        (|w, [_, dog, ..]| _ = w.insert(dog, Hero), &["entity 4v1, Hero: () against nothing"]),
        (
            |w, [_, dog, ..]| _ = w.insert(dog, Order::Rest),
            &["entity 4v1, Order: Rest against Follow(\"1v2\")"],
        ),
        (|w, _| w.resource_mut::<Turn>().unwrap().0 += 1, &["Turn: 13 against 12"]),
        (
            |w, [ada, dog, ..]| _ = w.set_parent(dog, ada),
            &["entity 1v2, children[0]: 3v2 against 4v1"],
        ),
        (
            |w, [_, _, flea, _]| _ = w.detach(flea),
            &[
                "entity 4v1, children[0]: nothing against 5v1",
                "entity 5v1, parent: nothing against 4v1",
            ],
        ),
        (
            |w, _| _ = w.spawn(()),
            &["future ids[0]: 8v1 against 2v2", "entity 2v2, id: alive against nothing"],
        ),
        (|w, _| _ = crate::common::dead_entity(w), &["future ids[0]: 2v3 against 2v2"]),
        (|w, [.., cart]| cargo(w, cart).mass = -f32::from_bits(f32::NAN.to_bits() + 1), &[]),
    ];
    for (change, expected) in changes {
        let mut world = fixed();
        let [ada, dog, flea] =
            ["ada", "Zoë's \"dog\"", "flea"].map(|name| named(&world, name).unwrap());
        let cart = world.children(ada).last().unwrap();
        world.checksum().unwrap();
        change(&mut world, [ada, dog, flea, cart]);
        assert_eq!(differences(&world, &fixed()), expected);
    }
}

#[test]
fn no_two_sets_of_flipped_signs_or_exchanged_values_agree() {
    let mut seen = HashSet::new();
    for signs in 0..256 {
        let speed = |row: u32| {
            Speed([0, 1, 2, 3].map(|at| 1.0 - (signs >> (4 * row + at) & 1) as f32 * 2.0))
        };
        assert!(seen.insert(world_of([speed(0), speed(1)]).0.checksum().unwrap()));
    }
    let apart = |a, b| world_of([(Kept::<u8>(a), Soaked(b))]).0;
    assert_eq!(differences(&apart(1, 2), &apart(2, 1)).len(), 2);
}

#[test]
fn the_order_of_free_ids_counts_and_that_of_rows_does_not() {
    let freed = |order: [usize; 3]| {
        let (mut world, all) = world_of([(); 3]);
        order.into_iter().for_each(|at| world.despawn(all[at]).unwrap());
        world
    };
    assert_eq!(
        differences(&freed([0, 1, 2]), &freed([1, 0, 2])),
        ["future ids[1]: 2v2 against 1v2"]
    );

    let [(mut moved, [first, _]), (still, _)] = [(); 2].map(|()| world_of([Model(1), Model(2)]));
    moved.insert(first, Hero).unwrap();
    moved.remove::<Hero>(first).unwrap();
    assert_eq!(differences(&moved, &still), [""; 0]);
}

#[test]
fn a_map_counts_in_any_order_and_a_list_in_its_own() {
    let map = || {
        world_of([Kept(HashMap::<u8, _>::from_iter((0..99_u8).map(|n| (n, n.checked_sub(50)))))]).0
    };
    assert_eq!(differences(&map(), &map()), [""; 0]);
    let kept = |list: [u8; 3]| world_of([Kept(list.to_vec())]).0;
    let expected = ["[0]: 1 against 3", "[2]: 3 against 1"]
        .map(|end| format!("entity 1v1, Kept<Vec<u8>>{end}"));
    assert_eq!(differences(&kept([1, 2, 3]), &kept([3, 2, 1])), expected);

    let dynamic = |schema: fn(Box<Schema>) -> Schema,
                   value: fn(Vec<Value>) -> Value,
                   items: [u8; 2]| {
        let (mut world, [entity]) = world_of([()]);
        let id =
            world.register_dynamic(ComponentSpec::new("bag", schema(Schema::U8.into())).save());
        world.insert_dynamic(entity, id.unwrap(), value(items.map(Value::from).into())).unwrap();
        world
    };
    let sets = [[1, 2], [2, 1]].map(|items| dynamic(Schema::Set, Value::Set, items));
    let lists = [[1, 2], [2, 1]].map(|items| dynamic(Schema::List, Value::List, items));
    assert_eq!([sets, lists].map(|[one, other]| differences(&one, &other).len()), [0, 2]);
}

#[test]
fn what_equal_worlds_could_differ_in_is_refused() {
    components! {
        struct Visited(Option<HashSet<u8>>);
        struct Cached(u8, #[serde(skip)] HashSet<u8>);
    }
    #[track_caller]
    fn assert_refused(value: impl Component + Bundle, words: &[&str]) {
        let (mut world, [entity]) = world_of([value]);
        assert_mentions(world.checksum().unwrap_err(), words);
        assert_mentions(World::new().diff(&world).unwrap_err(), words);
        world.despawn(entity).unwrap();
        let mut other = World::new();
        crate::common::dead_entity(&mut other);
        assert_eq!(differences(&world, &other), [""; 0]);
    }
    fn hidden<T: Serialize + DeserializeOwned + Clone>(value: T) -> Kept<Vec<T>> {
        Kept(vec![value])
    }
    assert_refused(A(1), &["`A`", "`save`"]);
    assert_refused(Visited(None), &["`Visited`", "`BTreeSet`"]);
    assert_refused(hidden(Visited(Some([1].into()))), &["`HashSet`"]);
    let cached = |hit| world_of([Cached(1, [hit].into())]).0;
    assert_eq!(differences(&cached(1), &cached(2)), [""; 0]);
}

#[test]
fn a_hashed_order_is_refused_under_any_name() {
    type Set = HashSet<u8>;
    type Map = HashMap<u8, u8>;
    fn members<S: serde::Serializer>(set: &Set, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(set.iter().copied())
    }
    fn pairs<S: serde::Serializer>(map: &Map, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(map)
    }
    components! {
        struct Aliased(Set);
        struct Members(#[serde(serialize_with = "members")] Set);
        struct Pairs(#[serde(serialize_with = "pairs")] Map);
    }
    let worlds = [
        world_of([Aliased([1].into())]).0,
        world_of([Kept(hashbrown::HashSet::<u8>::from([1]))]).0,
        world_of([Members([1].into())]).0,
        world_of([Pairs([(1, 1)].into())]).0,
    ];
    assert_eq!(worlds.map(|world| world.checksum().is_err()), [true; 4]);
    assert!(world_of([Kept(vec![Map::from([(1, 1)])])]).0.checksum().is_ok());
}

thread_local!(static WRITTEN: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

#[derive(Component, Clone, Copy, Deserialize)]
#[component(save, clone)]
struct Tallied(u8);

impl Serialize for Tallied {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        WRITTEN.set(WRITTEN.get() + 1);
        assert_ne!(self.0, 13, "unlucky");
        to.serialize_u8(self.0)
    }
}

#[test]
fn only_the_blocks_that_changed_are_read_again() {
    let mut world = World::new();
    let all = world.spawn_batch((0..20_000).map(|_| Tallied(0))).to_vec();
    let read = |world: &World| world.checksum().map(|_| WRITTEN.replace(0)).unwrap();
    assert_eq!([read(&world), read(&world)], [20_000, 0]);
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Tallied>(all[9000]).unwrap().0 = 1;
    assert!((1..=2048).contains(&read(&world)));
    world.restore(&snapshot).unwrap();
    assert!((1..=2048).contains(&read(&world)));
}

#[test]
fn a_value_that_changes_behind_a_shared_reference_is_seen() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Guarded(std::sync::Mutex<u8>);

    let (world, [entity]) = world_of([Guarded(1.into())]);
    let before = world.checksum().unwrap();
    *world.get::<Guarded>(entity).unwrap().0.lock().unwrap() = 2;
    assert_ne!(world.checksum().unwrap(), before);
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "it catches a panic")]
fn it_is_right_after_a_panic() {
    let (world, [entity]) = world_of([Tallied(1)]);
    let before = world.checksum().unwrap();
    let mut value = world.get_mut::<Tallied>(entity).unwrap();
    value.0 = 13;
    assert!(caught(|| _ = world.checksum()).is_some());
    drop(value);
    assert_mentions(panic_message(|| _ = world.checksum()), &["unlucky"]);
    world.get_mut::<Tallied>(entity).unwrap().0 = 1;
    assert_eq!(world.checksum(), Ok(before));
}

#[test]
fn after_any_history_it_is_that_of_a_fresh_copy() {
    #[derive(Component)]
    #[component(transient)]
    struct Glow;

    for seed in 0..3 {
        let (mut world, rng) = (World::new(), &mut Rng::with_seed(seed));
        world.spawn_batch((0..300).map(|_| Speed([0.0; 4])));
        let mut snapshots = vec![world.snapshot().unwrap()];
        for step in 0..120 {
            let all = list(&world.query_filtered::<Entity, Allow<Disabled>>());
            let ordinary = list(all.iter().copied().filter(|entity| !entity.is_transient()));
            // Few parents, so that they have many children.
            let parent = *ordinary.iter().min().unwrap();
            let entity = ordinary[rng.usize(1..ordinary.len())];
            match rng.u8(..14) {
                0 => _ = world.spawn_batch((0..rng.u32(..99)).map(Kept)),
                1 if entity != parent => _ = world.despawn(entity),
                2 => _ = world.insert(entity, Soaked(rng.u8(..))),
                3 => {
                    _ = all
                        .iter()
                        .find(|&&wet| world.has::<Soaked>(wet))
                        .map(|&wet| world.remove::<Soaked>(wet))
                }
                4 => _ = world.remove::<Speed>(entity),
                5 => _ = world.get_mut::<Speed>(entity).map(|mut speed| speed.0[1] += 1.0),
                6 => world.query::<&mut Soaked>().iter_mut().for_each(|wet| wet.0 ^= 1),
                7 | 8 => _ = world.set_parent(entity, parent),
                9 => _ = world.spawn_child(parent, (Glow, Transient)),
                10 => {
                    _ = rng.choice(list(world.children(parent))).map(|child| world.despawn(child))
                }
                11 => snapshots.push(world.snapshot().unwrap()),
                12 => world.restore(&snapshots[rng.usize(..snapshots.len())]).unwrap(),
                _ if entity != parent => _ = world.disable(entity),
                _ => {}
            }
            let mut copy = World::new();
            copy.register::<Kept<u32>>();
            Format::Postcard.load(&mut copy, &Format::Postcard.save(&world).unwrap()).unwrap();
            assert_eq!(
                world.checksum(),
                copy.checksum(),
                "seed {seed}, step {step}: {:?}",
                world.diff(&copy)
            );
        }
    }
}
