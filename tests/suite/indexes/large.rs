//! Indexes that are built in pieces, with keys of every width and spread.

use crate::common::*;
use ecs::prelude::*;
use std::collections::BTreeMap;

/// Enough for a hash table of several regions, and a sort of several pieces.
const MEMBERS: u64 = 40_000;

fn scrambled(number: u64) -> u64 {
    number.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
}

const SPREADS: [fn(u64) -> u64; 5] = [
    scrambled,
    |number| scrambled(number) % 3,
    |number| scrambled(number) >> (number % 64),
    |number| if number % 9973 == 1 { u64::MAX } else { 1000 + number / 2 },
    |number| if number % 9973 == 1 { 0 } else { u64::MAX - number },
];

macro_rules! agrees_with_a_map {
    ($($test:ident: $type:ty = $make:expr;)*) => {$(
        #[test]
        fn $test() {
            #[derive(Component, Clone)]
            #[index(unique)]
            struct Own($type);
            #[index(key = Own)]
            struct Grouped;
            #[index(key = Own, sorted)]
            struct Ordered;

            let make: fn(u64) -> $type = $make;
            for (threads, spread) in [1, 2].into_iter().cycle().zip(SPREADS) {
                let mut world = World::new();
                world.set_threads(threads);
                // The rows are then not in entity order.
                let all = world.spawn_batch((0..MEMBERS).map(|_| ())).to_vec();
                let mut model = BTreeMap::<_, Vec<_>>::new();
                for (&entity, key) in all.iter().enumerate().map(|(at, own)| (own, make(spread(at as u64)))).rev() {
                    world.insert(entity, Own(key.clone())).unwrap();
                    model.entry(key).or_default().push(entity);
                }
                model.values_mut().for_each(|holders| holders.reverse());

                let (unique, grouped) = (world.lookup::<Own, Entity>(), world.lookup::<Grouped, Entity>());
                assert!(world.lookup::<Ordered, Entity>().iter().eq(model.values().flatten().copied()));
                assert_eq!(unique.len(), model.len());
                for (key, holders) in &model {
                    assert_eq!(unique.get(Own(key.clone())), Some(holders[0]));
                    assert_eq!(list(grouped.find(Own(key.clone()))), *holders);
                }
                for key in (0..200).map(|at| make(spread(at) ^ 1 << 40)) {
                    assert_eq!(unique.get(Own(key.clone())), model.get(&key).map(|own| own[0]));
                }
            }
        }
    )*};
}

agrees_with_a_map! {
    a_large_index_of_words: u64 = |key| key;
    a_large_index_of_two_words: [u64; 2] = |key| [key % 7, key];
    a_large_index_of_three_words: [u64; 3] = |key| [key % 7, key >> 32, key | (key & 1).wrapping_neg()];
    a_large_index_of_short_and_long_texts: String = |key| format!("{}{key}", "/".repeat(key as usize % 29));
}
