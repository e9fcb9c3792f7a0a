//! Which values are equal as keys, and how they order.

use crate::common::*;
use ecs::cmp::{ge, gt, le, lt, ne};
use ecs::prelude::*;
use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

/// Checks that a hashed index tells the values apart, and gives the world with its entities. They are
/// spawned last to first, so that entity order cannot pass for key order.
macro_rules! assert_distinct {
    ($type:ty: $values:expr) => {{
        #[derive(Component)]
        #[index]
        struct Part($type);
        assert_distinct!(Part, Part, $values);
    }};
    ($part:ident, $index:ident, $values:expr) => {{
        let mut world = World::new();
        let mut entities = world.spawn_batch($values.into_iter().rev().map($part)).to_vec();
        entities.reverse();
        for (key, entity) in $values.into_iter().zip(&entities) {
            assert_eq!(list(world.lookup::<$index, Entity>().find($part(key))), [*entity]);
        }
        (world, entities)
    }};
}

/// Checks that the values ascend: alone, and reversed as a descending part before another.
macro_rules! assert_ascending {
    ($($type:ty: $values:expr;)*) => {$({
        #[derive(Component)]
        #[index]
        struct Part($type);
        #[index(key = Part, sorted)]
        struct Up;
        #[index(key = (desc(Part), A), sorted)]
        struct Down;

        let (mut world, entities) = assert_distinct!(Part, Part, $values);
        for (number, &entity) in (0..).zip(&entities) {
            world.insert(entity, A(number)).unwrap();
        }
        let name = stringify!($type);
        assert_eq!(list(world.lookup::<Up, Entity>().iter()), entities, "{name}");
        assert_eq!(list(world.lookup::<Down, Entity>().iter().rev()), entities, "{name}");
    })*};
}

#[test]
fn numbers_and_other_scalars_order_by_value() {
    assert_ascending! {
        u8: [0, 127, 128, u8::MAX];
        u16: [0, 255, 256, u16::MAX];
        u32: [0, 255, 1 << 31, u32::MAX];
        u64: [0, 255, 1 << 32, u64::MAX];
        u128: [0, 255, 1 << 64, u128::MAX];
        usize: [0, 256, usize::MAX];
        i8: [i8::MIN, -1, 0, i8::MAX];
        i16: [i16::MIN, -1, 0, 256, i16::MAX];
        i32: [i32::MIN, -1, 0, 256, i32::MAX];
        i64: [i64::MIN, -1, 0, 256, i64::MAX];
        i128: [i128::MIN, -1, 0, 1 << 64, i128::MAX];
        isize: [isize::MIN, -1, 0, isize::MAX];
        f32: [f32::NEG_INFINITY, -2.0, -1e-45, 0.0, 1e-45, f32::INFINITY, f32::NAN];
        f64: [f64::NEG_INFINITY, -2.0, -5e-324, 0.0, 5e-324, f64::INFINITY, f64::NAN];
        bool: [false, true];
        char: ['\0', 'a', 'é', '\u{FFFF}', char::MAX];
        Duration: [Duration::ZERO, Duration::new(0, 999_999_999), Duration::new(1, 0), Duration::MAX];
    }
}

#[test]
fn every_kind_of_string_orders_by_code_point() {
    const LONG: [&str; 2] =
        ["b and then more than a register holds: 1", "b and then more than a register holds: 2"];
    const TEXTS: [&str; 13] =
        ["", "\0", "\0\0", "\u{1}", "Z", "a", "a\0", "ab", LONG[0], LONG[1], "é", "\u{FFFF}", "😀"];
    assert_ascending! {
        &'static str: TEXTS;
        String: TEXTS.map(String::from);
        Box<str>: TEXTS.map(Box::from);
        Arc<str>: TEXTS.map(Arc::from);
        Cow<'static, str>: TEXTS.map(Cow::from);
    }
}

#[test]
fn compound_values_order_element_by_element() {
    #[derive(Key)]
    struct Point {
        x: i8,
        y: u64,
    }

    assert_ascending! {
        (i8, bool): [(-1, true), (0, false), (0, true)];
        (&'static str, &'static str): [("", "ab"), ("a", "b"), ("a\0", ""), ("ab", "")];
        [u64; 5]: [[0, 0, 0, 0, 1], [0, 0, 0, 0, 2], [0, 0, 1, 0, 0], [1, 0, 0, 0, 0]];
        Point: [Point { x: -1, y: 9 }, Point { x: 0, y: 1 }, Point { x: 0, y: 2 }];
        glam::IVec2: [[-1, 9], [0, -1], [0, 0]].map(glam::IVec2::from);
        glam::Vec3A: [[-1.0, 9.0, 9.0], [0.0, 0.0, -1.0], [0.0; 3]].map(glam::Vec3A::from);
        uuid::Uuid: [0, 255, 256, 1 << 127].map(uuid::Uuid::from_u128);
    }
}

#[test]
fn enums_order_by_discriminant_and_then_fields() {
    #[derive(Key)]
    enum Numbered {
        Five = 5,
        MinusOne = -1,
        Zero,
    }
    #[derive(Key)]
    enum Shape {
        Dot,
        Line(i8),
        Named { name: &'static str },
    }
    #[derive(Key)]
    #[repr(u8)]
    enum Tagged {
        High(u8) = 200,
        Low(u8) = 1,
    }

    assert_ascending! {
        Numbered: [Numbered::MinusOne, Numbered::Zero, Numbered::Five];
        Shape: [Shape::Dot, Shape::Line(-1), Shape::Line(1), Shape::Named { name: "" }];
        Tagged: [Tagged::Low(9), Tagged::High(0), Tagged::High(1)];
        Option<Option<i8>>: [None, Some(None), Some(Some(i8::MIN)), Some(Some(0))];
    }
}

#[test]
fn lists_and_unordered_types_have_equality() {
    #[derive(Key)]
    #[key(unordered)]
    struct Color(u8);

    assert_distinct!(Color: [Color(1), Color(2)]);
    assert_distinct!(Vec<u8>: [vec![], vec![0], vec![0, 0], vec![1]]);
    assert_distinct!(Box<[f32]>: [Box::from([1.0, 2.0]), Box::from([2.0, 1.0])]);
    assert_distinct!(Vec<&'static str>: [vec![], vec![""], vec!["a", "b"], vec!["ab"]]);
    assert_distinct!((Vec<u8>, Vec<u8>): [(vec![1], vec![]), (vec![], vec![1])]);
}

#[test]
fn both_zeros_are_one_key_and_so_are_all_nans() {
    #[derive(Component)]
    #[index(sorted)]
    struct Heat(f32);
    #[index(key = Heat)]
    struct Hashed;

    let heats = [f32::NAN, 1.0, 0.0, f32::NEG_INFINITY, -0.0, -f32::NAN, f32::INFINITY];
    let (world, [nan, one, zero, _, minus_zero, minus_nan, infinity]) = world_of(heats.map(Heat));
    let (by_heat, hashed) = (world.lookup::<Heat, Entity>(), world.lookup::<Hashed, Entity>());
    assert_eq!(list(by_heat.find(Heat(0.0))), [zero, minus_zero]);
    assert_eq!(list(by_heat.find(Heat(1.0)..)), [one, infinity, nan, minus_nan]);
    assert_eq!(list(hashed.find(Heat(-0.0))), [zero, minus_zero]);
    assert_eq!(list(hashed.find(Heat(f32::from_bits(0x7FC0_0001)))), [nan, minus_nan]);
}

#[derive(Component)]
struct Name(String);

#[test]
fn a_string_prefix_is_a_whole_part_and_not_the_start_of_one() {
    #[index(key = (Name, A), sorted)]
    struct Names;

    let rows = [("ab", 0), ("a\0", 1), ("a", 9)].map(|(name, seq)| (Name(name.into()), A(seq)));
    let (world, [ab, a_nul, a]) = world_of(rows);
    let names = world.lookup::<Names, Entity>();
    assert_eq!(list(names.iter()), [a, a_nul, ab]);
    assert_eq!(list(names.find("a")), [a]);
    assert_eq!(list(names.find(gt("a"))), [a_nul, ab]);
    assert_eq!(list(names.find("a".."ab")), [a, a_nul]);
    assert_eq!(list(names.find((&Name("ab".into()), &A(0)))), [ab]);
}

#[test]
fn comparisons_on_a_descending_part_still_speak_of_values() {
    #[index(key = desc(A), sorted)]
    struct Prices;

    let (world, [one, five, nine]) = world_of([A(1), A(5), A(9)]);
    let prices = world.lookup::<Prices, Entity>();
    assert_eq!(list(prices.find(A(5)..)), [nine, five]);
    assert_eq!(list(prices.find(lt(A(9)))), [five, one]);
    assert_eq!(list(prices.find(A(9)..A(1))), []);
}

#[test]
fn comparisons_do_not_wrap_at_the_ends_of_a_type() {
    #[derive(Component)]
    #[index(sorted)]
    struct Byte(u8);

    let (world, both) = world_of([Byte(0), Byte(255)]);
    let bytes = world.lookup::<Byte, Entity>();
    assert_eq!(list(bytes.find(gt(Byte(255)))), []);
    assert_eq!(list(bytes.find(lt(Byte(0)))), []);
    assert_eq!(list(bytes.find(..=Byte(255))), both);
    assert_eq!(list(bytes.find(ge(Byte(0)).and(le(Byte(255))))), both);
    assert_eq!(list(bytes.find(ne(Byte(0)).and(ne(Byte(255))))), []);
}

#[test]
fn a_range_of_a_struct_is_lexicographic_and_not_a_box() {
    #[derive(Component)]
    #[index(sorted)]
    struct Tile(i32, i32);

    let (world, [_, outside_the_box, inside, _]) =
        world_of([Tile(0, -1), Tile(0, 99), Tile(1, 1), Tile(2, 3)]);
    let tiles = world.lookup::<Tile, Entity>();
    assert_eq!(list(tiles.find(Tile(0, 0)..=Tile(2, 2))), [outside_the_box, inside]);
}

#[derive(Component)]
#[index]
struct Target(Entity);

#[index(key = (Target, A), sorted, unique)]
struct Aimed;

#[test]
fn a_dead_handle_finds_nothing_but_its_members_stay() {
    let (mut world, [prey, bystander]) = world_of([(), ()]);
    let hunter = world.spawn((Target(prey), A(1)));
    assert_eq!(list(world.lookup::<Target, Entity>().find(Target(prey))), [hunter]);
    world.despawn(prey).unwrap();
    let heir = world.spawn(());

    let (hashed, aimed) = (world.lookup::<Target, Entity>(), world.lookup::<Aimed, Entity>());
    assert_eq!(list(hashed.find(Target(prey)).chain(hashed.find(Target(heir)))), []);
    assert_eq!(list(aimed.find(Target(prey))), []);
    assert_eq!(aimed.get((Target(prey), A(1))), None);
    assert_eq!(list(aimed.get_many([(Target(prey), A(1))])), [None]);
    assert_eq!((hashed.len(), list(aimed.iter())), (1, vec![hunter]));
    assert_eq!(list(aimed.find(Target(prey)..Target(bystander))), [hunter]);
}

#[test]
fn a_dead_handle_finds_nothing_wherever_it_is_in_the_key() {
    #[derive(Component)]
    #[index]
    struct Rope(Entity, Entity);

    let (mut world, [dead, live]) = world_of([(), ()]);
    world.spawn_batch([Rope(dead, live), Rope(live, dead), Rope(live, live)]);
    world.despawn(dead).unwrap();
    let ropes = world.lookup::<Rope, Entity>();
    let found =
        [Rope(dead, live), Rope(live, dead), Rope(live, live)].map(|rope| ropes.find(rope).count());
    assert_eq!(found, [0, 0, 1]);
}

#[test]
fn entities_order_by_index_and_then_generation() {
    let (mut world, [old, later]) = world_of([(), ()]);
    world.despawn(old).unwrap();
    let heir = world.spawn(());
    world.spawn_batch([later, heir, old].map(|target| (Target(target), A(0))));
    let aimed = world.lookup::<Aimed, &Target>();
    assert_eq!(list(aimed.iter().map(|target| target.0)), [old, heir, later]);
}

#[test]
fn key_with_keys_a_foreign_type_by_a_function_of_it() {
    use std::cmp::Ordering;
    fn sign(ordering: &Ordering) -> i8 {
        -(*ordering as i8)
    }
    #[derive(Key)]
    struct Flipped(#[key(with = sign)] Ordering);

    assert_ascending! {
        Flipped: [Ordering::Greater, Ordering::Equal, Ordering::Less].map(Flipped);
    }
}

#[test]
fn a_types_own_equality_is_never_consulted() {
    #[derive(Key)]
    struct Agreeable(u8);
    impl PartialEq for Agreeable {
        fn eq(&self, _: &Self) -> bool {
            true
        }
    }
    assert_distinct!(Agreeable: [Agreeable(1), Agreeable(2)]);
}

#[derive(Key)]
struct Tens(u32);

impl From<&A> for Tens {
    fn from(a: &A) -> Self {
        assert_ne!(a.0, 13, "unlucky");
        Self(a.0 / 10)
    }
}

#[index(key = (B, desc(A as Tens)), sorted)]
struct Bands;

#[test]
fn a_computed_part_is_looked_up_by_its_value_and_follows_its_source() {
    let (world, [low, mover, high]) = world_of([11, 19, 25].map(|a| (A(a), B(0))));
    assert_eq!(list(world.lookup::<Bands, Entity>().find(B(0))), [high, low, mover]);
    world.get_mut::<A>(mover).unwrap().0 = 20;
    assert_eq!(list(world.lookup::<Bands, Entity>().find((B(0), Tens(2)))), [mover, high]);
}

#[test]
fn a_computed_part_may_read_a_component_that_is_no_key() {
    #[derive(Component)]
    struct Bag(std::collections::BTreeSet<u8>);
    impl From<&Bag> for Tens {
        fn from(bag: &Bag) -> Self {
            Self(bag.0.len() as u32)
        }
    }
    #[index(key = Bag as Tens)]
    struct BySize;

    let (world, [_, pair]) = world_of([Bag([1].into()), Bag([1, 2].into())]);
    assert_eq!(list(world.lookup::<BySize, Entity>().find(Tens(2))), [pair]);
}

#[test]
fn an_index_recovers_from_a_conversion_that_panicked() {
    let (world, [first, second]) = world_of([(A(20), B(0)), (A(13), B(0))]);
    assert_mentions(panic_message(|| _ = world.lookup::<Bands, Entity>()), &["unlucky"]);
    world.get_mut::<A>(second).unwrap().0 = 30;
    assert_eq!(list(world.lookup::<Bands, Entity>().iter()), [second, first]);
}

#[test]
fn a_conversion_that_changes_its_mind_never_yields_a_row_twice() {
    #[derive(Key)]
    struct Whim(u8);
    impl From<&C> for Whim {
        fn from(_: &C) -> Self {
            Self(fastrand::u8(..8))
        }
    }
    #[index(key = C as Whim)]
    struct Fickle;

    fastrand::seed(3);
    let (mut world, mut all) = world_of([C(0); 200]);
    for _ in 0..200 {
        let [written, replaced] = [(); 2].map(|()| fastrand::usize(..all.len()));
        world.get_mut::<C>(all[written]).unwrap().0 += 1;
        world.despawn(all[replaced]).unwrap();
        all[replaced] = world.spawn(C(0));
        let fickle = world.lookup::<Fickle, Entity>();
        assert_eq!(sorted((0..8).flat_map(|key| fickle.find(Whim(key)))), sorted(all));
    }
}
