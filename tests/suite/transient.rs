//! Entities that are no part of the game.

use crate::common::{assert_mentions, failures, list};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, PartialEq, Debug, Serialize, Deserialize)]
#[component(clone, save)]
struct Pilot(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(clone, save)]
#[relation(on_despawn = despawn)]
struct InSquad(Entity);

#[derive(Component, Default, Clone, PartialEq)]
#[component(transient)]
struct Spark(u32);

#[derive(Component)]
#[component(transient)]
struct Dressed;

#[derive(Component)]
#[component(transient)]
#[relation(on_despawn = despawn)]
struct Labels(Entity);

#[derive(Component)]
#[component(transient)]
#[relation]
struct Watches(Entity);

#[derive(Component)]
struct Unmarked;

#[derive(Resource, Default)]
#[resource(transient)]
struct Seen(Vec<Entity>);

#[index(key = Pilot, unique, sorted)]
struct Pilots;
#[index(key = Pilot, sorted, allow = Transient)]
struct WithPreviews;

fn seen(world: &World) -> Vec<Entity> {
    std::mem::take(&mut world.resource_mut::<Seen>().unwrap().0)
}

fn saved(world: &World) -> Result<Vec<u8>, SaveError> {
    let mut file = Vec::new();
    world.save_as(Format::Binary, &mut file).map(|()| file)
}

#[test]
fn the_components_of_the_spawn_decide_for_life() {
    #[derive(Component, Default, Clone)]
    #[component(transient, clone)]
    struct RolledBack;
    #[derive(Component)]
    #[component(transient, requires = Spark)]
    struct Flare;
    #[derive(Component)]
    #[component(transient, requires = RolledBack)]
    struct Shell;
    #[derive(Component)]
    #[component(requires = Transient)]
    struct Preview;

    fn kind<B: Bundle + Send>(make: fn() -> B) -> bool {
        let mut world = World::new();
        world.init_resource::<Seen>();
        let parent = world.spawn(());
        let mut all = vec![world.spawn(make()), world.spawn_child(parent, make()).unwrap()];
        all.extend(world.spawn_batch([make(), make()]));
        let by_command = move |mut commands: Commands, mut seen: ResMut<Seen>| {
            seen.0 = vec![commands.spawn(make()), commands.spawn_child(parent, make())];
        };
        world.run(by_command).unwrap();
        all.extend(seen(&world));
        assert!(
            all.iter()
                .all(|&one| world.contains(one) && one.is_transient() == all[0].is_transient())
        );
        assert!(all.is_sorted() && world.entities().skip(1).eq(all.iter().copied()));
        all[0].is_transient()
    }
    assert!(kind(|| Spark(0)) && kind(|| Flare) && kind(|| (Spark(0), Global, Disabled)));
    assert!(kind(|| (Pilot(0), Transient)) && kind(|| Preview));
    assert!(!kind(|| ()) && !kind(|| Global) && !kind(|| (Spark(0), Pilot(0))));
    assert!(!kind(|| RolledBack) && !kind(|| Shell));

    let mut world = World::new();
    let (pilot, preview) = (world.spawn(Pilot(0)), world.spawn((Pilot(1), Transient)));
    assert_eq!(world.insert(pilot, Transient), Err(EntityError::TransientForLife(pilot)));
    assert_eq!(world.insert(pilot, Preview), Err(EntityError::TransientForLife(pilot)));
    assert_eq!(world.remove::<Transient>(preview), Err(EntityError::TransientForLife(preview)));
    let refused = world.run(move |mut commands: Commands| commands.remove::<Transient>(preview));
    assert_eq!(
        failures(refused),
        [Failure::Command { error: EntityError::TransientForLife(preview) }]
    );
    assert!(!world.has::<Preview>(pilot) && world.has::<Transient>(preview));
}

#[test]
fn they_change_no_ordinary_id_order_or_file() {
    let [plain, fancy] = [0, 5].map(|sparks| {
        let mut world = World::new();
        for number in 0..20 {
            let drawn = world.spawn_batch((0..sparks).map(|_| (Pilot(99), Transient))).to_vec();
            let pilot = world.spawn(Pilot(number));
            drawn.iter().step_by(2).for_each(|&one| world.despawn(one).unwrap());
            (0..sparks).for_each(|_| _ = world.spawn_child(pilot, Spark(0)));
            if number % 3 == 0 {
                world.despawn(pilot).unwrap();
            }
        }
        (list(world.query::<(Entity, &Pilot)>().iter().map(|row| row.0)), saved(&world).unwrap())
    });
    assert_eq!(plain, fancy);
}

#[test]
fn the_game_does_not_meet_a_tagged_one_by_chance() {
    #[initializer(with = Pilot)]
    fn of_the_game(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    #[initializer(with = Pilot, not = Spark)]
    fn of_the_picture(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    let mut world = World::new();
    world.init_resource::<Seen>();
    world.add_initializer(of_the_game);
    world.add_initializer(of_the_picture);
    world
        .add_systems(|mut gone: Removed<Pilot>, mut seen: ResMut<Seen>| seen.0.extend(gone.read()));
    let (preview, pilot) = (world.spawn((Pilot(1), Transient)), world.spawn(Pilot(1)));
    assert_eq!(seen(&world), [preview, pilot, pilot]);

    assert_eq!(list(&world.query_filtered::<Entity, With<Pilot>>()), [pilot]);
    assert_eq!(list(&world.query_filtered::<Entity, Allow<Transient>>()), [pilot, preview]);
    assert_eq!(world.query::<(&Pilot, Option<&Spark>)>().len(), 2);
    assert_eq!(world.lookup::<Pilots, Entity>().len(), 1);
    assert_eq!(list(world.lookup::<WithPreviews, Entity>().find(Pilot(1))), [pilot, preview]);

    [preview, pilot].into_iter().for_each(|one| world.despawn(one).unwrap());
    world.tick().unwrap();
    assert_eq!(seen(&world), [pilot]);
}

#[test]
fn they_outlive_a_restore_and_a_load_unless_their_parent_or_target_is_replaced() {
    #[finalizer]
    fn went(entity: Entity, _: &Spark, cause: Cause, mut seen: ResMut<Seen>) {
        assert!(matches!(cause, Cause::Rewound | Cause::WorldDropped));
        seen.0.push(entity);
    }
    let mut world = World::new();
    world.init_resource::<Seen>();
    world.add_finalizer(went);
    let veteran = world.spawn(Pilot(0));
    let (snapshot, file) = (world.snapshot().unwrap(), saved(&world).unwrap());
    let recruit = world.spawn(Pilot(1));
    let camera = world.spawn((Spark(1), Unmarked, Transient, Watches(recruit), InSquad(veteran)));
    let [old, new] = [veteran, recruit].map(|pilot| world.spawn_child(pilot, Spark(2)).unwrap());
    let (label, below) =
        (world.spawn((Spark(3), Labels(new))), world.spawn_child(new, Spark(4)).unwrap());

    world.restore(&snapshot).unwrap();
    assert_eq!(seen(&world), [new, label, below]);
    assert!(world.entities().eq([veteran, camera, old]) && world.children(veteran).eq([old]));
    assert!(!world.has::<Watches>(camera) && world.get::<Spark>(camera).unwrap().0 == 1);
    assert_eq!(world.spawn(Pilot(2)), recruit);
    assert_eq!(world.children(recruit).count(), 0);

    world.remove::<InSquad>(camera).unwrap();
    world.load_as(Format::Binary, &file[..]).unwrap();
    assert_eq!(seen(&world), [old]);
    assert!(world.entities().eq([veteran, camera]));
}

#[test]
fn a_cosmetic_child_is_not_multiplied() {
    #[initializer(with = Pilot, not = Dressed)]
    fn dress(pilot: Entity, mut commands: Commands) {
        commands.spawn_child(pilot, Spark(0));
        commands.insert(pilot, Dressed);
    }
    let mut world = World::new();
    world.add_initializer(dress);
    let pilot = world.spawn(Pilot(0));
    let count = |world: &World| (world.children(pilot).count(), world.query::<&Spark>().len());
    for round in 0..9 {
        let (before, file) = (world.snapshot().unwrap(), saved(&world).unwrap());
        match round % 3 {
            0 => world.restore(&before),
            1 => world
                .despawn(pilot)
                .map_err(SaveError::Entity)
                .and_then(|()| world.restore(&before)),
            _ => world.load_as(Format::Binary, &file[..]),
        }
        .unwrap();
        assert_eq!(count(&world), (1, 1));
    }
}

#[test]
fn an_ordinary_entity_is_kept_though_all_its_values_are_transient() {
    let mut world = World::new();
    let squad = world.spawn(());
    world.spawn_batch((0..100).map(|_| InSquad(squad)));
    world.insert(squad, Spark(0)).unwrap();
    let file = saved(&world).unwrap();
    world.load_as(Format::Binary, &file[..]).unwrap();
    world.tick().unwrap();
    assert_eq!(world.query::<&InSquad>().len(), 100);
}

#[test]
fn saves_and_snapshots_are_refused_where_they_would_lose_something() {
    let mut world = World::new();
    let (pilot, spark, squad) = (world.spawn(Pilot(0)), world.spawn(Spark(0)), world.spawn(()));
    let refusal = |world: &World| {
        assert_eq!(saved(world).err(), world.snapshot().err());
        saved(world).err()
    };
    world.set_parent(pilot, spark).unwrap();
    assert_eq!(refusal(&world), Some(SaveError::TransientParent { child: pilot, parent: spark }));
    world.detach(pilot).unwrap();

    world.insert(pilot, (InSquad(spark), Watches(spark))).unwrap();
    for _ in 0..2 {
        assert_mentions(refusal(&world).unwrap(), &["InSquad", &spark.to_string(), "ordinary"]);
        world.tick().unwrap();
    }
    for (target, is_refused) in [(squad, false), (spark, true), (squad, false)] {
        world.get_mut::<InSquad>(pilot).unwrap().0 = target;
        assert_eq!(refusal(&world).is_some(), is_refused);
        world.tick().unwrap();
    }

    world.insert(spark, (Global, Disabled, Unmarked)).unwrap();
    world.set_parent(spark, pilot).unwrap();
    assert_eq!(refusal(&world), None);
    world.insert(spark, Pilot(1)).unwrap();
    assert_eq!(
        refusal(&world),
        Some(SaveError::KeptOnTransient { entity: spark, component: "Pilot".into() })
    );
}

#[test]
fn a_copy_of_the_parent_leaves_them_out_and_a_copy_of_one_is_transient() {
    let mut world = World::new();
    let pilot = world.spawn(Pilot(0));
    let first = world.spawn_child(pilot, Pilot(1)).unwrap();
    let preview = world.spawn_child(pilot, (Pilot(2), Transient)).unwrap();
    let last = world.spawn_child(pilot, Pilot(3)).unwrap();
    assert!(world.children(pilot).eq([first, preview, last]));
    let copy = world.clone_entity(pilot).unwrap();
    assert_eq!(
        list(world.children(copy).map(|child| world.get::<Pilot>(child).unwrap().0)),
        [1, 3]
    );

    let scene = world.scene([preview, first]).unwrap();
    let copies = world.spawn_scene(&scene);
    assert!(
        copies[0].is_transient() && world.has::<Transient>(copies[0]) && !copies[1].is_transient()
    );
    assert_eq!(scene.save_as(Format::Json, Vec::new()), Err(SaveError::Transient(preview)));

    let mut other = World::new();
    let moved = world.move_to(pilot, &mut other).unwrap();
    assert!(!world.contains(preview) && other.len() == 3 && other.children(moved).count() == 2);
}

#[test]
fn a_change_filter_follows_them_through_a_restore() {
    #[system(changed = Pilot, allow = Transient)]
    fn changed(entity: Entity, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
    let mut world = World::new();
    world.init_resource::<Seen>();
    world.add_systems(changed);
    let tick = |world: &mut World| world.tick().map(|()| seen(world)).unwrap();
    let preview = world.spawn((Pilot(0), Transient));
    assert_eq!(tick(&mut world), [preview]);
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Pilot>(preview).unwrap().0 = 1;
    assert_eq!(tick(&mut world), [preview]);
    world.get_mut::<Pilot>(preview).unwrap().0 = 0;
    world.restore(&snapshot).unwrap();
    assert_eq!([tick(&mut world), tick(&mut world)], [vec![preview], vec![]]);
}

#[test]
fn those_of_a_state_go_when_a_restore_ends_it() {
    #[derive(Resource, Clone, PartialEq)]
    #[resource(state, clone)]
    enum Screen {
        Map,
        Shop,
    }
    let mut world = World::new();
    world.set_state(Screen::Map).unwrap();
    let (snapshot, compass) =
        (world.snapshot().unwrap(), world.spawn((Spark(0), DespawnOnExit(Screen::Map))));
    world.restore(&snapshot).unwrap();
    assert!(compass.is_transient() && world.contains(compass) && world.snapshot().is_ok());
    world.set_state(Screen::Shop).unwrap();
    let sign = world.spawn((Pilot(0), Transient, Disabled, DespawnOnExit(Screen::Shop)));
    world.restore(&snapshot).unwrap();
    assert!(!world.contains(compass) && !world.contains(sign));
}
