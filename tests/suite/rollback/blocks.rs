//! Snapshots share blocks. Each one, restored in any order and into any world, equals a full copy that
//! was made beside it. One action lies between two snapshots as a rule, so no mark hides the lack of another.

use crate::common::{count_from_env, list};
use ecs::dynamic::{ComponentId, ComponentSpec, Schema, Value};
use ecs::prelude::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

macro_rules! parts {
    ($($item:item)*) => {$(
        #[derive(Component, Debug, Serialize, Deserialize)]
        #[component(clone, save)]
        $item
    )*};
}

parts! {
    #[derive(Clone, Copy)] #[index(sorted)] struct Number(u32);
    // Its blocks are short.
    #[derive(Clone, Copy)] struct Wide([u64; 32]);
    #[derive(Clone)] struct Text(String);
    #[derive(Clone, Copy)] #[component(sparse)] struct Rare(u32);
    #[derive(Clone)] #[component(sparse)] struct RareText(String);
    #[derive(Clone)] #[relation] struct Likes(Vec<Entity>);
    // It is a key value, and yet changes behind a `&`.
    struct Counter(u8, #[key(skip)] AtomicU32);
}

#[index(key = Rare)]
struct ByRare;

#[index(with = Rare)]
struct AllRare;

#[index(with = Wide)]
struct AllWide;

impl Clone for Counter {
    fn clone(&self) -> Self {
        Self(self.0, self.1.load(Relaxed).into())
    }
}

#[derive(Component)]
#[component(transient)]
struct Sprite;

/// The ids that it takes during a restore are given out again.
#[finalizer]
fn spawn_in_vain(_: &Sprite, mut commands: Commands, cause: Cause) {
    if cause == Cause::Rewound {
        commands.spawn(());
    }
}

/// All that a snapshot must bring back, in the order of iteration.
#[derive(PartialEq, Debug)]
struct FullCopy {
    rows: Vec<(Entity, u64)>,
    /// The members of some indexes, which must hear of what a restore writes.
    members: [Vec<Entity>; 3],
    /// What a scope sees, which is mostly what is under a `Global`.
    in_scope: Vec<Entity>,
    /// It keeps a record of its own, which must hear of what a restore writes too.
    checksum: u64,
}

fn full_copy(world: &World) -> FullCopy {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let values = world.query::<(
        (Entity, Option<&Parent>, Option<&Number>, Option<&Wide>, Option<&Text>),
        (Option<&Rare>, Option<&RareText>, Option<&Likes>, Option<&Counter>),
    )>();
    let mana = mana(world);
    let rows = values.iter().map(|((entity, parent, number, wide, text), rest)| {
        let (rare, rare_text, likes, counter) = rest;
        // This goes by way of the entity table.
        assert_eq!(values.get(entity).unwrap().0.0, entity);
        let all = (
            (parent, list(world.children(entity)), world.get_dynamic(entity, mana).is_ok()),
            (number.map(|one| one.0), wide.map(|one| one.0[31]), text.map(|one| &one.0)),
            (rare.map(|one| one.0), rare_text.map(|one| &one.0), likes.map(|one| &one.0)),
            counter.map(|one| one.1.load(Relaxed)),
            world.get_dynamic(entity, mana).ok().map(|value| value.to_string()),
        );
        (entity, BuildHasherDefault::<DefaultHasher>::new().hash_one(all))
    });
    let members = [
        list(world.lookup::<Number, Entity>().iter()),
        list(world.lookup::<AllRare, Entity>().iter()),
        list(world.lookup::<AllWide, Entity>().iter()),
    ];
    let scope = world.scope(members[0][0]).unwrap();
    let (in_scope, checksum) = (list(scope.query::<Entity>().iter()), world.checksum().unwrap());
    FullCopy { rows: rows.collect(), members, in_scope, checksum }
}

fn mana(world: &World) -> ComponentId {
    world.component_id("mana").unwrap()
}

fn blank() -> World {
    let mut world = World::new();
    world.set_threads(1);
    world.register_dynamic(ComponentSpec::new("mana", Schema::U32).save().cloned()).unwrap();
    world.register_bundle::<(Number, Wide, Text, Rare, RareText, Likes, Counter)>();
    world.add_finalizer(spawn_in_vain);
    world
}

fn populate(world: &mut World) {
    let text = |number: u32| number.to_string();
    let plain = world.spawn_batch((0..2100).map(|at| (Number(at), Rare(at)))).to_vec();
    let rich = |at| {
        (
            Number(at),
            Wide([0; 32]),
            Text(text(at)),
            RareText(text(at)),
            Likes(vec![plain[at as usize]]),
        )
    };
    let rich = world.spawn_batch((0..200).map(rich)).to_vec();
    world.insert(plain[1], Global).unwrap();
    for (at, &entity) in rich.iter().enumerate().step_by(10) {
        world.set_parent(entity, plain[at % 3]).unwrap();
        world.insert(plain[5 * at], (Counter(0, 0.into()), Sprite)).unwrap();
        world.insert_dynamic(plain[5 * at], mana(world), Value::from(1_u32)).unwrap();
    }
}

/// One way of writing or moving.
type Action = fn(&mut World, &mut Rng);

/// An entity that has a `T`, or else one that is dead.
fn with<T: Component>(world: &World, rng: &mut Rng) -> Entity {
    let all = list(world.query_filtered::<Entity, With<T>>().iter());
    rng.choice(all).unwrap_or(Entity::from_bits(u64::MAX >> 1 << 32).unwrap())
}

const ACTIONS: &[Action] = &[
    |world, rng| _ = world.get_mut::<Number>(with::<Number>(world, rng)).map(|mut one| one.0 += 1),
    |world, rng| _ = world.get_mut::<Wide>(with::<Wide>(world, rng)).map(|mut one| one.0[31] += 1),
    |world, rng| _ = world.get_mut::<Rare>(with::<Rare>(world, rng)).map(|mut one| one.0 += 1),
    |world, rng| {
        let entity = with::<Text>(world, rng);
        _ = world.query::<&mut Text>().get_mut(entity).map(|text| text.0.push('q'));
    },
    |world, _| world.query::<&mut Text>().iter_mut().for_each(|text| text.0.push('i')),
    |world, _| world.query::<&mut RareText>().iter_mut().for_each(|text| text.0.push('s')),
    |world, _| world.run(|wide: &mut Wide| wide.0[31] += 1).unwrap(),
    |world, rng| {
        let mut found = world.lookup::<Number, &mut Rare>();
        found.find_mut(Number(rng.u32(..1000))).for_each(|rare| rare.0 += 1);
    },
    |world, rng| {
        let (entity, key) = (with::<Number>(world, rng), Number(rng.u32(..)));
        world.run_once(move |mut numbers: Rekey<Number>| _ = numbers.set(entity, key)).unwrap();
    },
    |world, rng| {
        _ = world.get::<Counter>(with::<Counter>(world, rng)).map(|one| one.1.fetch_add(1, Relaxed))
    },
    |world, rng| _ = world.insert(with::<Text>(world, rng), Text(rng.u32(..).to_string())),
    |world, rng| _ = world.insert(with::<Rare>(world, rng), Rare(rng.u32(..))),
    |world, rng| {
        _ = world.insert_dynamic(with::<Counter>(world, rng), mana(world), Value::from(rng.u32(..)))
    },
    |world, rng| _ = world.insert(with::<Text>(world, rng), Rare(7)),
    |world, rng| _ = world.insert(with::<Rare>(world, rng), RareText("new".into())),
    |world, rng| _ = world.remove::<Rare>(with::<Rare>(world, rng)),
    |world, rng| _ = world.remove::<RareText>(with::<RareText>(world, rng)),
    |world, rng| _ = world.insert(with::<Rare>(world, rng), Wide([1; 32])),
    |world, rng| _ = world.remove::<Text>(with::<Text>(world, rng)),
    |world, rng| _ = world.insert(with::<Number>(world, rng), Sprite),
    |world, rng| _ = world.spawn((Number(rng.u32(..)), Rare(1))),
    |world, rng| _ = world.spawn_batch((0..rng.u32(..1100)).map(Number)),
    |world, rng| _ = world.despawn(with::<Number>(world, rng)),
    // Its admirer is written.
    |world, rng| {
        let liked = world.get::<Likes>(with::<Likes>(world, rng)).map(|likes| likes.0.clone());
        liked.into_iter().flatten().for_each(|entity| _ = world.despawn(entity));
    },
    // The rows are as before, but the ids have moved on.
    |world, _| {
        let [one, other] = [(); 2].map(|()| world.spawn(Number(0)));
        [one, other].into_iter().for_each(|entity| world.despawn(entity).unwrap());
    },
    // The last row is replaced.
    |world, _| {
        let last = world.query::<(Entity, &Rare)>().iter().last().map(|row| row.0);
        last.inspect(|&last| world.despawn(last).unwrap());
        world.spawn((Number(1), Rare(2)));
    },
    |world, rng| _ = world.set_parent(with::<Text>(world, rng), with::<Rare>(world, rng)),
    |world, _| {
        let first = world.query::<(Entity, &Parent)>().iter().next().map(|row| (row.0, row.1.0));
        first.inspect(|&(child, parent)| world.set_parent(child, parent).unwrap());
    },
    |world, rng| {
        let children = list(world.query_filtered::<Entity, With<Parent>>().iter());
        rng.choice(children).inspect(|&child| world.detach(child).unwrap());
    },
    |world, rng| {
        let (entity, number) = (with::<Number>(world, rng), world.component_id("Number").unwrap());
        _ = world.set_reflected(entity, number, rng.u32(..).into());
    },
    |world, rng| _ = world.clone_entity(with::<Text>(world, rng)),
    |world, rng| _ = world.move_to(with::<Text>(world, rng), &mut World::new()),
    |world, rng| {
        let parents = list(world.query::<&Parent>().iter().map(Parent::get));
        let Some(parent) = rng.choice(parents) else { return };
        _ = world.remove::<Global>(parent).map_err(|_| world.insert(parent, Global));
    },
    |world, _| world.shrink_to_fit(),
    |world, _| {
        let mut file = Vec::new();
        world.save_as(Format::Binary, &mut file).unwrap();
        world.spawn_batch((0..50).map(Number));
        world.query::<&mut Number>().iter_mut().for_each(|number| number.0 += 1);
        let _between = world.snapshot().unwrap();
        world.load_as(Format::Binary, &file[..]).unwrap();
    },
    |world, _| {
        world.clear();
        populate(world);
    },
];

struct Kept {
    snapshot: Snapshot,
    copy: FullCopy,
    /// What the next spawns get.
    ids: [Entity; 3],
}

fn next_ids(world: &mut World) -> [Entity; 3] {
    [(); 3].map(|()| world.spawn(()))
}

#[track_caller]
fn go_back(world: &mut World, kept: &Kept, with_ids: bool, place: &str) {
    world.restore(&kept.snapshot).unwrap();
    assert!(full_copy(world) == kept.copy, "{place}");
    if with_ids {
        assert_eq!(next_ids(world), kept.ids, "{place}");
        world.restore(&kept.snapshot).unwrap();
    }
}

fn keep(world: &mut World, place: &str) -> Kept {
    let (snapshot, copy) = (world.snapshot().unwrap(), full_copy(world));
    let kept = Kept { snapshot, copy, ids: next_ids(world) };
    go_back(world, &kept, false, place);
    kept
}

#[test]
fn any_snapshot_brings_back_a_full_copy_in_any_world() {
    for seed in 0..count_from_env("ECS_ROLLBACK_TRIALS", 12).div_ceil(6) {
        let (mut rng, mut world, mut other) = (Rng::with_seed(seed), blank(), blank());
        populate(&mut world);
        let mut all = vec![keep(&mut world, "at first")];
        let mut order = list(0..ACTIONS.len());
        rng.shuffle(&mut order);
        for number in order {
            let (place, action) = (format!("seed {seed}, action {number}"), ACTIONS[number]);
            // A restore must undo it, and a snapshot must take it in.
            action(&mut world, &mut rng);
            go_back(&mut world, all.last().unwrap(), true, &place);
            action(&mut world, &mut rng);
            let newest = keep(&mut world, &place);
            go_back(&mut other, &newest, true, &place);
            go_back(&mut world, &all[rng.usize(..all.len())], rng.bool(), &place);
            if rng.bool() {
                go_back(&mut world, &newest, true, &place);
                all.push(newest);
            } else {
                // History forks, in this world or in the other.
                if rng.u8(..4) == 0 {
                    std::mem::swap(&mut world, &mut other);
                }
                (0..3).for_each(|_| ACTIONS[rng.usize(..ACTIONS.len())](&mut world, &mut rng));
                all.extend([newest, keep(&mut world, &place)]);
            }
            if all.len() > 6 {
                all.remove(rng.usize(..all.len() - 1));
            }
        }
    }
}

#[test]
fn a_clone_that_panics_leaves_the_world_and_later_snapshots_right() {
    use std::sync::atomic::AtomicBool;
    static BREAKS: AtomicBool = AtomicBool::new(false);
    #[derive(Component)]
    #[component(clone)]
    struct Fragile(u32);
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(!BREAKS.swap(false, Relaxed), "broken");
            Self(self.0)
        }
    }
    let mut world = World::new();
    let entity = world.spawn((Number(0), Fragile(0)));
    let set = |world: &mut World, to| world.insert(entity, (Number(to), Fragile(to))).unwrap();
    let get = |world: &World| {
        (world.get::<Number>(entity).unwrap().0, world.get::<Fragile>(entity).unwrap().0)
    };
    let zero = world.snapshot().unwrap();
    set(&mut world, 1);
    BREAKS.store(true, Relaxed);
    crate::common::panic_message(|| _ = world.snapshot());
    let one = world.snapshot().unwrap();
    set(&mut world, 2);
    BREAKS.store(true, Relaxed);
    crate::common::panic_message(|| _ = world.restore(&zero));
    assert_eq!(get(&world), (2, 2));
    for (snapshot, expected) in [(&one, (1, 1)), (&zero, (0, 0))] {
        world.restore(snapshot).unwrap();
        assert_eq!(get(&world), expected);
    }
}

/// A snapshot shares the blocks of an index's keys too.
#[test]
fn after_a_restore_a_lookup_has_changed_just_where_its_members_have() {
    fn has_changed(world: &mut World) -> [bool; 2] {
        let look = |dense: Lookup<Number>, sparse: Lookup<ByRare>, mut seen: ResMut<Verdict>| {
            seen.0 = [dense.changed(), sparse.changed()];
        };
        world.run(look).unwrap();
        world.resource::<Verdict>().unwrap().0
    }
    #[derive(Resource)]
    #[resource(transient)]
    struct Verdict([bool; 2]);

    fn set(world: &mut World, entities: &[Entity], to: u32) {
        entities.iter().for_each(|&entity| world.insert(entity, (Number(to), Rare(to))).unwrap());
    }
    let ways: [fn(&mut World, &[Entity]); 4] = [
        |world, all| set(world, &[all[1500]], 0),
        |world, all| set(world, &[all[3], all[2050]], 1),
        |world, _| {
            world.run((|dense: &mut Number| dense.0 = 2, |sparse: &mut Rare| sparse.0 = 2)).unwrap()
        },
        |world, all| {
            world.despawn(all[7]).unwrap();
            world.spawn((Number(7), Rare(7)));
        },
    ];
    for (number, way) in ways.into_iter().enumerate() {
        let mut world = World::new();
        world.insert_resource(Verdict([false; 2]));
        let all = world.spawn_batch((0..2100).map(|at| (Number(at), Rare(at)))).to_vec();
        has_changed(&mut world);
        let before = world.snapshot().unwrap();
        world.restore(&before).unwrap();
        way(&mut world, &all);
        assert_eq!(has_changed(&mut world), [true; 2], "way {number}");
        let after = world.snapshot().unwrap();
        for snapshot in [&after, &before, &after] {
            set(&mut world, &[all[0], all[1024], all[2048]], 9);
            has_changed(&mut world);
            world.restore(snapshot).unwrap();
            assert_eq!(has_changed(&mut world), [false; 2], "way {number}");
        }
    }
}

#[test]
fn a_checksum_hears_of_slots_that_a_restore_cut_off_and_spawns_made_again() {
    let (mut world, mut steady) = (World::new(), World::new());
    let empty = world.snapshot().unwrap();
    let guessed = world.spawn_batch((0..5000).map(Number)).to_vec();
    world.despawn(guessed[2500]).unwrap();
    world.checksum().unwrap();
    world.restore(&empty).unwrap();
    for world in [&mut world, &mut steady] {
        world.spawn_batch((0..5000).map(Number));
    }
    assert_eq!(world.checksum(), steady.checksum());
}
