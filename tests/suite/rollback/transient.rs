//! What is transient stays outside a rewind, and takes it as an ordinary change.

use super::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(transient)]
struct Sprite(u32);

fn sprites(world: &World) -> Vec<(u32, u32)> {
    list(world.query::<(&Unit, &Sprite)>().iter().map(|(unit, sprite)| (unit.0, sprite.0)))
}

#[test]
fn a_transient_component_changes_no_order() {
    let (mut world, units) = world_of([0, 1, 2, 3].map(|own| (Unit(own), Sprite(own))));
    let snapshot = world.snapshot().unwrap();
    world.despawn(units[1]).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(list(world.query::<Entity>().iter()), units);
    assert_eq!(sprites(&world), [(0, 0), (2, 2), (3, 3)]);
    world.insert(units[1], Sprite(1)).unwrap();
    assert_eq!(list(world.query::<Entity>().iter()), units);
}

#[test]
fn a_transient_value_stays_only_with_the_very_entity() {
    let (mut world, _) = world_of([(Unit(0), Sprite(0))]);
    let start = world.snapshot().unwrap();
    let orc = world.spawn((Unit(1), Sprite(1)));
    let with_orc = [world.snapshot().unwrap(), world.snapshot().unwrap()];
    world.restore(&start).unwrap();
    drop(start);
    assert_eq!(world.spawn((Unit(2), Sprite(2))), orc);
    let with_arrow = world.snapshot().unwrap();

    world.restore(&with_orc[0]).unwrap();
    assert_eq!(sprites(&world), [(0, 0)]);
    world.insert(orc, Sprite(1)).unwrap();
    world.restore(&with_orc[1]).unwrap();
    assert_eq!(sprites(&world), [(0, 0), (1, 1)]);
    world.restore(&with_arrow).unwrap();
    assert_eq!(sprites(&world), [(0, 0)]);
}

#[test]
fn the_entities_of_another_world_are_strangers_until_they_are_restored() {
    let snapshot = world_of([Unit(0)]).0.snapshot().unwrap();
    let (mut world, [unit]) = world_of([(Unit(0), Sprite(0))]);
    world.restore(&snapshot).unwrap();
    assert_eq!(sprites(&world), []);
    world.insert(unit, Sprite(1)).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(sprites(&world), [(0, 1)]);
}

#[test]
fn an_entity_with_only_transient_components_never_comes_back_empty() {
    let (mut world, [stays, dies]) = world_of([Sprite(0), Sprite(1)]);
    let empty = world.spawn(());
    let (snapshot, saved) = (world.snapshot().unwrap(), file(&world).unwrap());
    world.despawn(dies).unwrap();
    let late = world.spawn(Sprite(2));
    world.restore(&snapshot).unwrap();
    assert_eq!(sorted(world.query::<Entity>().iter()), [empty, stays, late]);
    assert_eq!(value(&world, stays), Some(Sprite(0)));
    load(&mut world, &saved);
    assert_eq!(list(world.query::<Entity>().iter()), [empty, stays, late]);
}

#[test]
fn added_reports_no_old_component_and_a_dropped_value_is_a_removal() {
    fn attach(
        new: Query<Entity, Added<Unit>>,
        mut gone: Removed<Sprite>,
        mut seen: ResMut<Seen>,
        mut commands: Commands,
    ) {
        new.iter().for_each(|entity| commands.insert(entity, Sprite(0)));
        seen.0.extend([new.len() as u32, gone.read().count() as u32]);
    }
    let mut world = watched();
    world.add_systems(attach);
    world.spawn_batch([0, 1, 2].map(Unit));
    world.tick().unwrap();
    let snapshot = world.snapshot().unwrap();
    world.spawn(Unit(3));
    world.tick().unwrap();
    world.restore(&snapshot).unwrap();
    world.tick().unwrap();
    assert_eq!(seen(&world), [3, 0, 1, 0, 0, 1]);
    assert_eq!(sprites(&world).len(), 3);
}

#[test]
fn a_transient_schedule_is_told_just_what_a_restore_changed() {
    fn look(
        added: Query<&Unit, Added<Unit>>,
        changed: Query<&Unit, Changed<Unit>>,
        mut removed: Removed<Unit>,
        mut runs: Local<u32>,
        mut seen: ResMut<Seen>,
    ) {
        *runs += 1;
        seen.0 = vec![*runs, removed.read().count() as u32];
        seen.0.extend(added.iter().chain(&changed).map(|unit| unit.0));
    }
    let mut world = watched();
    let units = world.spawn_batch([10, 11, 12, 13].map(Unit)).to_vec();
    world.add_systems_to(Draw, look);
    let (snapshot, saved) = (world.snapshot().unwrap(), file(&world).unwrap());
    world.despawn(units[0]).unwrap();
    world.get_mut::<Unit>(units[1]).unwrap().0 = 21;
    world.spawn(Unit(14));
    world.run(Draw).unwrap();
    world.restore(&snapshot).unwrap();
    world.run(Draw).unwrap();
    assert_eq!(seen(&world), [2, 1, 10, 10, 11]);
    load(&mut world, &saved);
    world.run(Draw).unwrap();
    assert_eq!(seen(&world), [3, 4, 10, 11, 12, 13, 10, 11, 12, 13]);
}

#[test]
fn a_transient_reader_has_each_event_once() {
    let mut world = watched();
    world.add_systems(|_: EventReader<Hit>| {});
    world.add_systems_to(Draw, read_hits);
    world.send(Hit(1));
    let snapshot = world.snapshot().unwrap();
    world.run(Draw).unwrap();
    world.send(Hit(2));
    world.restore(&snapshot).unwrap();
    world.send(Hit(3));
    world.run(Draw).unwrap();
    assert_eq!(seen(&world), [1, 2, 3]);
}

#[test]
fn a_rewind_calls_only_the_hooks_of_transient_values() {
    #[initializer(not = Sprite)]
    fn attach(
        me: Entity,
        unit: &Unit,
        cause: Cause,
        mut seen: ResMut<Seen>,
        mut commands: Commands,
    ) {
        seen.0.extend((cause == Cause::Rewound).then_some(unit.0));
        commands.insert(me, Sprite(100 + unit.0));
    }
    #[finalizer]
    fn release(sprite: &Sprite, cause: Cause, mut seen: ResMut<Seen>, mut commands: Commands) {
        if cause == Cause::Rewound {
            seen.0.push(sprite.0);
            commands.spawn(Unit(9));
        }
    }
    let never = |_: &Unit, cause: Cause| assert_ne!(cause, Cause::Rewound);

    let mut world = watched();
    world.add_initializer(attach);
    world.add_finalizer(release);
    world.add_initializer(never);
    world.add_finalizer(never);
    let units = world.spawn_batch([0, 1, 2].map(Unit)).to_vec();
    let (snapshot, saved) = (world.snapshot().unwrap(), file(&world).unwrap());
    world.despawn(units[1]).unwrap();
    world.spawn(Unit(3));
    world.restore(&snapshot).unwrap();
    assert_eq!(seen(&world), [103, 1]);
    assert_eq!(sprites(&world), [(0, 100), (1, 101), (2, 102)]);
    load(&mut world, &saved);
    assert_eq!(seen(&world), [100, 101, 102, 0, 1, 2]);
    assert_eq!((world.len(), sprites(&world).len()), (3, 3));
}

#[test]
fn a_restore_completes_though_a_finalizer_and_a_drop_panic() {
    #[derive(Component)]
    #[component(transient)]
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("the drop failed");
        }
    }
    let (mut world, [unit]) = world_of([(Unit(0), Sprite(0))]);
    world.add_finalizer(|_: &Bomb| panic!("the finalizer failed"));
    let snapshot = world.snapshot().unwrap();
    world.spawn((Unit(1), Bomb));
    assert_eq!(panic_message(|| _ = world.restore(&snapshot)), "the finalizer failed");
    assert_eq!((world.len(), value(&world, unit)), (1, Some(Sprite(0))));
}

#[test]
fn what_comes_back_gets_the_transient_components_that_it_requires() {
    #[derive(Component, Default)]
    #[component(transient)]
    struct Scratchpad;
    #[derive(Component, Default)]
    #[component(transient, requires = Scratchpad)]
    struct Path(u32);
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    #[component(clone, save, requires = Path)]
    struct Walker;

    let mut world = watched();
    let all @ [gone, stripped, _, without] = [(); 4].map(|()| world.spawn((Walker, Path(7))));
    world.remove::<Path>(without).unwrap();
    world.add_systems_to(Draw, |new: Query<&Path, Added<Path>>, mut seen: ResMut<Seen>| {
        seen.0.extend(new.iter().map(|path| path.0));
    });
    let (snapshot, file) = (world.snapshot().unwrap(), file(&world).unwrap());
    world.despawn(gone).unwrap();
    world.remove::<(Walker, Path)>(stripped).unwrap();
    world.run(Draw).unwrap();
    assert_eq!(seen(&world), [7]);

    let paths = |world: &World| {
        let rows = world.query::<(&Path, &Scratchpad)>();
        all.map(|entity| rows.get(entity).ok().map(|row| row.0.0))
    };
    world.restore(&snapshot).unwrap();
    world.run(Draw).unwrap();
    assert_eq!((paths(&world), seen(&world)), ([Some(0), Some(0), Some(7), None], vec![0, 0]));
    load(&mut world, &file);
    assert_eq!(paths(&world), [Some(0); 4]);
}
