//! Keys with an `each(..)` part.

use crate::common::*;
use ecs::dynamic::{ComponentSpec, IndexSpec, Schema, Value};
use ecs::prelude::*;
use std::collections::{BTreeSet, HashSet};

#[derive(Key, Clone, Copy, Debug, PartialEq)]
struct Tile(i32, i32);

#[derive(Component)]
struct Footprint(Vec<Tile>);

#[index(key = each(Footprint), unique)]
struct Buildings;

fn footprint<const N: usize>(xs: [i32; N]) -> Footprint {
    Footprint(xs.map(|x| Tile(x, 0)).into())
}

#[test]
fn a_tile_that_is_listed_twice_is_found_once_and_then_not_at_all() {
    #[index(key = each(Footprint))]
    struct Tiles;

    let (world, [hut]) = world_of([(footprint([1, 2, 1]), A(0))]);
    let mut tiles = world.lookup::<Tiles, &mut A>();
    assert_eq!((tiles.find_mut(Tile(1, 0)).count(), tiles.len()), (1, 2));
    drop(tiles);
    world.get_mut::<Footprint>(hut).unwrap().0.clear();
    let tiles = world.lookup::<Tiles, Entity>();
    assert_eq!((tiles.find(Tile(1, 0)).count(), tiles.len(), tiles.row(hut)), (0, 0, Some(hut)));
}

#[test]
fn every_kind_of_list_has_elements() {
    #[derive(Component)]
    struct Boxed(Box<[u8]>);
    #[derive(Component)]
    struct Array([u8; 2], #[key(skip)] ());
    #[derive(Component)]
    struct Maybe<T>(Option<T>);
    #[derive(Component)]
    struct Ordered(BTreeSet<u8>);
    #[derive(Component)]
    struct Words {
        all: HashSet<String>,
    }
    #[derive(Component)]
    struct Span(u8, u8);
    impl IntoIterator for &Span {
        type Item = u8;
        type IntoIter = std::ops::Range<u8>;

        fn into_iter(self) -> Self::IntoIter {
            self.0..self.1
        }
    }

    let words = Words { all: ["one".into(), "two".into()].into() };
    let (mut world, [one]) = world_of([(
        Boxed([1, 2].into()),
        Array([2, 2], ()),
        Maybe(Some(2_u8)),
        Ordered([2].into()),
        words,
        Span(0, 3),
    )]);
    macro_rules! finds {
        ($key:expr, $len:literal, $($part:tt)*) => {{
            #[index(key = each($($part)*))]
            struct Each;
            let each = world.lookup::<Each, Entity>();
            assert_eq!((list(each.find($key)), each.len()), (vec![one], $len));
        }};
    }
    finds!(2, 2, Boxed);
    finds!(2, 1, Array);
    finds!(2, 1, Maybe<u8>);
    finds!(2, 1, Ordered);
    finds!("two", 2, Words);
    finds!(2, 3, Span as u8);

    let words = world.declare_index(IndexSpec::new().each(world.register::<Words>())).unwrap();
    assert_eq!(list(world.lookup_dynamic(words).unwrap().find(&["one".into()]).unwrap()), [one]);
}

#[test]
fn a_member_is_hidden_and_reported_only_under_the_keys_that_it_shares() {
    let (mut world, [hut, barn]) = world_of([footprint([1, 2]), footprint([2, 3])]);
    let owners = |world: &World| {
        list(world.lookup::<Buildings, Entity>().get_many([1, 2, 3].map(|x| Tile(x, 0))))
    };
    assert_eq!(owners(&world), [Some(hut), Some(hut), Some(barn)]);
    assert_eq!(list(world.lookup::<Buildings, Entity>().duplicates()), [(hut, barn)]);
    let [Failure::Duplicate { key, kept, hidden, .. }] = &failures(world.run(()))[..] else {
        panic!("one is shared")
    };
    assert_eq!((&**key, *kept, *hidden), ("(2, 0)", hut, barn));

    world.get_mut::<Footprint>(barn).unwrap().0.push(Tile(4, 0));
    world.insert(barn, Tag).unwrap();
    assert_eq!(world.lookup::<Buildings, Entity>().len(), 4);
    assert_eq!(world.index_stats::<Buildings>().unwrap().entries, 5);
    world.run(()).expect("it still stands, and was reported");

    let mut buildings = world.rekey::<Buildings, Entity>();
    assert_eq!(buildings.set(hut, footprint([1, 3])), Err(RekeyError::Taken(barn)));
    assert_eq!(buildings.set(hut, footprint([0, 1])), Ok(()));
    assert_eq!(buildings.get(Tile(2, 0)), Some(barn));
}

#[test]
fn a_scope_counts_and_finds_its_own_entries() {
    #[index(key = each(Footprint), sorted)]
    struct Tiles;

    let mut world = World::new();
    let all = world.spawn_batch((0..500).map(|_| footprint([1, 2]))).to_vec();
    let tiles = world.lookup::<Tiles, Entity>();
    let scoped = tiles.within(all[7]);
    assert_eq!((scoped.len(), list(scoped.iter())), (2, vec![all[7]; 2]));
    assert_eq!(list(scoped.find(Tile(2, 0))), [all[7]]);
}

#[test]
fn a_dynamic_set_has_elements() {
    let (mut world, [one]) = world_of([Tag]);
    let tags =
        world.register_dynamic(ComponentSpec::new("tags", Schema::set(Schema::String))).unwrap();
    let index = world.declare_index(IndexSpec::new().each(tags).unique().sorted()).unwrap();
    world.insert_dynamic(one, tags, Value::Set(vec!["red".into(), "big".into()])).unwrap();
    let tagged = world.lookup_dynamic(index).unwrap();
    assert_eq!(tagged.get(&["red".into()]), Ok(Some(one)));
    assert_eq!(list(tagged.find(&[]).unwrap()), [one, one]);
    assert_mentions(tagged.rank(one).unwrap_err(), &["each(tags)", "rank"]);
}

#[test]
fn lists_and_sparse_members_agree_with_a_scan_through_random_changes() {
    #[derive(Component)]
    struct Codes(Vec<u8>);
    #[derive(Component)]
    struct Name(String);
    #[derive(Component)]
    #[component(sparse)]
    struct Rare(u8);
    #[index(key = (A, desc(each(Codes)), Name), sorted)]
    struct Between;
    #[index(key = (each(Codes), Rare))]
    struct Hashed;
    #[index(key = (each(Codes), A, Name), unique, not = Rare)]
    struct Unique;
    #[index(key = Rare, unique)]
    struct OnePerRare;
    #[index(key = A, sorted, with = Rare)]
    struct RareByA;

    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(2));
    let codes = |rng: &mut fastrand::Rng| Codes(list((0..rng.u8(..7)).map(|_| rng.u8(..9))));
    for _ in 0..count_from_env("ECS_MODEL_STEPS", 12_000) / 80 {
        let all = list(world.query::<Entity>().iter());
        for _ in 0..[1, 1, 5, 20, 150][rng.usize(..5)] {
            let entity = rng.choice(&all).copied().filter(|&own| world.contains(own));
            match (rng.u8(..9), entity) {
                (0, Some(entity)) => world.despawn(entity).unwrap(),
                (1, Some(entity)) => world.insert(entity, Tag).unwrap(),
                (2, Some(entity)) => world.insert(entity, Rare(rng.u8(..4))).unwrap(),
                (3, Some(entity)) => _ = world.remove::<Rare>(entity),
                (4, Some(entity)) => {
                    _ = world.get_mut::<Rare>(entity).map(|mut own| own.0 = rng.u8(..4))
                }
                (5, Some(entity)) => world.get_mut::<A>(entity).unwrap().0 = rng.u32(..3),
                (6 | 7, Some(entity)) => *world.get_mut(entity).unwrap() = codes(&mut rng),
                _ => {
                    _ = world.spawn((
                        A(rng.u32(..3)),
                        codes(&mut rng),
                        Name("ab"[rng.usize(..2)..].into()),
                    ))
                }
            }
        }

        let rows = world.query::<(Entity, &A, &Codes, &Name, Option<&Rare>)>();
        let mut entries = BTreeSet::new();
        for (entity, a, codes, name, rare) in &rows {
            entries.extend(
                codes.0.iter().map(|&code| (a.0, !code, &*name.0, entity, rare.map(|own| own.0))),
            );
        }
        let (a, code, rare) = (rng.u32(..3), rng.u8(..9), rng.u8(..4));
        let with_code = || entries.iter().filter(|entry| entry.1 == !code);
        let mut between = world.lookup::<Between, Entity>();
        assert_eq!(list(between.iter()), list(entries.iter().map(|entry| entry.3)));
        let whole = || with_code().filter(|entry| (entry.0, entry.2) == (a, "b"));
        assert_eq!(list(between.find_mut((A(a), code, "b"))), list(whole().map(|entry| entry.3)));
        assert!(rows.iter().all(|row| between.row(row.0) == Some(row.0)));
        let first = whole().find(|entry| entry.4.is_none()).map(|entry| entry.3);
        assert_eq!(world.lookup::<Unique, Entity>().get((code, A(a), "b")), first);
        let hashed = sorted(with_code().filter(|entry| entry.4 == Some(rare)).map(|entry| entry.3));
        assert_eq!(list(world.lookup::<Hashed, Entity>().find((code, Rare(rare)))), hashed);

        let rares = sorted(rows.iter().filter_map(|row| Some((row.1.0, row.0, row.4?.0))));
        let by_a = world.lookup::<RareByA, Entity>();
        assert_eq!(list(by_a.iter()), list(rares.iter().map(|own| own.1)));
        assert!(rows.iter().all(|row| by_a.row(row.0).is_some() == row.4.is_some()));
        let first = rares.iter().filter(|own| own.2 == rare).map(|own| own.1).min();
        assert_eq!(world.lookup::<OnePerRare, Entity>().get(Rare(rare)), first);
    }
}

#[test]
fn a_lookup_stands_beside_a_writer_that_a_sparse_tag_sets_apart() {
    #[derive(Component)]
    #[component(sparse)]
    struct Stunned;
    #[index(key = A, with = Stunned)]
    struct StunnedByA;

    let (mut world, [awake, stunned]) = world_of([A(1), A(1)]);
    world.insert(stunned, Stunned).unwrap();
    let mut others = world.query_filtered::<&mut A, Without<Stunned>>();
    let first = world.lookup::<StunnedByA, Entity>();
    let found = first.find(A(1));
    others.get_mut(awake).unwrap().0 = 2;
    assert_eq!(world.lookup::<StunnedByA, Entity>().len(), 1);
    assert_eq!(list(found), [stunned]);
    assert_eq!(world.index_stats::<StunnedByA>().unwrap().rows_examined, 1);
}

/// The members have three keys, one, none and one, so no row has the number of its first entry.
fn assert_rows_are_their_own<I: ecs::Index>(mut world: World, members: [Entity; 4]) {
    for freed in [None, Some(members[0])] {
        freed.inspect(|&first| world.despawn(first).unwrap());
        let mut lookup = world.lookup::<I, Entity>();
        for entity in members {
            let own = Some(entity).filter(|_| freed != Some(entity));
            assert_eq!((lookup.row(entity), lookup.row_mut(entity)), (own, own));
        }
    }
}

#[test]
fn the_row_of_a_member_is_its_own_however_many_keys_others_have_or_had() {
    let (world, all) =
        world_of([footprint([1, 2, 3]), footprint([4]), footprint([]), footprint([5])]);
    assert_rows_are_their_own::<Buildings>(world, all);

    #[derive(Component)]
    #[relation]
    struct Allies(Vec<Entity>);

    let (mut world, targets) = world_of([A(0), A(1), A(2)]);
    let all = [3, 1, 0, 1].map(|count| world.spawn(Allies(targets[..count].into())));
    assert_rows_are_their_own::<Allies>(world, all);
}
