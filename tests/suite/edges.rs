//! Sizes and offsets at which the runtime takes another path.

use crate::common::*;
use ecs::cmp::gt;
use ecs::prelude::*;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

#[derive(Component)]
struct Word(String);

/// In order: texts of 0 to 40 bytes, and for each, others that differ from it in one place.
fn near_texts(rng: &mut Rng) -> Vec<String> {
    let whole: String = (0..40).map(|_| rng.alphanumeric()).collect();
    let mut texts = BTreeSet::new();
    for len in 0..=40 {
        texts.insert(whole[..len].to_string());
        for at in 0..len {
            let other = rng.choice(['\0', '\x7F', 'é', char::MAX]).unwrap();
            let rest = whole.get(at + other.len_utf8()..len).unwrap_or("");
            texts.insert(format!("{}{other}{rest}", &whole[..at]));
        }
    }
    list(texts)
}

#[test]
fn texts_of_every_length_order_and_are_found_at_every_offset() {
    /// Its length moves the next part.
    #[derive(Component)]
    struct Lead(String);
    #[index(key = (Word, A), sorted)]
    struct First;
    #[index(key = (Lead, Word, A), sorted)]
    struct Up;
    #[index(key = (Lead, desc(Word), A), sorted)]
    struct Down;
    #[index(key = (Lead, Word, A), unique)]
    struct Hashed;

    let mut rng = Rng::with_seed(1);
    for lead in (0..=8).chain([15, 22, 23, 24]).map(|len| "x".repeat(len)) {
        let mut world = World::new();
        let mut rows = list(near_texts(&mut rng).into_iter().map(|text| (text, rng.u32(..))));
        rng.shuffle(&mut rows);
        let rows = sorted(rows.into_iter().map(|(text, last)| {
            let entity = world.spawn((Lead(lead.clone()), Word(text.clone()), A(last)));
            (text, last, entity)
        }));
        let entities = list(rows.iter().map(|row| row.2));
        let (up, down) = (world.lookup::<Up, Entity>(), world.lookup::<Down, Entity>());
        let hashed = world.lookup::<Hashed, Entity>();
        assert_eq!(list(world.lookup::<First, Entity>().iter()), entities);
        assert_eq!(list(up.iter()), entities, "after {lead:?}");
        assert_eq!(list(down.iter().rev()), entities, "after {lead:?}");
        for (rank, (text, last, entity)) in rows.iter().enumerate() {
            let (lead, text) = (lead.as_str(), text.as_str());
            assert_eq!(list(up.find((lead, text))), [*entity], "{lead:?} {text:?}");
            assert_eq!(list(down.find((lead, text))), [*entity], "{lead:?} {text:?}");
            assert_eq!(down.find((lead, gt(text))).count(), rows.len() - rank - 1);
            assert_eq!(hashed.get((lead, text, A(*last))), Some(*entity));
            assert_eq!(hashed.get((lead, text, A(last ^ 1))), None);
        }
    }
}

/// A component whose every byte follows from a number.
trait Filled: Debug + PartialEq {
    fn new(number: u32) -> Self;
}

macro_rules! filled {
    ($($name:ident: $size:literal align $align:literal,)*) => {
        $(
            #[derive(Component, Clone, Debug, PartialEq)]
            #[component(clone)]
            #[repr(align($align))]
            struct $name([u8; $size]);

            impl Filled for $name {
                fn new(number: u32) -> Self {
                    let mut rng = Rng::with_seed(u64::from(number) << 8 | $size);
                    Self(std::array::from_fn(|_| rng.u8(..)))
                }
            }
        )*

        /// More components than a row writer keeps addresses for.
        type Wide = ($($name,)*);

        fn wide(number: u32) -> Wide {
            ($($name::new(number),)*)
        }

        #[track_caller]
        fn assert_intact(world: &World, numbers: &[(Entity, u32)]) {
            assert_eq!(world.len(), numbers.len());
            for &(entity, number) in numbers {
                $(
                    let value = world.get::<$name>(entity).unwrap();
                    assert!(std::ptr::from_ref::<$name>(&value).is_aligned());
                    assert_eq!(*value, $name::new(number));
                )*
            }
        }
    };
}

// The sizes lie on both sides of each limit between two ways of copying a value.
filled! {
    Size0: 0 align 256,
    Size3: 3 align 1,
    Size4: 4 align 4,
    Size7: 7 align 1,
    Size8: 8 align 8,
    Size9: 9 align 1,
    Size16: 16 align 16,
    Size17: 17 align 1,
    Size32: 32 align 32,
    Size33: 33 align 1,
    Size64: 64 align 64,
    Size65: 65 align 1,
    Size128: 128 align 128,
}

#[test]
fn values_of_every_size_and_alignment_survive_growth_moves_and_restores() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Moved;

    let (mut rng, mut world, mut numbers) = (Rng::with_seed(2), World::new(), Vec::new());
    for round in 0..12 {
        let batch = list((0..3 << (round / 2)).map(|_| rng.u32(..)));
        // The filter hides the length, so that the columns grow during the batch.
        let bundles = batch.iter().filter(|_| true).map(|&number| wide(number));
        numbers.extend(world.spawn_batch(bundles).iter().copied().zip(batch.iter().copied()));
        for &number in &batch {
            let inserted = world.spawn(());
            world.insert(inserted, wide(!number)).unwrap();
            numbers.extend([(world.spawn(wide(number)), number), (inserted, !number)]);

            let at = rng.usize(..numbers.len());
            let (entity, old) = numbers[at];
            match rng.u8(..4) {
                0 => world.despawn(numbers.swap_remove(at).0).unwrap(),
                1 => world.insert(entity, Moved).unwrap(),
                2 => {
                    world.insert(entity, wide(number)).unwrap();
                    numbers[at].1 = number;
                }
                _ => {
                    let taken = world.remove::<Wide>(entity).unwrap();
                    assert_eq!(taken.12, Size128::new(old));
                    world.insert(entity, taken).unwrap();
                }
            }
        }
        assert_intact(&world, &numbers);
        if round % 3 == 1 {
            let snapshot = world.snapshot().unwrap();
            world.restore(&snapshot).unwrap();
        }
    }
}

#[test]
fn get_many_agrees_with_the_keys_in_an_index_that_outgrows_the_cache() {
    #[index(key = A, sorted, unique)]
    struct Ladder;

    let mut world = World::new();
    let entities = world.spawn_batch((0..33_000).map(|number| A(2 * number))).to_vec();
    entities.iter().step_by(3).for_each(|&entity| world.insert(entity, Tag).unwrap());
    let hashed = world.lookup::<UniqueA, Entity>();
    let tagged = world.lookup::<Ladder, (Entity, &Tag)>();
    let mut rng = Rng::with_seed(3);
    for count in [0, 1, 31, 32, 33, 64, 1000] {
        let keys = list((0..count).map(|_| A(rng.u32(..70_000))));
        let every = |step: u32| {
            list(keys.iter().map(|key| {
                entities.get(key.0 as usize / 2).copied().filter(|_| key.0.is_multiple_of(step))
            }))
        };
        assert_eq!(list(hashed.get_many(&keys)), every(2));
        assert_eq!(list(tagged.get_many(&keys).map(|row| Some(row?.0))), every(6));
    }
}

/// Changes few enough entities between two calls of `check` that indexes are patched. `check` is
/// given each key's entities, in order, for the keys below `keys`.
fn churn(seed: u64, keys: u32, most: usize, check: impl Fn(&World, &BTreeMap<u32, Vec<Entity>>)) {
    let (mut rng, mut world, mut members) = (Rng::with_seed(seed), World::new(), Vec::new());
    let mut rising = true;
    for step in 0.. {
        for _ in 0..rng.choice([1, 1, 2, 7]).unwrap() {
            let (key, at) = (rng.u32(..keys), rng.usize(..members.len().max(1)));
            match (rng.u8(..10), members.get_mut(at)) {
                (0..2, Some((entity, own))) => {
                    world.get_mut::<A>(*entity).unwrap().0 = key;
                    *own = key;
                }
                (2, Some(&mut (entity, _))) => world.insert(entity, Tag).unwrap(),
                (3, Some(&mut (entity, _))) => _ = world.remove::<Tag>(entity),
                (roll, Some(_)) if (roll == 4) == rising => {
                    world.despawn(members.swap_remove(at).0).unwrap();
                }
                _ => members.push((world.spawn(A(key)), key)),
            }
        }
        let mut by_key: BTreeMap<_, _> = (0..keys).map(|key| (key, Vec::new())).collect();
        members.iter().for_each(|(entity, key)| by_key.get_mut(key).unwrap().push(*entity));
        by_key.values_mut().for_each(|entities| entities.sort_by_key(|entity| entity.index()));
        check(&world, &by_key);
        if members.is_empty() || members.len() >= most {
            rising = members.is_empty();
            if rising && step > 600 {
                return;
            }
        }
    }
}

/// A key that is too long for a tag, or for a key's inline words.
#[derive(Key)]
struct Long(String);

impl From<&A> for Long {
    fn from(a: &A) -> Self {
        Self(format!("{:30}", a.0))
    }
}

#[test]
fn unique_indexes_pass_each_key_to_its_heir_through_churn() {
    #[index(key = A as Long, unique)]
    struct ByText;
    #[index(key = desc(A), sorted, unique)]
    struct Down;

    for (seed, keys, most) in [(4, 4, 30), (5, 150, 250)] {
        churn(seed, keys, most, |world, by_key| {
            let hashed = world.lookup::<UniqueA, Entity>();
            let by_text = world.lookup::<ByText, Entity>();
            let down = world.lookup::<Down, Entity>();
            let mut pairs = Vec::new();
            for (&key, entities) in by_key {
                let kept = entities.first().copied();
                assert_eq!(hashed.get(A(key)), kept);
                assert_eq!(by_text.get(Long::from(&A(key))), kept);
                pairs.extend(entities.iter().skip(1).map(|&hidden| (entities[0], hidden)));
            }
            let kept = list(by_key.values().filter_map(|entities| entities.first().copied()));
            assert_eq!((hashed.len(), by_text.len()), (kept.len(), kept.len()));
            assert_eq!(list(down.iter().rev()), kept);
            assert_eq!(list(hashed.duplicates()), pairs);
            assert_eq!(list(by_text.duplicates()), pairs);
            assert_eq!(sorted(down.duplicates()), sorted(pairs));
        });
    }
}

#[test]
fn groups_keep_entity_order_as_they_turn_into_trees_and_back() {
    #[index(key = A as Long)]
    struct ByText;

    churn(6, 3, 500, |world, by_key| {
        let hashed = world.lookup::<HashedA, Entity>();
        let by_text = world.lookup::<ByText, Entity>();
        for (&key, entities) in by_key {
            assert_eq!(list(hashed.find(A(key))), *entities);
            assert_eq!(list(by_text.find(Long::from(&A(key)))), *entities);
        }
        let all = list(by_key.values().flatten().copied());
        assert_eq!(list(world.lookup::<SortedA, Entity>().iter()), all);
    });
}
