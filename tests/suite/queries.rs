//! Rows, filters, and the calls on a query.

use crate::common::*;
use ecs::prelude::*;

/// Four archetypes of one row each, whose `A` counts from 1.
fn mixed() -> (World, [Entity; 4]) {
    let mut world = World::new();
    let entities = [
        world.spawn(A(1)),
        world.spawn((A(2), B(20))),
        world.spawn((A(3), C(300))),
        world.spawn((A(4), B(40), C(400))),
    ];
    (world, entities)
}

fn passing<F: ecs::PlainFilter>(world: &World) -> Vec<u32> {
    sorted(world.query_filtered::<&A, F>().iter().map(|a| a.0))
}

#[test]
fn filters_combine_by_tuple_and_by_or() {
    let (world, _) = mixed();
    assert_eq!(passing::<()>(&world), [1, 2, 3, 4]);
    assert_eq!(passing::<With<B>>(&world), [2, 4]);
    assert_eq!(passing::<Without<B>>(&world), [1, 3]);
    assert_eq!(passing::<(With<B>, Without<C>)>(&world), [2]);
    assert_eq!(passing::<Or<(With<B>, With<C>)>>(&world), [2, 3, 4]);
    assert_eq!(passing::<Or<((With<B>, With<C>), (Without<B>, Without<C>))>>(&world), [1, 4]);
    assert_eq!(passing::<(With<B>, Without<B>)>(&world), [0; 0]);
}

#[test]
fn an_optional_tuple_is_some_only_when_all_of_it_is_there() {
    let (world, _) = mixed();
    let query = world.query::<(&A, Has<B>, Option<(&B, &C)>)>();
    let rows = query.iter().map(|(a, has, both)| (a.0, has, both.map(|(b, c)| b.0 + c.0)));
    let expected = [(1, false, None), (2, true, None), (3, false, None), (4, true, Some(440))];
    assert_eq!(sorted(rows), expected);
}

#[test]
fn a_tuple_has_up_to_sixteen_elements_and_nests() {
    type Four = (&'static A, &'static A, Entity, Has<B>);
    type H = Has<C>;
    let (world, [entity]) = world_of([A(1)]);
    let query = world.query::<(H, H, H, H, H, H, H, H, H, H, H, H, H, H, H, (Four, Four))>();
    assert_eq!(query.single().unwrap().15.1, (&A(1), &A(1), entity, false));
}

#[test]
fn every_way_of_writing_reaches_each_row_once() {
    let (world, [.., last]) = mixed();
    let mut query = world.query::<&mut A>();
    query.for_each(|a| a.0 += 10);
    query.iter_mut().for_each(|a| a.0 += 10);
    query.par_for_each(|a| a.0 += 10);
    query.chunks_mut().flatten().for_each(|a| a.0 += 10);
    for a in &mut query {
        a.0 += 10;
    }
    let plain: &mut A = query.get_mut(last).unwrap();
    plain.0 += 100;
    assert_eq!(sorted(query.iter().map(|a: &A| a.0)), [51, 52, 53, 154]);
}

#[test]
fn a_partly_used_iterator_goes_on_where_it_stopped() {
    let (mut world, _) = mixed();
    world.spawn_batch((5..9).map(A));
    let query = world.query::<&A>();
    let all = list(&query);
    for used in 0..=all.len() {
        let mut rows = query.iter();
        let mut seen = list((0..used).flat_map(|_| rows.next()));
        assert_eq!(rows.size_hint(), (8 - used, Some(8 - used)));
        rows.for_each(|a| seen.push(a));
        assert_eq!(seen, all);
    }
}

#[test]
fn chunks_are_slices_that_line_up() {
    let (world, entities) = world_of([(A(1), B(10)), (A(2), B(20))]);
    let mut query = world.query::<(Entity, &mut A, &B)>();
    let chunks = query.chunks_mut().map(|(ids, a, b)| (ids.to_vec(), a.to_vec(), b.to_vec()));
    assert_eq!(list(chunks), [(list(entities), vec![A(1), A(2)], vec![B(10), B(20)])]);
}

#[test]
fn get_says_why_an_entity_has_no_row() {
    let (world, [bare, passes, _, filtered]) = mixed();
    let query = world.query_filtered::<&B, Without<C>>();
    assert_eq!(query.get(passes), Ok(&B(20)));
    assert_eq!(query.get(filtered), Err(EntityError::Filtered(filtered)));
    assert_mentions(query.get(bare).unwrap_err(), &["has no `B`"]);
    assert_mentions(world.query_one::<(&A, &C)>(bare).unwrap_err(), &["has no `C`"]);
}

#[test]
fn get_disjoint_mut_takes_different_entities() {
    let (world, [first, second, ..]) = mixed();
    let mut query = world.query::<&mut A>();
    let [one, other] = query.get_disjoint_mut([first, second]).unwrap();
    std::mem::swap(one, other);
    assert_eq!((query.get(first), query.get(second)), (Ok(&A(2)), Ok(&A(1))));
    assert_eq!(query.get_disjoint_mut([first, second, first]), Err(EntityError::Repeated(first)));
}

#[test]
fn single_needs_exactly_one_row() {
    let (world, _) = mixed();
    assert_eq!(world.query::<(&B, &C)>().single(), Ok((&B(40), &C(400))));
    assert_mentions(world.query::<&B>().single().unwrap_err(), &["&B", "has 2"]);
    assert_mentions(world.query::<&Tag>().single().unwrap_err(), &["&Tag", "has 0"]);
}

#[test]
fn a_query_follows_archetypes_that_appear_and_empty() {
    let mut world = World::new();
    let size = |world: &World| (world.query::<&A>().len(), world.query::<&A>().is_empty());
    assert_eq!(size(&world), (0, true));
    let entity = world.spawn((A(1), B(1)));
    assert_eq!(size(&world), (1, false));
    world.remove::<A>(entity).unwrap();
    assert_eq!(size(&world), (0, true));
}

#[test]
fn a_row_that_aliases_a_write_is_refused_even_in_an_empty_world() {
    let (mut world, [entity, ..]) = mixed();
    let messages = [
        panic_message(|| _ = world.query::<(&mut A, Option<&A>)>()),
        panic_message(|| _ = world.query_one::<(&A, (Entity, &mut A))>(entity)),
        panic_message(|| _ = World::new().query::<(&mut A, &mut A)>()),
        panic_message(|| _ = world.run(|_: Query<(&mut A, Option<&A>)>| {})),
    ];
    for message in messages {
        assert_mentions(message, &["`A`"]);
    }
    assert!(world.claims().is_empty());
}

#[derive(Row)]
struct Mover<'a> {
    entity: Entity,
    position: &'a mut A,
    speed: Option<&'a B>,
}

#[test]
fn a_derived_row_works_wherever_a_tuple_does() {
    #[derive(Row)]
    struct Nested<'a>(Mover<'a>, &'a C);

    let (world, [_, second, _, last]) = mixed();
    let advance = |row: Mover| row.position.0 += row.speed.map_or(0, |speed| speed.0);
    world.query::<Mover>().for_each(advance);
    advance(world.query_one::<Mover>(second).unwrap().get());
    assert_eq!(passing::<()>(&world), [1, 3, 42, 44]);

    let nested = world.query::<Nested>();
    let row = nested.get(last).unwrap();
    assert_eq!((row.0.entity, row.0.position, row.1), (last, &A(44), &C(400)));
    assert_eq!(nested.len(), 2);
}

#[test]
fn a_plan_claims_and_reaches_just_what_was_asked() {
    let (world, [_, second, _, last]) = mixed();
    let mut plan = world.plan();
    let (read, write) = (plan.ask::<(Entity, &B)>(), plan.ask::<&mut A>());
    plan.filter::<Without<C>>();
    let mut rows = plan.claim();
    let claims =
        world.claims().into_iter().map(|claim| (claim.component, claim.mode == ecs::Mode::Write));
    assert_eq!(sorted(claims), [("A".into(), true), ("B".into(), false)]);

    for mut row in rows.iter_mut() {
        assert_eq!(row.get(read), (second, &B(20)));
        row.get_mut(write).0 = 9;
    }
    assert_eq!(rows.get_mut(second).unwrap().get(write), &A(9));
    assert_eq!(rows.get_mut(last).err(), Some(EntityError::Filtered(last)));
}

#[test]
fn a_ticket_is_good_only_for_its_own_plan() {
    let (world, [entity, ..]) = mixed();
    for issuer in [&world, &World::new()] {
        let foreign = issuer.plan().ask::<&mut A>();
        let mut plan = world.plan();
        plan.ask::<&A>();
        let mut rows = plan.claim();
        let message = panic_message(|| _ = rows.get_mut(entity).unwrap().get_mut(foreign));
        assert_mentions(message, &["another `PlanBuilder`"]);
    }
}

#[test]
fn a_plan_cannot_ask_twice_for_what_it_writes() {
    let world = World::new();
    let mut plan = world.plan();
    let _tickets = (plan.ask::<&mut A>(), plan.ask::<&A>());
    assert_mentions(panic_message(|| _ = plan.claim()), &["`A`", "twice"]);
}

#[test]
fn archetypes_come_in_the_order_of_their_names_however_they_arrive() {
    use ecs::dynamic::{ComponentSpec, Schema, Value};

    let (mut world, [root]) = world_of([()]);
    for number in (0..100).rev().chain(100..200) {
        let tag = world
            .register_dynamic(ComponentSpec::new(format!("{number:03}"), Schema::Bool))
            .unwrap();
        let entity = world.spawn(A(number));
        world.insert_dynamic(entity, tag, Value::Bool(true)).unwrap();
        world.set_parent(entity, root).unwrap();
        let query = world.query::<&A>();
        assert!(query.iter().map(|a| a.0).is_sorted());
        assert!(query.within(root).iter().eq(query.iter()));
    }
}

#[test]
fn a_query_finds_values_however_often_their_memory_has_moved_since_its_last_use() {
    for moves in [1, 2, 50] {
        let (mut world, [plain]) = world_of([A(1)]);
        let tagged = world.spawn((A(2), Tag));
        let rows =
            |world: &World| list(world.query::<(Entity, &A)>().iter().map(|(own, a)| (own, a.0)));
        assert_eq!(rows(&world), [(plain, 1), (tagged, 2)]);
        for round in 1..=moves {
            let others = world.spawn_batch((0..100 * round).map(|_| A(0))).to_vec();
            others.into_iter().for_each(|other| world.despawn(other).unwrap());
            if round > 1 {
                world.shrink_to_fit();
            }
        }
        world.get_mut::<A>(plain).unwrap().0 = 3;
        assert_eq!(rows(&world), [(plain, 3), (tagged, 2)]);
    }
}

#[test]
fn get_many_is_get_for_each_entity() {
    /// So that the larger world outgrows the cache.
    #[derive(Component, PartialEq)]
    struct Wide([u64; 32]);

    for count in if cfg!(miri) { [3, 40] } else { [40, 140_000] } {
        let mut world = World::new();
        let mut entities = list((0..count).map(|number| world.spawn((A(number), Wide([0; 32])))));
        entities.extend([dead_entity(&mut world), world.spawn(()), world.spawn((A(1), Transient))]);
        let query = world.query::<(Entity, &A, Option<&Wide>)>();
        for asked in [&entities[..], &entities[..3], &[]] {
            assert_eq!(query.get_many(asked).count(), asked.len());
            assert!(query.get_many(asked).eq(asked.iter().map(|&entity| query.get(entity))));
        }
    }
}

/// A plan finds the world's first archetypes by position, and the others in a map.
#[test]
fn get_finds_rows_in_early_late_and_transient_archetypes() {
    use ecs::dynamic::{ComponentSpec, Schema, Value};
    let mut world = World::new();
    let (bare, mut all) = (world.spawn(()), Vec::new());
    for number in 0..300 {
        let own = world.spawn(A(number));
        let tag = world.register_dynamic(ComponentSpec::new(format!("tag{number}"), Schema::U8));
        world.insert_dynamic(own, tag.unwrap(), Value::U64(0)).unwrap();
        all.push(if number == 100 { world.spawn((A(number), Transient)) } else { own });
        let rows = world.query_filtered::<&A, Allow<Transient>>();
        assert!(all.iter().map(|&own| rows.get(own).unwrap().0).eq(0..=number));
        assert_eq!(world.query::<&A>().get(own).unwrap().0, number);
        assert!(rows.get(bare).is_err() && world.query::<&A>().get(bare).is_err());
    }
}
