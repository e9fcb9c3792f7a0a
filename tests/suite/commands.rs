//! Commands and sync points.

use crate::common::*;
use ecs::prelude::*;

fn spawn_one(mut commands: Commands) {
    commands.spawn(A(1));
}

#[test]
fn commands_are_applied_in_the_order_issued() {
    let (mut world, [refilled, emptied]) = world_of([A(1), A(1)]);
    let issue = move |mut commands: Commands| {
        commands.remove::<A>(refilled);
        commands.insert(refilled, A(2));
        commands.insert(emptied, A(2));
        commands.remove::<A>(emptied);
        commands.queue(move |world| world.get_mut::<A>(refilled).unwrap().0 *= 10);
    };
    world.run(issue).unwrap();
    assert_eq!([refilled, emptied].map(|entity| value(&world, entity)), [Some(A(20)), None]);
}

#[test]
fn commands_wait_for_a_sync_point() {
    let census = |all: Query<&A>, mut log: ResMut<Log>| log.note(all.len());
    let mut world = World::new();
    let log = Log::of(&mut world);
    world.run((spawn_one, census, SyncPoint, census, spawn_one, census)).unwrap();
    assert_eq!(log.take(), ["0", "1", "1"]);
    assert_eq!(world.len(), 2);
}

#[derive(Resource)]
struct Newest(Option<Entity>);

fn spawn_and_tell(mut commands: Commands, mut newest: ResMut<Newest>) {
    newest.0 = Some(commands.spawn(A(1)));
}

fn newest(world: &World) -> Entity {
    world.resource::<Newest>().unwrap().0.unwrap()
}

#[test]
fn an_id_is_usable_at_once_and_commands_on_the_dead_are_dropped() {
    let (mut world, drops) = (World::new(), Drops::default());
    world.insert_resource(Newest(None));
    let despawn = |mut commands: Commands, newest: Res<Newest>| commands.despawn(newest.0.unwrap());
    let counter = drops.clone();
    let insert = move |mut commands: Commands, newest: Res<Newest>| {
        commands.insert(newest.0.unwrap(), Counted(counter.token()));
    };
    assert_eq!(world.run((spawn_and_tell, despawn, insert, despawn)), Ok(()));
    assert!(!world.contains(newest(&world)));
    assert_eq!((world.len(), drops.count()), (0, 1));
}

#[test]
fn a_direct_spawn_does_not_take_an_id_that_a_command_gave() {
    let mut world = World::new();
    world.insert_resource(Newest(None));
    dead_entity(&mut world);
    world.run((spawn_and_tell, |world: &mut World| _ = world.spawn_batch([A(2), A(3)]))).unwrap();
    assert_eq!(value(&world, newest(&world)), Some(A(1)));
    assert_eq!(sorted(world.query::<&A>().iter().map(|a| a.0)), [1, 2, 3]);
}

#[test]
fn a_panic_discards_unapplied_commands_and_their_ids_stay_dead() {
    let mut world = World::new();
    world.insert_resource(Newest(None));
    let systems = (spawn_one, SyncPoint, spawn_and_tell, || panic!("boom"));
    assert_eq!(panic_message(|| _ = world.run(systems)), "boom");
    let abandoned = newest(&world);

    world.run((spawn_one, spawn_one)).unwrap();
    assert_eq!(world.len(), 3);
    assert!(!world.contains(abandoned));
}

#[test]
fn a_refused_command_is_a_failure_and_the_rest_are_applied() {
    let (mut world, [parent, child]) = world_of([(), ()]);
    let link = move |mut commands: Commands| {
        commands.set_parent(child, parent);
        commands.set_parent(parent, child);
        commands.insert(child, Tag);
    };
    let error = EntityError::Cycle { child: parent, parent: child };
    assert_eq!(failures(world.run(link)), [Failure::Command { error }]);
    assert_eq!([child, parent].map(|entity| world.parent(entity)), [Some(parent), None]);
    assert!(world.has::<Tag>(child));
}

#[test]
fn commands_insert_and_remove_resources() {
    let mut world = World::new();
    world.run(|mut commands: Commands| commands.insert_resource(Total(3))).unwrap();
    assert_eq!(*world.resource::<Total>().unwrap(), Total(3));
    world.run(|mut commands: Commands| commands.remove_resource::<Total>()).unwrap();
    assert!(world.resource::<Total>().is_none());
}

#[test]
fn clear_discards_the_commands_that_wait() {
    let mut world = World::new();
    let clear = |mut commands: Commands| commands.queue(World::clear);
    world.run((spawn_one, clear, spawn_one)).unwrap();
    assert_eq!(world.len(), 0);
    world.run((spawn_one, World::clear, spawn_one)).unwrap();
    assert_eq!(world.len(), 1);
}
