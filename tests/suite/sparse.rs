//! Sparse components. The model test runs with them too.

use crate::common::*;
use ecs::dynamic::*;
use ecs::prelude::*;
use std::collections::BTreeMap;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(sparse, clone)]
struct Stunned(u32);

#[derive(Component)]
#[component(sparse)]
struct Wet;

#[derive(Component)]
#[component(sparse)]
struct Held(#[allow(dead_code)] DropToken);

/// So large that a page holds two.
#[derive(Component, Clone, PartialEq)]
#[component(sparse)]
#[repr(align(128))]
struct Large([u32; 384]);

#[test]
fn adding_and_removing_one_changes_no_order_and_costs_other_filters_and_indexes_nothing() {
    let (mut world, all) = world_of([A(0), A(1), A(2)]);
    let log = Log::of(&mut world);
    world.add_systems(|_: Lookup<HashedA>, new: Query<(), Touched<A>>, mut log: ResMut<Log>| {
        log.note(new.len())
    });
    world.tick().unwrap();
    world.insert(all[0], (Stunned(1), Wet)).unwrap();
    assert_eq!(world.remove::<Stunned>(all[0]), Ok(Stunned(1)));
    world.tick().unwrap();
    assert_eq!(list(&world.query::<Entity>()), all);
    assert_eq!(log.take(), ["3", "0"]);
    assert_eq!(world.index_stats::<HashedA>().unwrap().rows_examined, 3);
}

#[test]
fn with_against_without_sets_holders_apart_and_nothing_else_does() {
    fn stunned(mut all: Query<&mut A, With<Stunned>>) {
        all.for_each(|a| a.0 += 10);
    }
    fn others(mut all: Query<&mut A, Without<Stunned>>) {
        all.for_each(|a| a.0 += 100);
    }
    let (mut world, [first, second]) = world_of([A(0), A(1)]);
    world.insert(first, Stunned(0)).unwrap();
    let both = |one: Query<&mut A, With<Stunned>>, other: Query<&mut A, Without<Stunned>>| {
        stunned(one);
        others(other);
    };
    world.run((both, stunned, others)).unwrap();
    let held = world.query::<(&mut A, &Stunned)>();
    others(world.query_filtered());
    assert_eq!(
        world.query_one::<&B>(first).err(),
        Some(EntityError::Missing { entity: first, component: "B" })
    );
    assert_mentions(panic_message(|| _ = world.query_filtered::<&A, Without<Wet>>()), &["`A`"]);
    assert_mentions(panic_message(|| _ = world.get::<A>(second)), &["`A`"]);
    drop(held);
    assert_eq!(list(&world.query::<&A>()), [&A(20), &A(301)]);
}

#[test]
fn a_value_follows_its_row_and_is_dropped_once() {
    let (drops, (mut world, [first, second, third])) =
        (Drops::default(), world_of([A(0), A(1), A(2)]));
    world.insert(third, (Stunned(2), Held(drops.token()))).unwrap();
    world.insert(second, Held(drops.token())).unwrap();
    world.despawn(first).unwrap();
    world.insert(third, B(0)).unwrap();
    assert_eq!((value(&world, third), value::<Stunned>(&world, second)), (Some(Stunned(2)), None));
    assert_eq!(drops.count(), 0);
    world.insert(third, Held(drops.token())).unwrap();
    world.despawn(second).unwrap();
    assert_eq!(drops.count(), 2);
    drop(world);
    assert_eq!(drops.count(), 3);
}

#[test]
fn a_removal_is_of_all_or_nothing() {
    let (mut world, [entity, other]) = world_of([(A(1), Wet), (A(2), Wet)]);
    world.insert(other, Stunned(0)).unwrap();
    let missing = EntityError::Missing { entity, component: "Stunned" };
    assert_eq!(world.remove::<(A, Wet, Stunned)>(entity).err(), Some(missing));
    assert_eq!(world.query::<&Stunned>().get(entity), Err(missing));
    assert_eq!(world.components_of(entity).unwrap().len(), 2);
    world.run(move |mut commands: Commands| commands.remove::<(A, Wet, Stunned)>(entity)).unwrap();
    assert_eq!(world.components_of(entity).unwrap(), []);
}

/// Thousands of rows, so that spans meet the ends of words and pages in every way.
#[test]
fn every_way_to_iterate_agrees_with_a_map_at_every_density() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut world = World::new();
    let mut all = world.spawn_batch((0..2500).map(A)).to_vec();
    let (mut stunned, mut large) = (BTreeMap::new(), BTreeMap::new());
    for in_100 in [1, 50, 100, 97, 0] {
        for &entity in &all {
            let number = random.u32(..);
            if random.u32(..100) < in_100 {
                world.insert(entity, Stunned(number)).unwrap();
                stunned.insert(entity, number);
            } else {
                assert_eq!(
                    world.remove::<Stunned>(entity).ok(),
                    stunned.remove(&entity).map(Stunned)
                );
            }
            match random.u8(..12) {
                0..3 => {
                    _ = (world.insert(entity, Large([number; 384])), large.insert(entity, number))
                }
                3 => _ = (world.remove::<Large>(entity), large.remove(&entity)),
                4 => world.insert(entity, Tag).unwrap(),
                _ => {}
            }
        }
        let gone = all.swap_remove(random.usize(..all.len()));
        (_, _, _) = (world.despawn(gone), stunned.remove(&gone), large.remove(&gone));

        world.query::<&mut Stunned>().par_for_each(|own| own.0 ^= 1);
        world.query::<&mut Stunned>().chunks_mut().flatten().for_each(|own| own.0 ^= 2);
        world.query::<(&mut Stunned, Option<&Large>)>().for_each(|(own, _)| own.0 ^= 4);
        stunned.values_mut().for_each(|own| *own ^= 7);
        let order = list(&world.query::<Entity>());
        let rows = world.query::<(Entity, Option<&Stunned>, Option<&Large>, Has<Stunned>)>();
        assert_eq!(list(rows.iter().map(|row| row.0)), order);
        let mut folded = Vec::new();
        rows.iter().for_each(|row| folded.push(row));
        assert!(folded.iter().map(|row| row.0).eq(order.iter().copied()));
        for (entity, own, wide, has) in rows.iter().chain(folded) {
            assert_eq!((own.map(|own| &own.0), has), (stunned.get(&entity), own.is_some()));
            assert_eq!(wide.map(|wide| &wide.0[383]), large.get(&entity));
            assert!(wide.is_none_or(|wide| std::ptr::from_ref(wide).is_aligned()));
        }
        let mut either =
            world.query_filtered::<Entity, Or<(Without<Stunned>, (With<Large>, With<Tag>))>>();
        let passes = |own: &Entity| {
            !stunned.contains_key(own) || large.contains_key(own) && world.has::<Tag>(*own)
        };
        assert_eq!(list(&either), list(order.iter().copied().filter(passes)));
        let mut visited = Vec::new();
        either.for_each(|own| visited.push(own));
        assert_eq!(visited, list(&either));
        assert!(order.iter().all(|own| either.contains(*own) == passes(own)));
    }
}

#[test]
fn change_filters_follow_it_through_moves() {
    type ChangedOrWet = Or<(Changed<Stunned>, With<Wet>)>;
    let (mut world, [first, second, third]) = world_of([(A(0), Stunned(0)); 3]);
    let log = Log::of(&mut world);
    world.add_systems(
        |added: Query<Entity, Added<Stunned>>,
         changed: Query<Entity, ChangedOrWet>,
         mut removed: Removed<Stunned>,
         mut log: ResMut<Log>| {
            log.note(format!("{:?}", [list(&added), sorted(&changed), list(removed.read())]));
        },
    );
    world.tick().unwrap();
    world.query::<&mut Stunned>().for_each(|_| ());
    world.get_mut::<Stunned>(third).unwrap().0 = 1;
    world.remove::<Stunned>(second).unwrap();
    world.insert(first, Tag).unwrap();
    world.insert(third, Tag).unwrap();
    world.tick().unwrap();
    world.insert(second, Stunned(0)).unwrap();
    world.insert(first, Wet).unwrap();
    world.tick().unwrap();
    let expected =
        [[vec![], vec![third], vec![second]], [vec![second], vec![first, second], vec![]]];
    assert_eq!(log.take()[1..], expected.map(|lists| format!("{lists:?}")));
}

#[test]
fn a_rare_one_takes_a_page_for_each_value_and_a_bit_for_each_row() {
    let mut world = World::new();
    let all = world.spawn_batch((0..100_000).map(A)).to_vec();
    let grown = allocation_counter::measure(|| {
        for (old, new) in all.iter().step_by(100).zip(all.iter().skip(1000).step_by(100)) {
            world.insert(*new, Stunned(0)).unwrap();
            _ = world.remove::<Stunned>(*old);
        }
    });
    assert_eq!(world.query::<&Stunned>().len(), 10);
    assert!(grown.bytes_current < 10 * 4096 + 100_000 / 8, "{grown:?}");
}

#[test]
fn a_dynamic_component_can_be_sparse() {
    let (mut world, all) = world_of([A(0), A(1), A(2)]);
    let mana = world.register_dynamic(ComponentSpec::new("mana", Schema::U8).sparse()).unwrap();
    for entity in [all[2], all[0]] {
        world.insert_dynamic(entity, mana, 1_u8.into()).unwrap();
    }
    let mut plan = world.plan();
    let (pool, a) = (plan.write_dynamic(mana).unwrap(), plan.ask::<&A>());
    for mut row in plan.claim().iter_mut() {
        row.set(&pool, row.get(a).0.into()).unwrap();
    }
    assert_eq!(list(&world.query::<Entity>()), all);
    assert_mentions(world.get_dynamic(all[1], mana).unwrap_err(), &["no `mana`"]);
    assert_eq!(world.remove_dynamic(all[2], mana), Ok(Value::U64(2)));
}

#[test]
fn a_snapshot_holds_it() {
    let (mut world, [first, second]) = world_of([(), ()]);
    world.insert(second, Stunned(2)).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.remove::<Stunned>(second).unwrap();
    world.insert(first, Stunned(1)).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(list(&world.query::<(Entity, &Stunned)>()), [(second, &Stunned(2))]);
    world.insert(first, Wet).unwrap();
    assert_mentions(world.snapshot().unwrap_err(), &["`Wet`"]);
}

#[test]
fn away_from_home_only_the_rows_that_have_a_local_one_are_refused() {
    #[derive(Component)]
    #[component(thread = "world", transient)]
    struct Sprite(#[allow(dead_code)] std::rc::Rc<()>);

    let (mut world, [plain, drawn]) = world_of([A(0), A(1)]);
    world.insert(drawn, Sprite(Default::default())).unwrap();
    let away = std::thread::spawn(move || {
        assert_mentions(panic_message(|| _ = world.despawn(drawn)), &["`Sprite`"]);
        assert_mentions(
            panic_message(|| _ = world.insert(plain, Sprite(Default::default()))),
            &["`Sprite`"],
        );
        world.despawn(plain).unwrap();
        world
    });
    assert_eq!(away.join().unwrap().query::<&Sprite>().len(), 1);
}

#[test]
fn a_loop_over_scattered_rows_hands_out_just_those() {
    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(A)).to_vec();
    let wet = list(all.iter().copied().step_by(3));
    wet.iter().for_each(|&own| world.insert(own, Wet).unwrap());
    let touched = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = touched.clone();
    world.add_systems(move |rows: Query<Entity, Touched<A>>| *seen.lock().unwrap() = list(&rows));
    world.tick().unwrap();
    world.query_filtered::<&mut A, With<Wet>>().for_each(|own| own.0 += 1);
    world.tick().unwrap();
    assert_eq!(*touched.lock().unwrap(), wet);
}
