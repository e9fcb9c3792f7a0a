//! Change filters beside a filter that hides rows for a while.

use crate::common::*;
use ecs::Filter;
use ecs::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Component, Clone, Default, PartialEq)]
#[component(clone)]
struct Iron(u32);

#[derive(Component, Clone, Default, PartialEq)]
#[component(clone, sparse)]
struct Rust(u32);

#[derive(Component, Clone, Default)]
#[component(clone)]
struct Asleep;

#[derive(Component, Clone, Default)]
#[component(clone, sparse)]
struct Stunned;

#[derive(Component, Clone)]
#[component(clone)]
struct Moved;

#[derive(Resource, Default)]
#[resource(transient)]
struct Reported(Vec<Entity>);

fn reported<F: Filter + 'static>(world: &mut World) -> Vec<Entity> {
    world.insert_resource(Reported::default());
    world.run(|rows: Query<Entity, F>, mut out: ResMut<Reported>| out.0 = sorted(&rows)).unwrap();
    world.remove_resource::<Reported>().unwrap().0
}

/// What the three filters have yet to report.
#[derive(Clone, Default)]
struct Model {
    values: BTreeMap<Entity, u32>,
    last_reported: BTreeMap<Entity, u32>,
    added: BTreeSet<Entity>,
    touched: BTreeSet<Entity>,
}

/// `Shown` passes the rows that have an `H`, if `shows_those_with`, and else the others.
fn agrees_with_a_model<T, H, Shown>(make: fn(u32) -> T, shows_those_with: bool)
where
    T: Component + Clone + PartialEq,
    H: Component + Default,
    Shown: Filter + 'static,
{
    let (mut world, mut model) = (World::new(), Model::default());
    let (mut rng, mut saved) = (fastrand::Rng::with_seed(7), None);
    for _ in 0..4000 {
        let Model { values, last_reported, added, touched } = &mut model;
        let entity = rng.choice(list(world.entities())).unwrap_or_else(|| world.spawn(()));
        let number = rng.u32(..3);
        match rng.u8(..16) {
            0 | 1 => _ = world.spawn(()),
            2..=4 => {
                world.insert(entity, make(number)).unwrap();
                added.extend(values.insert(entity, number).is_none().then_some(entity));
                touched.insert(entity);
            }
            5 => {
                _ = world.remove::<T>(entity);
                _ = rng.bool().then(|| world.despawn(entity));
                (_, _) = (values.remove(&entity), last_reported.remove(&entity));
            }
            6 => {
                world.query_filtered::<&mut T, Allow<Disabled>>().for_each(|_| ());
                touched.extend(values.keys());
            }
            7 | 8 => world.insert(entity, H::default()).unwrap(),
            9 | 10 => _ = world.remove::<H>(entity),
            11 if rng.bool() => world.insert(entity, Moved).unwrap(),
            11 => _ = world.remove::<Moved>(entity),
            12 if number == 0 => saved = Some((world.snapshot().unwrap(), model.clone())),
            12 if number == 1 => world.shrink_to_fit(),
            12 => {
                let Some((snapshot, earlier)) = saved.take() else { continue };
                world.restore(&snapshot).unwrap();
                model = earlier;
            }
            _ => {
                let shown = || values.keys().filter(|&&it| world.has::<H>(it) == shows_those_with);
                let expected =
                    [
                        list(shown().copied().filter(|it| added.remove(it))),
                        list(shown().copied().filter(|it| touched.remove(it))),
                        list(shown().copied().filter(|&it| {
                            last_reported.insert(it, values[&it]) != Some(values[&it])
                        })),
                    ];
                let found = [
                    reported::<(Added<T>, Shown)>(&mut world),
                    reported::<(Touched<T>, Shown)>(&mut world),
                    reported::<(Changed<T>, Shown)>(&mut world),
                ];
                assert_eq!(found, expected);
            }
        }
    }
}

#[test]
fn a_change_is_reported_once_its_row_matches() {
    agrees_with_a_model::<Iron, Asleep, Without<Asleep>>(Iron, false);
    agrees_with_a_model::<Iron, Stunned, Without<Stunned>>(Iron, false);
    agrees_with_a_model::<Iron, Stunned, With<Stunned>>(Iron, true);
    agrees_with_a_model::<Rust, Asleep, With<Asleep>>(Rust, true);
    agrees_with_a_model::<Rust, Stunned, Without<Stunned>>(Rust, false);
}

#[test]
fn a_change_waits_for_its_own_alternative() {
    type Either = Or<((Changed<Iron>, With<Asleep>), Changed<A>)>;
    let (mut world, [chest]) = world_of([(Iron(0), A(0))]);
    assert_eq!(reported::<Either>(&mut world), [chest]);
    world.get_mut::<Iron>(chest).unwrap().0 = 1;
    assert_eq!(reported::<Either>(&mut world), []);
    world.insert(chest, Asleep).unwrap();
    assert_eq!(reported::<Either>(&mut world), [chest]);
    assert_eq!(reported::<Either>(&mut world), []);
}

#[test]
fn a_hidden_row_is_neither_cloned_nor_compared() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component)]
    struct Costly;
    impl Clone for Costly {
        fn clone(&self) -> Self {
            CALLS.fetch_add(1, Relaxed);
            Self
        }
    }
    impl PartialEq for Costly {
        fn eq(&self, _: &Self) -> bool {
            CALLS.fetch_add(1, Relaxed);
            true
        }
    }

    let mut world = World::new();
    world.spawn_batch((0..100).map(|_| (Costly, Asleep)));
    world.spawn_batch((0..100).map(|_| (Costly, Stunned)));
    world.spawn(Costly);
    for _ in 0..3 {
        world.query::<&mut Costly>().for_each(|_| ());
        reported::<(Changed<Costly>, Without<Asleep>, Without<Stunned>)>(&mut world);
    }
    assert_eq!(CALLS.load(Relaxed), 3);
}

#[test]
fn a_change_to_a_disabled_entity_is_reported_once_it_is_enabled() {
    agrees_with_a_model::<Iron, Disabled, ()>(Iron, false);
    agrees_with_a_model::<Rust, Disabled, ()>(Rust, false);
}
