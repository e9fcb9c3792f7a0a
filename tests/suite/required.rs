//! `requires`.

use crate::common::*;
use ecs::dynamic::*;
use ecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(clone, requires = Player)]
struct Mass(u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(clone, sparse)]
struct Mood(u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(clone, requires = (Mass, Mood))]
struct Body;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(clone, sparse, requires = Body)]
struct Player;

fn has_all(world: &World, entity: Entity) -> bool {
    world.query_one::<(&Player, &Body, &Mass, &Mood)>(entity).is_ok()
}

#[test]
fn they_arrive_by_every_way_in_with_what_they_require_in_turn() {
    let (mut world, [direct, deferred]) = world_of([A(0), A(1)]);
    world.spawn(Player);
    world.spawn_batch([(Body, Mood(7)); 3]);
    world.insert(direct, Mass(5)).unwrap();
    world
        .run(move |mut commands: Commands| {
            commands.spawn(Body);
            commands.insert(deferred, Player);
        })
        .unwrap();
    assert!(list(&world.query::<Entity>()).into_iter().all(|entity| has_all(&world, entity)));
    assert_eq!(
        sorted(world.query::<(&Mass, &Mood)>().iter().map(|row| row.0.0 + row.1.0)),
        [0, 0, 0, 5, 7, 7, 7]
    );
}

#[test]
fn what_the_entity_has_stays_and_what_was_removed_stays_away() {
    let (mut world, [entity]) = world_of([Mood(3)]);
    world.insert(entity, Player).unwrap();
    assert_eq!(value(&world, entity), Some(Mood(3)));
    world.remove::<(Mood, Mass)>(entity).unwrap();
    world.insert(entity, (Player, Body)).unwrap();
    world.restore(&world.snapshot().unwrap()).unwrap();
    assert_eq!(world.components_of(entity).unwrap().len(), 2);
    world.remove::<Body>(entity).unwrap();
    world.insert(entity, Body).unwrap();
    assert!(has_all(&world, entity));
}

#[test]
fn hooks_and_filters_see_them_arrive_in_the_same_change() {
    #[finalizer(not = Mood)]
    fn calm(_: &A, cause: Cause, mut log: ResMut<Log>) {
        log.note(format!("{cause:?}"));
    }
    let (mut world, [entity]) = world_of([A(0)]);
    let log = Log::of(&mut world);
    world.add_finalizer(calm);
    world.add_initializer(|_: &Mass, _: &Mood, mut log: ResMut<Log>| log.note("whole"));
    world.add_systems(|new: Query<(), (Added<Mass>, Added<Mood>)>, mut log: ResMut<Log>| {
        log.note(new.len())
    });
    world.tick().unwrap();
    world.insert(entity, Player).unwrap();
    world.tick().unwrap();
    assert_eq!(log.take(), ["0", "Excluded", "whole", "1"]);
}

#[test]
fn a_default_that_panics_changes_nothing() {
    #[derive(Component)]
    struct Fragile;
    impl Default for Fragile {
        fn default() -> Self {
            panic!("no default today")
        }
    }
    #[derive(Component)]
    #[component(requires = (Mood, Fragile))]
    struct Vase(#[allow(dead_code)] DropToken);

    let (drops, (mut world, [entity])) = (Drops::default(), world_of([A(0)]));
    panic_message(|| _ = world.insert(entity, Vase(drops.token())));
    panic_message(|| _ = world.spawn(Vase(drops.token())));
    panic_message(|| _ = world.spawn_batch([Vase(drops.token())]));
    assert_eq!((world.len(), world.components_of(entity).unwrap().len(), drops.count()), (1, 1, 3));
}

#[test]
fn a_dynamic_component_can_require_types_and_values() {
    let (mut world, [entity]) = world_of([()]);
    let mana = world.register_dynamic(ComponentSpec::new("mana", Schema::U8)).unwrap();
    let wizard = |full: u32| {
        ComponentSpec::new("wizard", Schema::Bool)
            .requires::<Player>()
            .requires_dynamic(mana, full.into())
    };
    assert_mentions(world.register_dynamic(wizard(256)).unwrap_err(), &["`mana`"]);
    let wizard = world.register_dynamic(wizard(9)).unwrap();
    world.insert_dynamic(entity, wizard, true.into()).unwrap();
    assert!(has_all(&world, entity));
    assert_eq!(world.get_dynamic(entity, mana), Ok(Value::U64(9)));
}

#[test]
fn a_requirement_may_have_a_value_and_the_nearest_decides() {
    #[derive(Component)]
    #[component(requires = (A = A(1 + 2), Mood = Mood(7), Mass))]
    struct Orc;
    #[derive(Component)]
    #[component(requires = (Orc = Orc, A = A(9)))]
    struct Chief;

    let mut world = World::new();
    let orcs = world.spawn_batch([Orc, Orc]).to_vec();
    let (given, chief) = (world.spawn((Orc, A(5))), world.spawn(Chief));
    let values = [orcs[0], orcs[1], given, chief].map(|orc| value::<A>(&world, orc).unwrap().0);
    assert_eq!(values, [3, 3, 5, 9]);
    assert_eq!((value(&world, chief), value(&world, chief)), (Some(Mood(7)), Some(Mass(0))));
}
