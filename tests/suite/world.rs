//! Entities, bundles and resources.

use crate::common::*;
use ecs::prelude::*;

mod first_program {
    use ecs::prelude::*;

    #[derive(Component)]
    struct Pos {
        x: i32,
        y: i32,
    }
    #[derive(Component)]
    struct Name(String);
    #[derive(Component)]
    struct Health(u32);
    #[derive(Component)]
    struct Alive;
    #[derive(Component)]
    struct Dead;

    #[index(key = (Pos, Name), sorted, unique, with = Alive, not = Dead)]
    struct Roster;

    #[system(with = Alive)]
    fn walk(pos: &mut Pos) {
        pos.x += 1;
    }

    #[system]
    fn heal(mut roster: Lookup<Roster, &mut Health>) {
        if let Some(health) = roster.get_mut((Pos { x: 1, y: 0 }, "ada")) {
            health.0 += 10;
        }
    }

    #[test]
    fn heals_ada_where_she_walked_to() -> Result<(), RunError> {
        let mut world = World::new();
        world.spawn((Pos { x: 0, y: 0 }, Name("ada".into()), Health(5), Alive));
        world.add_systems((walk, heal));
        world.tick()?;
        assert_eq!(world.query::<&Health>().single().unwrap().0, 15);
        Ok(())
    }
}

#[test]
fn public_types_have_the_promised_traits() {
    use ecs::dynamic::{ComponentId, DynamicError, IndexError, IndexId, ValueError};
    fn error<T: std::error::Error + Send + Sync + 'static>() {}
    fn id<T: Copy + Eq + std::hash::Hash + std::fmt::Debug>() {}
    fn send<T: Send>() {}

    let _ = (error::<EntityError>, error::<RunError>, error::<RekeyError>, error::<SingleError>);
    let _ = (error::<SaveError>, error::<IndexError>, error::<DynamicError>, error::<ValueError>);
    let _ = (id::<Entity>, id::<ComponentId>, id::<IndexId>, send::<World>);
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
}

#[test]
fn a_reused_slot_has_a_new_handle_and_keeps_its_place_in_entity_order() {
    let (mut world, [old, later]) = world_of([A(1), A(2)]);
    world.despawn(old).unwrap();
    let new = world.spawn(A(3));
    assert_eq!(new.index(), old.index());
    assert!(new.generation() > old.generation() && new < later);
    assert!(world.contains(new) && !world.contains(old));
    assert_eq!(Entity::from_bits(new.to_bits()), Some(new));
    assert_eq!(Entity::from_bits(0), None);
}

#[test]
fn dead_and_made_up_handles_are_errors_that_name_them() {
    let (mut world, [old]) = world_of([A(1)]);
    world.despawn(old).unwrap();
    let heir = world.spawn(A(2));
    for dead in [old, Entity::from_bits(u64::MAX).unwrap()] {
        let errors = [
            world.despawn(dead).err(),
            world.insert(dead, A(9)).err(),
            world.remove::<A>(dead).err(),
            world.get::<A>(dead).err(),
            world.get_mut::<A>(dead).err(),
            world.query_one::<&A>(dead).err(),
            world.query::<&A>().get(dead).err(),
        ];
        assert_eq!(errors, [Some(EntityError::Dead(dead)); 7]);
        assert_mentions(EntityError::Dead(dead), &[&dead.to_string(), "dead"]);
    }
    assert_eq!(value(&world, heir), Some(A(2)));
}

#[test]
fn over_aligned_components_are_aligned_however_they_arrive() {
    #[derive(Component)]
    #[repr(align(64))]
    struct Line;
    #[derive(Component)]
    #[repr(align(4096))]
    struct Page(u8);

    let (mut world, [moved]) = world_of([(Line, Page(1))]);
    world.spawn_batch((2..5).map(|number| (Line, Page(number))));
    world.run(|mut commands: Commands| _ = commands.spawn((Line, Page(5)))).unwrap();
    world.run(move |mut commands: Commands| commands.insert(moved, (A(0), Page(6)))).unwrap();

    let address = |line: &Line, page: &Page| {
        let [line, page] = [(&raw const *line).addr(), (&raw const *page).addr()];
        // Otherwise the compiler assumes the answer from the types.
        (std::hint::black_box(line) % 64, std::hint::black_box(page) % 4096)
    };
    let rows = world.query::<(Entity, &Line, &Page)>();
    for (entity, line, page) in &rows {
        assert_eq!(address(line, page), (0, 0));
        assert_eq!(address(&world.get(entity).unwrap(), &world.get(entity).unwrap()), (0, 0));
    }
    assert_eq!(sorted(rows.iter().map(|row| row.2.0)), [2, 3, 4, 5, 6]);
}

#[test]
fn a_panicking_drop_leaves_the_world_usable_and_drops_nothing_twice() {
    #[derive(Component)]
    struct Fragile(bool, DropToken);
    impl Drop for Fragile {
        fn drop(&mut self) {
            assert!(!self.0, "it broke");
        }
    }

    let changes: [fn(&mut World, Entity, Fragile); 4] = [
        |world, entity, spare| world.insert(entity, spare).unwrap(),
        |world, entity, _| world.despawn(entity).unwrap(),
        |world, _, _| world.clear(),
        |world, entity, _| world.run(move |mut queue: Commands| queue.despawn(entity)).unwrap(),
    ];
    for (change, left) in changes.into_iter().zip([3, 2, 0, 2]) {
        let drops = Drops::default();
        let fragile = |breaks| Fragile(breaks, drops.token());
        let (mut world, [_, broken, _]) =
            world_of([false, true, false].map(|b| (fragile(b), A(1))));
        assert_eq!(panic_message(|| change(&mut world, broken, fragile(false))), "it broke");
        assert_eq!(drops.count(), 4 - left);

        world.spawn((fragile(false), A(1)));
        assert_eq!(world.len(), left + 1);
        assert_eq!(world.lookup::<HashedA, &Fragile>().find(A(1)).count(), left + 1);
        drop(world);
        assert_eq!(drops.count(), 5);
    }
}

#[test]
fn a_batch_spawns_what_it_is_given_whatever_its_size_hint() {
    for hint in [(0, Some(0)), (10, Some(10)), (0, Some(usize::MAX))] {
        let mut world = World::new();
        let spawned = world.spawn_batch(Hinted([A(1), A(2), A(3)].into_iter(), hint)).to_vec();
        assert_eq!(
            list(spawned.iter().flat_map(|&new| value::<A>(&world, new))),
            [A(1), A(2), A(3)]
        );
        assert_eq!(world.len(), 3);
    }
}

/// An iterator with a size hint of the test's choosing.
pub struct Hinted<I>(pub I, pub (usize, Option<usize>));

impl<I: Iterator> Iterator for Hinted<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.1
    }
}

#[test]
fn a_batch_gives_input_order_when_it_reuses_slots() {
    let (mut world, old) = world_of([A(0); 4]);
    for entity in [old[1], old[3], old[0]] {
        world.despawn(entity).unwrap();
    }
    let spawned = world.spawn_batch((0..6).map(A)).to_vec();
    assert_eq!(list(spawned.iter().flat_map(|&new| value::<A>(&world, new))), list((0..6).map(A)));
    assert!(world.spawn_batch(None::<A>).is_empty());
}

#[test]
fn a_batch_that_panics_keeps_the_items_before_it() {
    let mut world = World::new();
    assert!(world.lookup::<SortedA, Entity>().is_empty());
    let items = (1..=5).map(|number| if number == 3 { panic!("no third") } else { A(number) });
    assert_eq!(panic_message(|| _ = world.spawn_batch(items)), "no third");
    assert_eq!(world.len(), 2);
    assert_eq!(list(&world.query::<&A>()), [&A(1), &A(2)]);
    assert_eq!(list(world.lookup::<SortedA, &A>().iter()), [&A(1), &A(2)]);
}

#[test]
fn a_bundle_that_names_a_component_twice_changes_nothing() {
    const TWICE: (A, (B, A)) = (A(7), (B(7), A(8)));
    let calls: [fn(&mut World, Entity); 5] = [
        |world, _| _ = world.spawn(TWICE),
        |world, _| _ = world.spawn_batch([TWICE]),
        |world, entity| _ = world.insert(entity, TWICE),
        |world, entity| _ = world.remove::<(A, A)>(entity),
        |world, _| _ = world.run(|mut commands: Commands| _ = commands.spawn(TWICE)),
    ];
    let (mut world, [entity]) = world_of([A(1)]);
    for call in calls {
        assert_mentions(panic_message(|| call(&mut world, entity)), &["`A`", "twice"]);
        assert_eq!(list(&world.query::<(&A, Has<B>)>()), [(&A(1), false)]);
        assert_eq!(world.len(), 1);
    }
}

#[test]
fn insert_overwrites_and_remove_gives_the_values_back() {
    let (mut world, [entity, other]) = world_of([A(1), A(2)]);
    world.insert(entity, (B(3), ((), A(4)))).unwrap();
    world.insert(entity, ()).unwrap();
    assert_eq!(world.remove::<(A, B)>(entity), Ok((A(4), B(3))));
    assert_eq!(world.remove::<()>(entity), Ok(()));
    assert!(world.contains(entity) && !world.has::<A>(entity));
    assert_eq!(value(&world, other), Some(A(2)));
}

#[test]
fn remove_is_all_or_nothing_but_its_command_takes_what_is_there() {
    let (mut world, [entity]) = world_of([A(1)]);
    let error = world.remove::<(A, B)>(entity).unwrap_err();
    assert_mentions(error, &["`B`", &entity.to_string()]);
    assert_eq!(value(&world, entity), Some(A(1)));
    world.run(move |mut commands: Commands| commands.remove::<(A, B)>(entity)).unwrap();
    assert_eq!(value::<A>(&world, entity), None);
}

#[test]
fn each_value_is_dropped_when_it_goes_and_not_when_it_moves() {
    let drops = Drops::default();
    let (mut world, [first, second, ..]) = world_of([(); 4].map(|()| Counted(drops.token())));
    world.insert(first, Tag).unwrap();
    let taken = world.remove::<Counted>(first).unwrap();
    assert_eq!(drops.count(), 0);
    world.insert(second, taken).unwrap();
    assert_eq!(drops.count(), 1);
    world.despawn(second).unwrap();
    assert_eq!(drops.count(), 2);
    drop(world);
    assert_eq!(drops.count(), 4);
}

#[test]
fn clear_keeps_resources_and_its_entities_stay_dead() {
    let (mut world, [old]) = world_of([A(1)]);
    world.insert_resource(Total(7));
    world.clear();
    assert!(world.is_empty());
    assert_ne!(world.spawn(A(2)), old);
    assert!(!world.contains(old));
    assert_eq!(world.len(), 1);
    assert_eq!(*world.resource::<Total>().unwrap(), Total(7));
}

#[test]
fn a_resource_is_inserted_written_replaced_and_removed() {
    let mut world = World::new();
    assert!(world.resource::<Total>().is_none() && world.resource_mut::<Total>().is_none());
    assert_eq!(world.insert_resource(Total(1)), None);
    world.resource_mut::<Total>().unwrap().0 += 1;
    assert_eq!(*world.get::<Total>(world.resource_entity()).unwrap(), Total(2));
    assert_eq!(world.insert_resource(Total(5)), Some(Total(2)));
    assert_eq!(world.remove_resource::<Total>(), Some(Total(5)));
    assert_eq!(world.remove_resource::<Total>(), None);
}

#[test]
fn the_resource_entity_is_never_matched_despawned_or_linked() {
    let (mut world, [entity]) = world_of([()]);
    world.insert_resource(Total(1));
    let holder = world.resource_entity();
    let outcomes = [
        world.despawn(holder),
        world.insert(holder, A(1)),
        world.set_parent(holder, entity),
        world.set_parent(entity, holder),
        world.query_one::<Entity>(holder).map(drop),
        world.scope(holder).map(drop),
    ];
    assert_eq!(outcomes, [Err(EntityError::ResourceEntity(holder)); 6]);
    assert_eq!(list(&world.query::<Entity>()), [entity]);
    assert_eq!(world.len(), 1);
}

#[test]
fn a_world_prints_its_archetypes_indexes_and_resources() {
    let (mut world, _) = world_of([(A(1), B(1)), (A(2), B(2))]);
    world.insert_resource(Total(0));
    world.lookup::<SortedA, Entity>();
    assert_mentions(format!("{world:?}"), &["(A, B): 2 rows", "SortedA: 2 entries", "Total"]);
}
