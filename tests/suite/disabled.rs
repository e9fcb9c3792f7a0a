//! Entities that are asleep.

use ecs::dynamic::{IndexSpec, Value};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, PartialEq, Debug, Serialize, Deserialize)]
#[component(clone, save)]
struct Level(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(clone, save)]
#[relation]
struct Follows(Entity);

#[derive(Component)]
struct Place([f32; 2]);

#[derive(Resource, Default)]
#[resource(transient)]
struct Seen(Vec<Entity>);

#[index(key = Level)]
struct Awake;
#[index(key = Level, allow = Disabled)]
struct Everyone;
#[index(key = Level, with = Disabled)]
struct Sleepers;
#[index(key = Level, unique, sorted)]
struct Seats;
#[index(key = Level, unique, not = Disabled)]
struct AwakeSeats;
#[index(key = Place, spatial)]
struct Near;

/// One that is awake, and one that is not.
fn pair() -> (World, Entity, Entity) {
    let mut world = World::new();
    world.insert_resource(Seen::default());
    let [awake, asleep] = [1, 2].map(|level| world.spawn(Level(level)));
    world.disable(asleep).unwrap();
    (world, awake, asleep)
}

fn seen(world: &World) -> Vec<Entity> {
    std::mem::take(&mut world.resource_mut::<Seen>().unwrap().0)
}

#[test]
fn a_query_skips_them_unless_it_names_the_tag() {
    let (world, awake, asleep) = pair();
    assert_eq!(Vec::from_iter(&world.query::<Entity>()), [awake]);
    assert_eq!(world.query::<&Level>().get(asleep), Err(EntityError::Filtered(asleep)));
    assert_eq!(Vec::from_iter(&world.query_filtered::<Entity, With<Disabled>>()), [asleep]);
    assert_eq!(world.query_filtered::<&Level, Allow<Disabled>>().len(), 2);
    assert_eq!(Vec::from_iter(&world.query::<Has<Disabled>>()), [false, true]);
    assert_eq!(world.query::<Option<&Disabled>>().len(), 2);
    assert_eq!(world.scope(asleep).unwrap().query::<Entity>().len(), 0);

    let mut plan = world.plan();
    plan.ask::<&Level>();
    assert_eq!(plan.claim().iter_mut().count(), 1);
    let mut plan = world.plan();
    plan.filter::<Allow<Disabled>>().ask::<&Level>();
    assert_eq!(plan.claim().iter_mut().count(), 2);
}

#[test]
fn calls_that_are_given_an_entity_treat_it_like_any_other() {
    let (mut world, _, asleep) = pair();
    world.get_mut::<Level>(asleep).unwrap().0 = 7;
    assert_eq!(world.query_one::<&Level>(asleep).unwrap().get(), &Level(7));
    // The two claims have no archetype in common.
    let (awake, sleeper) = (world.query::<&mut Level>(), world.get_mut::<Level>(asleep));
    drop((awake, sleeper));
    assert!(world.contains(asleep) && world.len() == 2);
    assert_eq!(world.remove::<Level>(asleep), Ok(Level(7)));
    world.despawn(asleep).unwrap();
    assert_eq!(world.enable(asleep), Err(EntityError::Dead(asleep)));
    let resources = world.resource_entity();
    assert_eq!(world.disable(resources), Err(EntityError::ResourceEntity(resources)));
}

#[test]
fn a_row_system_skips_them_unless_it_allows_them() {
    #[system]
    fn plain(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    #[system(allow = Disabled)]
    fn all(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    #[system(order = Seats)]
    fn by_seat(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    let (mut world, awake, asleep) = pair();
    world.run((plain, by_seat, all)).unwrap();
    assert_eq!(seen(&world), [awake, awake, awake, asleep]);
}

#[test]
fn the_tag_goes_down_the_hierarchy_only_when_asked() {
    let mut world = World::new();
    let root = world.spawn(());
    let child = world.spawn_child(root, Disabled).unwrap();
    let grandchild = world.spawn_child(child, ()).unwrap();
    let asleep = |world: &World| [root, child, grandchild].map(|one| world.has::<Disabled>(one));
    assert_eq!(asleep(&world), [false, true, false]);
    world.run(move |mut commands: Commands| commands.disable(root)).unwrap();
    assert_eq!(asleep(&world), [true; 3]);
    world.run(move |mut commands: Commands| commands.enable(child)).unwrap();
    assert_eq!(asleep(&world), [true, false, false]);
    assert!(world.descendants(root).eq([child, grandchild]));
}

#[test]
fn an_index_skips_them_unless_it_is_unique_or_names_the_tag() {
    let (mut world, awake, asleep) = pair();
    assert_eq!(world.lookup::<Awake, Entity>().len(), 1);
    assert_eq!(world.lookup::<Everyone, Entity>().find(Level(2)).next(), Some(asleep));
    assert_eq!(Vec::from_iter(world.lookup::<Sleepers, Entity>().find(Level(2))), [asleep]);
    assert_eq!(world.lookup::<Seats, Entity>().get(Level(2)), Some(asleep));
    assert_eq!(world.lookup::<AwakeSeats, Entity>().get(Level(2)), None);
    assert_eq!(world.rekey::<Seats, ()>().set(awake, Level(2)), Err(RekeyError::Taken(asleep)));

    let level = world.register::<Level>();
    for (spec, count) in [(IndexSpec::new(), 0), (IndexSpec::new().allow::<Disabled>(), 1)] {
        let index = world.declare_index(spec.key([level])).unwrap();
        let found = world.lookup_dynamic(index).unwrap().find(&[Value::U64(2)]).unwrap().count();
        assert_eq!(found, count);
    }

    world.insert(asleep, Place([0.0; 2])).unwrap();
    assert_eq!(world.lookup::<Near, Entity>().near([0.0; 2], 1.0).count(), 0);
    world.enable(asleep).unwrap();
    assert_eq!(world.lookup::<Near, Entity>().near([0.0; 2], 1.0).count(), 1);
    assert_eq!(world.lookup::<Awake, Entity>().len(), 2);
}

#[test]
fn a_relation_hides_a_sleeper_and_still_cleans_it_up() {
    let (mut world, awake, asleep) = pair();
    world.insert(asleep, Follows(awake)).unwrap();
    assert_eq!(world.lookup::<Follows, Entity>().find(awake).count(), 0);
    assert_eq!(world.lookup::<Follows, Has<Disabled>>().find(awake).count(), 1);
    world.despawn(awake).unwrap();
    assert!(!world.has::<Follows>(asleep));
}

#[test]
fn hooks_treat_them_like_any_other() {
    #[initializer(with = Level)]
    fn came(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    #[finalizer(with = Level)]
    fn went(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    #[finalizer(with = Level, not = Disabled)]
    fn fell_asleep(entity: Entity, cause: Cause, mut seen: ResMut<Seen>) {
        assert_eq!(cause, Cause::Excluded);
        seen.0.push(entity);
    }
    let (mut world, awake, asleep) = pair();
    world.add_initializer(came);
    world.add_finalizer(went);
    assert_eq!(seen(&world), [awake, asleep]);
    world.enable(asleep).unwrap();
    world.disable(asleep).unwrap();
    assert_eq!(seen(&world), []);
    world.add_finalizer(fell_asleep);
    world.disable(awake).unwrap();
    world.despawn(asleep).unwrap();
    assert_eq!(seen(&world), [awake, asleep]);
}

#[test]
fn what_happened_during_sleep_is_reported_once_on_waking() {
    #[system(added = Level)]
    fn added(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    #[system(changed = Level)]
    fn changed(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    let mut world = World::new();
    world.insert_resource(Seen::default());
    world.add_systems((added, changed));
    let late = world.spawn((Level(1), Disabled));
    let tick = |world: &mut World| world.tick().map(|()| seen(world)).unwrap();
    (0..100).for_each(|_| assert_eq!(tick(&mut world), []));
    world.enable(late).unwrap();
    assert_eq!([tick(&mut world), tick(&mut world)], [vec![late, late], vec![]]);

    world.disable(late).unwrap();
    world.get_mut::<Level>(late).unwrap().0 = 2;
    assert_eq!(tick(&mut world), []);
    world.enable(late).unwrap();
    assert_eq!(tick(&mut world), [late]);
}

#[test]
fn files_snapshots_and_copies_keep_the_tag() {
    let (mut world, awake, asleep) = pair();
    let (snapshot, mut file) = (world.snapshot().unwrap(), Vec::new());
    world.save_as(Format::Json, &mut file).unwrap();
    let twin = world.clone_entity(asleep).unwrap();
    assert!(world.has::<Disabled>(twin));
    world.enable(asleep).unwrap();
    world.restore(&snapshot).unwrap();
    let mut loaded = World::new();
    loaded.register::<Level>();
    loaded.load_as(Format::Json, &file[..]).unwrap();
    for world in [world, loaded] {
        assert_eq!(Vec::from_iter(&world.query::<Entity>()), [awake]);
        assert_eq!(*world.get::<Level>(asleep).unwrap(), Level(2));
    }
}
