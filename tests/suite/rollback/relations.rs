//! Relations through a restore.

use super::*;

#[derive(Component)]
#[component(transient)]
#[relation]
struct Watches(Entity);

#[derive(Component)]
#[component(transient)]
#[relation]
struct Hears(Vec<Entity>);

#[derive(Component)]
#[component(transient)]
#[relation(on_despawn = despawn)]
struct Decorates(Entity);

#[test]
fn a_transient_relation_never_points_at_a_stranger() {
    let mut world = watched();
    world.add_finalizer(
        |watches: &Watches, units: Query<&Unit>, cause: Cause, mut seen: ResMut<Seen>| {
            seen.0.extend((cause == Cause::Rewound).then(|| units.get(watches.0).unwrap().0));
        },
    );
    let [ada, bob] = [0, 1].map(|own| world.spawn(Unit(own)));
    let [halo, shadow] = [ada, bob].map(|own| world.spawn(Decorates(own)));
    let start = world.snapshot().unwrap();
    let stranger = world.spawn(Unit(2));
    let with_stranger = world.snapshot().unwrap();
    world.restore(&start).unwrap();
    let orc = world.spawn(Unit(3));
    assert_eq!(orc, stranger);
    world.insert(ada, (Watches(orc), Hears(vec![orc, bob]), Decorates(orc))).unwrap();
    world.insert(bob, Watches(ada)).unwrap();
    world.get_mut::<Decorates>(halo).unwrap().0 = orc;

    world.restore(&with_stranger).unwrap();
    assert_eq!(seen(&world), [3], "the finalizer still sees the old target");
    assert_eq!(
        list(world.query::<(Entity, &Watches)>().iter().map(|own| (own.0, own.1.0))),
        [(bob, ada)]
    );
    assert_eq!(world.get::<Hears>(ada).unwrap().0, [bob]);
    assert_eq!(world.lookup::<Hears, Entity>().find(stranger).count(), 0);
    assert_eq!(list(world.query_filtered::<Entity, With<Decorates>>().iter()), [shadow]);
    world.tick().unwrap();
    assert_eq!(sorted(world.query::<Entity>().iter()), [ada, bob, stranger, shadow]);
}

#[test]
fn a_transient_relation_does_not_outlast_a_target_that_the_replay_spawns_anew() {
    let (mut world, [ada]) = world_of([Unit(0)]);
    let start = world.snapshot().unwrap();
    let orc = world.spawn(Unit(1));
    world.insert(ada, Watches(orc)).unwrap();
    world.restore(&start).unwrap();
    assert_eq!(world.spawn(Unit(2)), orc);
    world.tick().unwrap();
    assert!(!world.has::<Watches>(ada));
}

#[test]
fn a_replay_is_told_of_the_same_changes_to_a_relation() {
    #[derive(Component, Clone)]
    #[component(clone)]
    #[relation]
    struct Follows(Entity);
    fn look(follows: Lookup<Follows>, mut seen: ResMut<Seen>) {
        seen.0.push(follows.changed().into());
    }
    // Each digit of a script, in base 5, is one step. These are all the scripts of five.
    for script in 0..5_u32.pow(5) {
        let mut world = watched();
        let chief = world.spawn(());
        let ada = world.spawn(Follows(chief));
        let play = |world: &mut World, script: u32, steps: u32| {
            for step in (0..steps).map(|step| script / 5_u32.pow(step) % 5) {
                match step {
                    0 => _ = world.remove::<Follows>(ada),
                    1 => world.insert(ada, Follows(chief)).unwrap(),
                    2 => world.run(look).unwrap(),
                    3 => world.shrink_to_fit(),
                    _ => {
                        let bystander = world.spawn(());
                        world.despawn(bystander).unwrap();
                    }
                }
            }
            seen(world)
        };
        play(&mut world, 4 + 5 * 2, 2);
        play(&mut world, script, 1);
        let snapshot = world.snapshot().unwrap();
        let rest = script / 5 + 2 * 5_u32.pow(4);
        let first = play(&mut world, rest, 5);
        world.restore(&snapshot).unwrap();
        assert_eq!(play(&mut world, rest, 5), first, "script {script}");
    }
}
