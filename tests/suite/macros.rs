//! The macros on awkward but valid input.

use crate::common::*;
use ecs::prelude::*;
use std::sync::Mutex;

/// Uses every macro, with the given options, and checks that the result works.
macro_rules! use_every_macro {
    ($($options:tt)*) => {
        use ::ecs::prelude::*;

        #[derive(Key)]
        #[key($($options)*)]
        enum Side { Left(u8), Right }
        #[derive(Component)]
        #[component($($options)*)]
        struct Seat(Side);
        #[derive(Resource)]
        #[resource($($options)*)]
        struct Served(usize);
        #[derive(Bundle)]
        #[bundle($($options)*)]
        struct Guest { seat: Seat }
        #[derive(Row)]
        #[row($($options)*)]
        struct Seated<'a> { seat: &'a mut Seat }
        #[derive(Param)]
        #[param($($options)*)]
        struct Table<'w> { seats: Lookup<'w, Seats> }
        #[index(key = Seat, sorted, $($options)*)]
        struct Seats;

        #[system(order = Seats, $($options)*)]
        fn shift(seat: &mut Seat) {
            seat.0 = Side::Left(1);
        }

        #[finalizer($($options)*)]
        fn leave(seat: &Seat, table: Table, mut served: ResMut<Served>) {
            served.0 += table.seats.find(seat).count();
        }

        #[test]
        fn every_macro_works() {
            let mut world = World::new();
            world.insert_resource(Served(0));
            world.add_finalizer(leave);
            world.spawn(Guest { seat: Seat(Side::Right) });
            world.run(shift).unwrap();
            world.query::<Seated>().for_each(|row| assert!(matches!(row.seat.0, Side::Left(1))));
            world.clear();
            assert_eq!(world.resource::<Served>().unwrap().0, 1);
        }
    };
}

#[allow(dead_code, reason = "they are here to be in the way")]
mod beside_names_that_shadow_the_usual_ones {
    struct Vec;
    struct Option;
    struct Result;
    struct String;
    struct Box;
    struct Some;
    struct None;
    struct Ok;
    mod ecs {}
    mod core {}
    mod std {}

    use_every_macro!();
}

#[allow(dead_code, non_camel_case_types, reason = "they are here to be in the way")]
mod beside_names_that_a_macro_might_pick {
    macro_rules! unit_structs {
        ($($name:ident)*) => { $(struct $name;)* };
    }
    unit_structs!(__ecs __S __sink __value __some __field0 __item __row __cursor __columns __builder);
    unit_structs!(__base __visit __needs __source __refusal __TREE __FIELDS __DISCRIMINANTS);

    use_every_macro!();
}

#[test]
fn no_generated_name_hides_a_type_that_the_input_names() {
    macro_rules! components {
        ($($name:ident)*) => { $(
            #[derive(Component, Clone, Copy)]
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            struct $name(u8);
        )* };
    }
    components!(MoverReadOnly __Cursor __S __ecs __TREE __FIELDS Q);
    #[derive(Component)]
    #[index(unique, with = __ecs)]
    struct Both(__S, __ecs);
    #[derive(Bundle)]
    struct All(MoverReadOnly, __Cursor, __ecs, __TREE, __FIELDS, Q, Both);
    #[derive(Row)]
    struct Mover<'__row>(&'__row mut MoverReadOnly, &'__row __Cursor);
    #[derive(Row)]
    struct Reader<'a>(&'a Q, &'a __FIELDS);
    #[derive(Param)]
    struct Tools<'__world>(Query<'__world, Mover<'static>>, Query<'__world, Reader<'static>>);
    #[system(with = __ecs)]
    fn add(tree: &mut __TREE, tools: Tools) {
        let (mover, reader) = (tools.0.single().unwrap(), tools.1.single().unwrap());
        tree.0 += mover.0.0 + mover.1.0 + reader.0.0 + reader.1.0;
    }

    let both = || Both(__S(7), __ecs(8));
    let all = All(MoverReadOnly(1), __Cursor(2), __ecs(0), __TREE(0), __FIELDS(4), Q(8), both());
    let (mut world, _) = world_of([all]);
    world.run(add).unwrap();
    assert_eq!(world.lookup::<Both, &__TREE>().get(both()).unwrap().0, 15);
}

#[test]
fn a_parameter_can_be_generic_over_another() {
    #[derive(Param)]
    struct Counted<'w, P: Param> {
        inner: P,
        runs: Local<'w, u32>,
    }
    #[derive(Param)]
    struct Logged<'w, P>(Counted<'w, P>, ResMut<'w, Log>)
    where
        P: Param;
    #[system]
    fn grow(mut all: Logged<Query<&mut A>>) {
        *all.0.runs += 1;
        all.0.inner.for_each(|a| a.0 += *all.0.runs);
        all.1.note("grew");
    }

    let (mut world, [entity]) = world_of([A(0)]);
    Log::of(&mut world);
    world.run(grow).unwrap();
    world.run(grow).unwrap();
    assert_eq!(*world.get::<A>(entity).unwrap(), A(3));
    let clash = |_: Counted<Query<&mut A>>, _: Query<&A>| {};
    assert_mentions(panic_message(|| _ = world.run(clash)), &["`A`", "inner"]);
}

#[test]
fn fields_may_name_self_and_options_may_be_a_macros_fragments() {
    #[derive(Component)]
    struct Link<T>(std::marker::PhantomData<T>);
    #[derive(Component)]
    struct Slots<const N: usize>([u8; N]);
    #[derive(Bundle)]
    struct Own(Link<Self>, Slots<{ Self::LEN }>, A)
    where
        Self: 'static;
    impl Own {
        const LEN: usize = 1;
    }
    macro_rules! declare {
        ($($option:meta),*; $with:ty; $ecs:path) => {
            #[index($($option),*, with = $with, crate = $ecs)]
            struct ByA;
        };
    }
    declare!(key = A, unique; Slots<1>; ::ecs);

    let (world, [entity]) = world_of([Own(Link(std::marker::PhantomData), Slots([0]), A(1))]);
    assert_eq!(world.lookup::<ByA, Entity>().get(A(1)), Some(entity));
}

mod through_a_reexport {
    mod engine {
        pub use ::ecs as entities;
    }

    use_every_macro!(crate = engine::entities);
}

#[test]
fn derives_take_where_clauses_const_parameters_and_defaults() {
    #[derive(Component, Debug, PartialEq)]
    struct Slots<const N: usize, T = u8>([T; N])
    where
        T: Send + Sync + 'static;
    #[derive(Bundle, Debug, PartialEq)]
    struct Inner<const N: usize, T = A>
    where
        T: Component,
    {
        slots: Slots<N>,
        extra: T,
    }
    #[derive(Bundle, Debug, PartialEq)]
    struct Outer(Inner<2>, (B, Slots<1, i64>));
    #[index(key = (Slots<2>, Slots<1, i64>), unique, with = crate::common::A)]
    struct BySlots;

    let outer = || Outer(Inner { slots: Slots([1, 2]), extra: A(3) }, (B(4), Slots([5])));
    let (mut world, [entity]) = world_of([outer()]);
    assert_eq!(world.lookup::<BySlots, &B>().get((Slots([1, 2]), Slots([5]))), Some(&B(4)));
    assert_eq!(world.remove::<Outer>(entity), Ok(outer()));
}

#[test]
fn only_fields_that_exist_and_are_not_skipped_count() {
    #[derive(Component)]
    #[index(sorted)]
    struct Item {
        r#type: u8,
        #[cfg(any())]
        absent: std::collections::HashMap<u8, u8>,
        #[key(skip)]
        uses: Mutex<u32>,
    }

    let item = |r#type, uses| Item { r#type, uses: Mutex::new(uses) };
    let (world, _) = world_of([item(1, 20), item(2, 30), item(1, 10)]);
    let items = world.lookup::<Item, &Item>();
    assert_eq!(list(items.find(item(1, 0)).map(|item| *item.uses.lock().unwrap())), [20, 10]);
}

#[test]
fn any_type_is_a_component_even_if_it_is_no_key() {
    #[derive(Component)]
    struct Tree(Vec<Tree>, Option<Box<Self>>);
    #[derive(Component)]
    struct Callback(Box<dyn Fn() -> usize + Send + Sync>);

    let tree = Tree(vec![Tree(vec![], None)], None);
    let (world, _) = world_of([(tree, Callback(Box::new(|| 1)))]);
    world.query::<(&Tree, &Callback)>().for_each(|(tree, callback)| {
        assert!(tree.0.len() == callback.0() && tree.1.is_none());
    });
}

#[test]
fn a_packed_struct_is_a_key() {
    #[derive(Component)]
    #[index(sorted)]
    #[repr(C, packed)]
    struct Packed(u8, u64);

    let (world, [third, second, first]) = world_of([Packed(2, 0), Packed(1, 256), Packed(1, 1)]);
    assert_eq!(list(world.lookup::<Packed, Entity>().iter()), [first, second, third]);
    assert_eq!(list(world.lookup::<Packed, Entity>().find(Packed(1, 256))), [second]);
}

#[test]
fn one_component_gives_two_computed_parts_even_under_an_alias() {
    #[derive(Component)]
    struct Pos(i32, i32);
    type Place = Pos;
    #[derive(Key)]
    struct Axis<const IS_X: bool>(i32);
    impl<const IS_X: bool> From<&Pos> for Axis<IS_X> {
        fn from(pos: &Pos) -> Self {
            Self(if IS_X { pos.0 } else { pos.1 })
        }
    }
    #[index(key = (Pos as Axis<false>, Place as Axis<true>), sorted, unique)]
    struct RowMajor;

    let (world, [below, right, left]) = world_of([Pos(0, 1), Pos(5, 0), Pos(1, 0)]);
    let mut tiles = world.rekey::<RowMajor, Entity>();
    assert_eq!(list(tiles.iter()), [left, right, below]);
    tiles.set(below, Pos(3, 0)).unwrap();
    assert_eq!(list(tiles.find((Axis(0), Axis(2)..))), [below, right]);
}

#[test]
fn a_qualified_path_in_key_with_keeps_its_type() {
    struct Loud(&'static str);
    impl std::ops::Deref for Loud {
        type Target = str;
        fn deref(&self) -> &str {
            self.0
        }
    }
    impl std::fmt::Display for Loud {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("!")
        }
    }
    #[derive(Component)]
    #[index]
    struct Shown(#[key(with = <str as ToString>::to_string)] Loud);

    let mut world = World::new();
    world.spawn_batch([Shown(Loud("a")), Shown(Loud("b"))]);
    assert_eq!(world.lookup::<Shown, Entity>().find(Shown(Loud("a"))).count(), 1);
}

mod fire {
    use ecs::prelude::*;

    #[derive(Component)]
    pub struct Heat(pub u32);
    #[derive(Component)]
    struct Burning(u8);
    #[derive(Component)]
    struct Wet;
    #[index(key = Burning, sorted)]
    struct ByAge;
    #[derive(Resource, Default)]
    pub struct Ashes(pub u32);

    pub fn light(world: &mut World) -> [Entity; 2] {
        world.spawn(Heat(0));
        [world.spawn((Heat(0), Burning(1))), world.spawn((Heat(0), Burning(0), Wet))]
    }

    #[system(with = Burning, not = Wet, parallel)]
    pub fn burn(heat: &mut Heat) {
        heat.0 += 10;
    }

    #[system(order = ByAge)]
    pub fn number<const STEP: u32>(heat: &mut Heat, mut last: Local<u32>) -> Result<(), String> {
        *last += STEP;
        heat.0 += *last;
        Ok(())
    }

    #[finalizer(with = (Burning, T))]
    pub fn go_out<T: Component>(mut ashes: ResMut<Ashes>) {
        ashes.0 += 1;
    }
}

#[test]
fn the_options_of_a_public_system_may_name_private_types() {
    let mut world = World::new();
    world.insert_resource(fire::Ashes::default());
    world.add_finalizer(fire::go_out::<fire::Heat>);
    let lit = fire::light(&mut world);
    world.run((fire::burn, fire::number::<1>.run_if(|| true))).unwrap();
    assert_eq!(lit.map(|entity| world.get::<fire::Heat>(entity).unwrap().0), [12, 1]);
    world.clear();
    assert_eq!(world.resource::<fire::Ashes>().unwrap().0, 2);
}
