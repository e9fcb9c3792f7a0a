//! Who is a member of an index, and what a lookup gives.

mod cost;
mod each;
mod large;
mod totals;
mod unique;

use crate::common::*;
use ecs::cmp::{ge, gt, le, lt, ne};
use ecs::prelude::*;

/// The entities with this `A`, on which a hashed and a sorted index must agree.
#[track_caller]
fn with_key(world: &World, key: u32) -> Vec<Entity> {
    let found = list(world.lookup::<HashedA, Entity>().find(A(key)));
    assert_eq!(list(world.lookup::<SortedA, Entity>().find(A(key))), found);
    found
}

#[test]
fn a_built_index_finds_members_however_they_arrive() {
    let (mut world, [inserted]) = world_of([B(0)]);
    assert_eq!(with_key(&world, 1), []);
    let spawned = world.spawn(A(1));
    let batched = world.spawn_batch([(A(1), Tag)])[0];
    world.insert(inserted, A(1)).unwrap();
    world.run(|mut commands: Commands| _ = commands.spawn((A(1), C(0)))).unwrap();
    let commanded = world.query_filtered::<Entity, With<C>>().single().unwrap();
    assert_eq!(with_key(&world, 1), [inserted, spawned, batched, commanded]);
}

#[test]
fn a_lookup_sees_a_key_written_through_any_access_path() {
    #[index(key = B, unique)]
    struct ByB;
    #[system(parallel)]
    fn in_parallel(a: &mut A) {
        a.0 += 1;
    }

    let writes: &[fn(&mut World, Entity)] = &[
        |world, e| world.get_mut::<A>(e).unwrap().0 += 1,
        |world, e| world.query_one::<&mut A>(e).unwrap().get().0 += 1,
        |world, e| world.query::<&mut A>().get_mut(e).unwrap().0 += 1,
        |world, e| world.query::<&mut A>().get_disjoint_mut([e]).unwrap()[0].0 += 1,
        |world, _| world.query::<&mut A>().single_mut().unwrap().0 += 1,
        |world, _| world.query::<&mut A>().for_each(|a| a.0 += 1),
        |world, _| world.query::<&mut A>().par_for_each(|a| a.0 += 1),
        |world, _| world.query::<&mut A>().iter_mut().next().unwrap().0 += 1,
        |world, _| world.query::<&mut A>().chunks_mut().for_each(|chunk| chunk[0].0 += 1),
        |world, _| world.query::<Option<&mut A>>().for_each(|a| a.unwrap().0 += 1),
        |world, e| world.scope(e).unwrap().query::<&mut A>().for_each(|a| a.0 += 1),
        |world, _| world.lookup::<ByB, &mut A>().get_mut(B(0)).unwrap().0 += 1,
        |world, _| world.lookup::<ByB, &mut A>().find_mut(B(0)).for_each(|a| a.0 += 1),
        |world, e| world.lookup::<ByB, &mut A>().row_mut(e).unwrap().0 += 1,
        |world, _| world.run(|a: &mut A| a.0 += 1).unwrap(),
        |world, _| world.run(in_parallel).unwrap(),
        |world, e| world.insert(e, A(2)).unwrap(),
        |world, e| world.rekey::<UniqueA, Entity>().set(e, A(2)).unwrap(),
        |world, e| {
            let mut plan = world.plan();
            let ticket = plan.ask::<&mut A>();
            plan.claim().get_mut(e).unwrap().get_mut(ticket).0 += 1;
        },
    ];
    for (path, write) in writes.iter().enumerate() {
        let (mut world, [entity]) = world_of([(A(1), B(0))]);
        assert_eq!(with_key(&world, 1), [entity]);
        write(&mut world, entity);
        assert_eq!([1, 2].map(|key| with_key(&world, key)), [vec![], vec![entity]], "path {path}");
    }
}

#[test]
fn members_have_every_part_and_every_with_and_no_not() {
    #[index(key = A, with = (B, C), not = (Tag, Global))]
    struct Picky;

    let (mut world, [entity]) = world_of([(A(1), B(0))]);
    let is_member = |world: &World| world.lookup::<Picky, Entity>().row(entity).is_some();
    assert!(!is_member(&world));
    world.insert(entity, C(0)).unwrap();
    assert!(is_member(&world));
    world.insert(entity, (Tag, Global)).unwrap();
    world.remove::<Tag>(entity).unwrap();
    assert!(!is_member(&world));
    world.remove::<Global>(entity).unwrap();
    assert!(is_member(&world));
    world.remove::<A>(entity).unwrap();
    assert!(!is_member(&world));
}

#[test]
fn an_empty_key_lists_its_members_in_entity_order() {
    #[index]
    struct Everyone;
    #[index(with = A, not = Tag)]
    struct Untagged;

    let (mut world, [first, second, third]) = world_of([A(3), A(2), A(1)]);
    let bare = world.spawn(());
    world.insert_resource(Total(0));
    world.insert(first, B(0)).unwrap();
    world.insert(second, Tag).unwrap();
    assert_eq!(list(world.lookup::<Everyone, Entity>().iter()), [first, second, third, bare]);
    assert_eq!(list(world.lookup::<Untagged, Entity>().iter()), [first, third]);
}

#[test]
fn ties_are_in_entity_order_and_not_in_order_of_writing() {
    let (world, [first, second, third]) = world_of([A(1), A(2), A(3)]);
    for entity in [third, first, second] {
        with_key(&world, 7);
        world.get_mut::<A>(entity).unwrap().0 = 7;
    }
    assert_eq!(with_key(&world, 7), [first, second, third]);
    assert_eq!(list(world.lookup::<SortedA, Entity>().find(A(7)).rev()), [third, second, first]);
    assert_eq!(list(world.lookup::<HashedA, Entity>().find(A(7)).rev()), [third, second, first]);
}

#[test]
fn a_member_that_does_not_match_the_row_is_skipped_but_still_counted_and_ranked() {
    let (mut world, [bare, second, third]) = world_of([A(1), A(2), A(3)]);
    world.insert(second, B(20)).unwrap();
    world.insert(third, B(30)).unwrap();
    let mut lookup = world.lookup::<SortedA, &mut B>();
    lookup.iter_mut().for_each(|b| b.0 += 1);
    assert_eq!(list(lookup.iter()), [&B(21), &B(31)]);
    assert_eq!((lookup.iter().count(), lookup.iter().nth(1)), (2, Some(&B(31))));
    assert_eq!((lookup.row(bare), lookup.row(second)), (None, Some(&B(21))));
    assert_eq!((lookup.len(), lookup.rank(third)), (3, Some(2)));
}

/// Checks the rows from both ends, by `count`, and by random jumps from either end.
#[track_caller]
fn assert_yields<I: DoubleEndedIterator<Item = Entity>>(find: impl Fn() -> I, expected: &[Entity]) {
    assert_eq!(list(find()), expected);
    assert_eq!(list(find().rev()), list(expected.iter().rev().copied()));
    assert_eq!(find().count(), expected.len());

    let mut random = fastrand::Rng::with_seed(expected.len() as u64);
    let (mut found, mut model) = (find(), expected.iter().copied());
    for _ in 0..6 {
        let [front, back] = [(); 2].map(|()| random.usize(..=expected.len() / 4));
        assert_eq!(found.nth(front), model.nth(front));
        assert_eq!(found.nth_back(back), model.nth_back(back));
    }
    assert_eq!(found.count(), model.count());
}

#[test]
fn prefixes_comparisons_and_ranks_agree_with_a_scan() {
    #[index(key = (A, desc(B)), sorted)]
    struct Scores;

    let (mut random, mut world) = (fastrand::Rng::with_seed(1), World::new());
    world.spawn_batch((0..600).map(|_| (A(random.u32(..3)), B(random.u32(..12)))));
    let rows = world.query::<(Entity, &A, &B)>();
    let scan = sorted(rows.iter().map(|(entity, a, b)| (a.0, std::cmp::Reverse(b.0), entity)));
    let scores = world.lookup::<Scores, Entity>();
    for (position, row) in scan.iter().enumerate() {
        assert_eq!(scores.rank(row.2), Some(position));
    }

    for _ in 0..30 {
        let (team, [x, y, z]) = (random.u32(..4), [(); 3].map(|()| random.u32(..13)));
        let such = |test: &dyn Fn(u32) -> bool| {
            list(scan.iter().filter(|row| row.0 == team && test(row.1.0)).map(|row| row.2))
        };
        assert_yields(|| scores.find(A(team)), &such(&|_| true));
        assert_yields(|| scores.find((A(team), B(x))), &such(&|b| b == x));
        assert_yields(|| scores.find((A(team), B(x)..B(y))), &such(&|b| x <= b && b < y));
        assert_yields(|| scores.find((A(team), B(x)..=B(y))), &such(&|b| x <= b && b <= y));
        let between = || scores.find((A(team), gt(B(x)).and(lt(B(y))).and(ne(B(z)))));
        assert_yields(between, &such(&|b| x < b && b < y && b != z));
        let narrowed = || scores.find((A(team), ge(B(x)).and(ge(B(y))).and(le(B(z)))));
        assert_yields(narrowed, &such(&|b| x.max(y) <= b && b <= z));
        let holed = || scores.find((A(team), ne(B(x)).and(ne(B(y))).and(ne(B(z)))));
        assert_yields(holed, &such(&|b| ![x, y, z].contains(&b)));
    }
}

#[test]
fn a_lookup_cannot_write_its_own_key() {
    let message = panic_message(|| _ = World::new().lookup::<HashedA, &mut A>());
    assert_mentions(message, &["`A`", "key part", "Rekey"]);
}

#[test]
fn a_filter_skips_members_and_does_not_count_them() {
    #[derive(Component)]
    #[component(sparse)]
    struct Lit;

    let (mut world, [plain, tagged, lit]) = world_of([0, 1, 2].map(|b| (A(1), B(b))));
    world.insert(tagged, Tag).unwrap();
    world.insert(lit, Lit).unwrap();
    let untagged = world.lookup_filtered::<SortedA, Entity, Without<Tag>>();
    assert_eq!((list(untagged.find(A(1))), untagged.len()), (vec![plain, lit], 2));
    assert_eq!([lit, tagged].map(|entity| untagged.rank(entity)), [Some(1), None]);
    assert_eq!(list(untagged.groups().map(|group| (group.len(), group.iter().count()))), [(2, 2)]);
    drop(untagged);

    // The two filters prove the writers apart, so each must keep to its own rows.
    let both = move |mut on: Lookup<HashedA, &mut B, With<Lit>>,
                     mut off: Lookup<HashedA, &mut B, Without<Lit>>| {
        assert_eq!((on.find(A(1)).count(), off.len(), on.row(plain)), (1, 2, None));
        on.find_mut(A(1)).for_each(|b| b.0 += 10);
        for b in off.find_mut(A(1)) {
            b.0 += 100;
        }
    };
    world.run(both).unwrap();
    assert_eq!(
        [plain, tagged, lit].map(|entity| value::<B>(&world, entity).unwrap().0),
        [100, 101, 12]
    );
}

#[test]
fn a_relation_counts_the_disabled_only_where_it_finds_them() {
    #[derive(Component)]
    #[relation]
    struct Likes(Entity);

    let (mut world, [ada, bob]) = world_of([A(0), A(1)]);
    world.spawn(Likes(ada));
    world.spawn((Likes(bob), Disabled));
    let (awake, all) = (world.lookup::<Likes, Entity>(), world.lookup::<Likes, Has<Disabled>>());
    assert_eq!(
        [awake.len(), awake.groups().count(), all.len(), all.groups().count()],
        [1, 1, 2, 2]
    );
}
