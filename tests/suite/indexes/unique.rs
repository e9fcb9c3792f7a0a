//! Unique indexes, their duplicates, and `Rekey`.

use crate::common::*;
use ecs::prelude::*;

#[index(key = A, sorted, unique)]
struct Ladder;

fn look(_: Lookup<UniqueA>) {}

fn duplicate(key: &str, kept: Entity, hidden: Entity) -> Failure {
    Failure::Duplicate { index: "UniqueA".into(), key: key.into(), kept, hidden }
}

#[test]
fn a_duplicate_fails_one_tick_and_appears_when_the_other_leaves() {
    let (mut world, [kept, hidden]) = world_of([A(7), A(7)]);
    world.insert_resource(Total(0));
    world.add_systems((look, |mut ticks: ResMut<Total>| ticks.0 += 1));
    assert_eq!(failures(world.tick()), [duplicate("7", kept, hidden)]);
    assert_eq!(world.tick(), Ok(()));
    assert_eq!(world.resource::<Total>().unwrap().0, 2);

    assert_eq!(world.lookup::<UniqueA, Entity>().get(A(7)), Some(kept));
    world.despawn(kept).unwrap();
    assert_eq!(world.lookup::<UniqueA, Entity>().get(A(7)), Some(hidden));
    assert_eq!(world.tick(), Ok(()));
}

#[test]
fn a_duplicate_is_reported_once_while_it_stands_and_again_if_it_returns() {
    let (mut world, [kept, hidden]) = world_of([A(7), A(7)]);
    world.run(look).unwrap_err();
    world.insert(hidden, Tag).unwrap();
    assert_eq!(world.run((|_: &mut A| {}, look)), Ok(()));

    world.insert(hidden, A(8)).unwrap();
    assert_eq!(world.run(look), Ok(()));
    world.insert(hidden, A(7)).unwrap();
    assert_eq!(failures(world.run(look)), [duplicate("7", kept, hidden)]);
}

#[test]
fn a_duplicate_found_outside_a_run_fails_the_next_and_prints_its_key() {
    #[derive(Component)]
    struct Name(&'static str);
    #[derive(Component)]
    enum Team {
        Red(Option<f32>),
    }
    #[index(key = (Name, desc(A), Team), sorted, unique)]
    struct Roster;

    let (mut world, pair) = world_of([(); 2].map(|()| (Name("ada"), A(3), Team::Red(Some(-1.5)))));
    world.lookup::<Roster, Entity>();
    let [kept, hidden] = pair.map(|entity| entity.to_string());
    let key = r#"("ada", 3, Red(Some(-1.5)))"#;
    assert_mentions(world.tick().unwrap_err(), &["`Roster`", key, &kept, &hidden]);
}

#[test]
fn a_hidden_member_is_hidden_from_every_call() {
    let (mut world, [kept, hidden, also_hidden, other]) = world_of([A(1), A(1), A(1), A(2)]);
    world.insert(hidden, B(0)).unwrap();
    assert_eq!(world.lookup::<UniqueA, &B>().get(A(1)), None);
    assert_eq!(world.scope(hidden).unwrap().lookup::<UniqueA, Entity>().get(A(1)), None);

    let ladder = world.lookup::<Ladder, Entity>();
    assert_eq!((ladder.len(), list(ladder.iter())), (2, vec![kept, other]));
    assert_eq!(list(ladder.find(A(1))), [kept]);
    assert_eq!(
        (ladder.row(hidden), ladder.rank(hidden), ladder.rank(other)),
        (None, None, Some(1))
    );
    assert_eq!(list(ladder.duplicates()), [(kept, hidden), (kept, also_hidden)]);
}

#[test]
fn a_lower_entity_that_arrives_later_takes_the_key() {
    let (mut world, [lower, higher]) = world_of([A(1), A(2)]);
    world.run(look).unwrap();
    world.insert(lower, A(2)).unwrap();
    assert_eq!(failures(world.run(look)), [duplicate("2", lower, higher)]);
    assert_eq!(world.lookup::<UniqueA, Entity>().get(A(2)), Some(lower));
}

#[test]
fn swapping_keys_between_lookups_is_no_duplicate() {
    // Enough bystanders that the index is patched, not rebuilt.
    let (mut world, [first, second]) = world_of([A(1), A(2)]);
    world.spawn_batch((3..200).map(A));
    world.run(look).unwrap();
    world.insert(first, A(2)).unwrap();
    world.insert(second, A(1)).unwrap();
    assert_eq!(world.run(look), Ok(()));

    let mut rekey = world.rekey::<UniqueA, &A>();
    assert_eq!(rekey.set(first, A(1)), Err(RekeyError::Taken(second)));
    assert_eq!((rekey.row(first), rekey.get(A(2))), (Some(&A(2)), Some(&A(2))));
}

#[test]
fn get_many_answers_each_key_in_order() {
    let mut world = World::new();
    let evens = world.spawn_batch((0..50).map(|half| A(2 * half))).to_vec();
    let expected = list(evens.into_iter().flat_map(|entity| [Some(entity), None]));
    assert_eq!(list(world.lookup::<UniqueA, Entity>().get_many((0..100).map(A))), expected);
    assert_eq!(list(world.lookup::<Ladder, Entity>().get_many((0..100).map(A))), expected);
}

#[test]
fn rekey_changes_some_or_all_parts_and_the_index_at_once() {
    #[index(key = (A, B), sorted, unique)]
    struct Grid;

    let (mut world, [first, second]) = world_of([(A(1), B(1)), (A(2), B(2))]);
    let shuffle = move |mut grid: Rekey<Grid>| {
        grid.set(first, A(2)).unwrap();
        assert_eq!((grid.get((A(1), B(1))), grid.get((A(2), B(1)))), (None, Some(first)));
        assert_eq!(grid.set(first, B(2)), Err(RekeyError::Taken(second)));
        assert_eq!(grid.set(first, B(1)), Ok(()), "its own key is not taken");
        grid.set(second, (B(9), A(0))).unwrap();
        assert_eq!(list(grid.iter()), [second, first]);
    };
    world.run(shuffle).unwrap();
    assert_eq!((value(&world, second), value(&world, second)), (Some(A(0)), Some(B(9))));
}

#[test]
fn rekey_brings_a_hidden_member_out() {
    let (world, [kept, hidden]) = world_of([A(1), A(1)]);
    let mut rekey = world.rekey::<UniqueA, Entity>();
    rekey.set(hidden, A(2)).unwrap();
    assert_eq!(list(rekey.get_many([A(1), A(2)])), [Some(kept), Some(hidden)]);
    assert_eq!(list(rekey.duplicates()), []);
}

#[test]
fn rekey_takes_only_members_and_key_parts() {
    let (mut world, [member, twin]) = world_of([(A(1), B(1)), (A(2), B(2))]);
    let (outsider, dead) = (world.spawn(B(1)), dead_entity(&mut world));
    let mut rekey = world.rekey::<HashedA, Entity>();
    assert_eq!([outsider, dead].map(|e| rekey.set(e, A(5))), [Err(RekeyError::NotMember); 2]);
    assert_mentions(panic_message(|| _ = rekey.set(member, (A(5), B(5)))), &["`B`", "key part"]);
    assert_eq!(rekey.set(twin, A(1)), Ok(()), "the index is not unique");
    assert_eq!(list(rekey.find(A(1))), [member, twin]);
}
