//! Parents, children and scopes.

use crate::common::*;
use ecs::prelude::*;

/// Makes each entity the child of the one before it.
fn chain(world: &mut World, entities: &[Entity]) {
    for pair in entities.windows(2) {
        world.set_parent(pair[1], pair[0]).unwrap();
    }
}

#[test]
fn a_cycle_or_a_dead_end_is_refused_and_changes_no_link() {
    let (mut world, family @ [root, child, grandchild]) = world_of([(); 3]);
    chain(&mut world, &family);
    for (child, parent) in [(root, root), (child, child), (root, grandchild), (child, grandchild)] {
        assert_eq!(world.set_parent(child, parent), Err(EntityError::Cycle { child, parent }));
    }
    let dead = dead_entity(&mut world);
    let outcomes =
        [world.set_parent(child, dead), world.set_parent(dead, root), world.detach(dead)];
    assert_eq!(outcomes, [Err(EntityError::Dead(dead)); 3]);
    assert_eq!(family.map(|entity| world.parent(entity)), [None, Some(root), Some(child)]);
}

#[test]
fn a_chain_of_any_depth_is_checked_seen_and_despawned_without_recursion() {
    let (mut world, [bystander]) = world_of([()]);
    let links = world.spawn_batch(vec![(); 100_000]).to_vec();
    chain(&mut world, &links);
    assert!(world.set_parent(links[0], links[99_999]).is_err());
    assert_eq!(world.scope(links[0]).unwrap().query::<Entity>().len(), 100_000);
    world.despawn(links[0]).unwrap();
    assert_eq!(list(&world.query::<Entity>()), [bystander]);
}

#[test]
fn children_are_in_the_order_attached_and_leave_when_detached_or_despawned() {
    let (mut world, [parent, detached, despawned, third]) = world_of([(); 4]);
    for child in [despawned, third, detached] {
        world.set_parent(child, parent).unwrap();
    }
    assert_eq!(list(world.children(parent)), [despawned, third, detached]);
    world.set_parent(despawned, parent).unwrap();
    assert_eq!(list(world.children(parent)), [third, detached, despawned]);
    world.detach(detached).unwrap();
    world.despawn(despawned).unwrap();
    assert_eq!(list(world.children(parent)), [third]);
    world.despawn(parent).unwrap();
    assert_eq!(list(&world.query::<(Entity, Has<Parent>)>()), [(detached, false)]);
}

#[test]
fn the_world_and_the_parameter_walk_any_tree_in_the_order_attached() {
    fn below(links: &[(Entity, Entity)], root: Entity) -> Vec<Entity> {
        let children = links.iter().filter(|link| link.1 == root);
        children.flat_map(|link| [vec![link.0], below(links, link.0)].concat()).collect()
    }
    let (mut world, all) = world_of([(); 12]);
    let (mut random, mut links) = (fastrand::Rng::with_seed(1), Vec::<(Entity, Entity)>::new());
    for _ in 0..1000 {
        let [child, parent, root] = [(); 3].map(|()| all[random.usize(..all.len())]);
        let attaches = random.u8(..4) > 0;
        if if attaches { world.set_parent(child, parent) } else { world.detach(child) }.is_ok() {
            links.retain(|link| link.0 != child);
            links.extend(attaches.then_some((child, parent)));
        }
        let parent = |child: &Entity| Some(links.iter().find(|link| link.0 == *child)?.1);
        let children = list(links.iter().filter(|link| link.1 == root).map(|link| link.0));
        let expected =
            [children, list(std::iter::successors(parent(&root), parent)), below(&links, root)];
        let (children, above) = (list(world.children(root)), list(world.ancestors(root)));
        assert_eq!([children, above, list(world.descendants(root))], expected);
        let check = move |tree: Hierarchy| {
            let (children, above) = (list(tree.children(root)), list(tree.ancestors(root)));
            assert_eq!([children, above, list(tree.descendants(root))], expected);
        };
        world.run(check).unwrap();
    }
}

#[test]
fn a_dead_handle_has_no_relatives_though_its_slot_is_reused() {
    let (mut world, [root, leaf]) = world_of([(); 2]);
    let (dead, heir) = (dead_entity(&mut world), world.spawn(()));
    chain(&mut world, &[root, heir, leaf]);
    assert_eq!((world.ancestors(dead).len(), world.descendants(dead).len()), (0, 0));
}

#[test]
fn parent_is_a_component_and_a_key_that_follows_the_links() {
    #[index(key = (Parent, A), sorted)]
    struct Siblings;

    let (mut world, [left, right, elder, younger]) = world_of([A(0), A(0), A(9), A(1)]);
    let of =
        |world: &World, parent| list(world.lookup::<Siblings, Entity>().find::<_, Entity>(parent));
    world.set_parent(elder, left).unwrap();
    world.set_parent(younger, left).unwrap();
    assert_eq!(of(&world, left), [younger, elder]);
    world.set_parent(elder, right).unwrap();
    assert_eq!([left, right].map(|parent| of(&world, parent)), [[younger], [elder]]);
    assert_eq!(world.query::<&Parent>().get(elder).unwrap().get(), right);
}

#[test]
fn reused_slots_inherit_no_links() {
    let (mut world, family) = world_of([(); 2]);
    chain(&mut world, &family);
    world.clear();
    for entity in world.spawn_batch([(); 2]).to_vec() {
        assert_eq!((world.parent(entity), world.children(entity).len()), (None, 0));
    }
}

/// Two rooms that share their archetypes, and a global sun with its ray. `A` counts from 0.
fn rooms() -> (World, [Entity; 6]) {
    let (mut world, all @ [room, guest, other_room, outsider, sun, ray]) =
        world_of([0, 1, 2, 3, 4, 5].map(|number| (A(number), B(0))));
    for family in [[room, guest], [other_room, outsider], [sun, ray]] {
        chain(&mut world, &family);
    }
    world.insert(sun, Global).unwrap();
    (world, all)
}

#[test]
fn a_scope_sees_its_subtree_and_the_global_ones_once_each() {
    let (mut world, [room, guest, _, _, sun, ray]) = rooms();
    world.insert(guest, Global).unwrap();
    world.insert(ray, Global).unwrap();
    let seen = |root| sorted(&world.scope(root).unwrap().query::<Entity>());
    assert_eq!(seen(room), [room, guest, sun, ray]);
    assert_eq!(seen(ray), [guest, sun, ray]);
    assert_eq!(
        list(&world.scope(room).unwrap().query_filtered::<Entity, Without<Global>>()),
        [room]
    );
}

#[test]
fn an_outsider_is_not_visible_to_any_call() {
    let (mut world, [room, guest, _, outsider, ..]) = rooms();
    let scope = world.scope(room).unwrap();
    let errors = [
        scope.get::<A>(outsider).err(),
        scope.get_mut::<A>(outsider).err(),
        scope.query_one::<&A>(outsider).err(),
        scope.query::<&B>().get(outsider).err(),
        scope.query::<&mut A>().get_disjoint_mut([guest, outsider]).err(),
    ];
    assert_eq!(errors, [Some(EntityError::NotVisible { entity: outsider, scope: room }); 5]);
    assert_mentions(errors[0].unwrap(), &[&outsider.to_string(), &room.to_string()]);

    let dead = dead_entity(&mut world);
    assert_eq!(world.scope(dead).err(), Some(EntityError::Dead(dead)));
}

#[test]
fn a_scoped_lookup_counts_and_ranks_only_what_it_sees() {
    let (world, [room, guest, _, outsider, sun, ray]) = rooms();
    let scope = world.scope(room).unwrap();
    let (ranked, unique) = (scope.lookup::<SortedA, Entity>(), scope.lookup::<UniqueA, Entity>());
    assert_eq!(list(ranked.iter()), [room, guest, sun, ray]);
    assert_eq!(
        (ranked.len(), ranked.find(A(1)..).count(), ranked.iter().nth(2)),
        (4, 3, Some(sun))
    );
    assert_eq!(
        (ranked.rank(sun), ranked.rank(outsider), ranked.row(outsider)),
        (Some(2), None, None)
    );
    assert_eq!(list(unique.get_many([A(1), A(3)])), [Some(guest), None]);
}

#[test]
fn within_gives_a_system_the_same_view() {
    let (mut world, all @ [room, guest, ..]) = rooms();
    let by_query = move |mut rows: Query<&mut B>| {
        rows.within(room).for_each(|b| b.0 += 1);
        rows.within(guest).chunks_mut().flatten().for_each(|b| b.0 += 10);
    };
    let by_lookup = move |mut rows: Lookup<SortedA, &mut B>| {
        rows.within(room).find_mut(..A(5)).for_each(|b| b.0 += 100);
    };
    let reader = move |rows: Query<&B>, ranked: Lookup<SortedA>| {
        assert_eq!((rows.within(room).len(), ranked.within(guest).len()), (4, 3));
    };
    world.run((by_query, by_lookup, reader)).unwrap();
    assert_eq!(all.map(|entity| value::<B>(&world, entity).unwrap().0), [101, 111, 0, 0, 111, 11]);
}

#[test]
fn a_scoped_write_costs_an_index_only_the_scope() {
    let (mut world, [room, _, other_room, ..]) = rooms();
    for outsider in world.spawn_batch(vec![(A(9), B(0)); 1000]).to_vec() {
        world.set_parent(outsider, other_room).unwrap();
    }
    let examined = || {
        world.lookup::<SortedA, Entity>();
        world.index_stats::<SortedA>().unwrap().rows_examined
    };
    let before = examined();
    world.scope(room).unwrap().query::<&mut A>().for_each(|a| a.0 += 1);
    assert_eq!(examined() - before, 4);
}

#[test]
fn random_links_and_scopes_agree_with_walking_up_the_parents() {
    let (mut random, (mut world, mut all)) = (fastrand::Rng::with_seed(6), world_of([(); 60]));
    let ancestry = |world: &World, entity| {
        list(std::iter::successors(Some(entity), |&entity| world.parent(entity)))
    };
    for _ in 0..600 {
        let [one, other] = [(); 2].map(|()| all[random.usize(..all.len())]);
        match random.u8(..20) {
            0 => world.insert(one, Global).unwrap(),
            1..4 => _ = world.remove::<Global>(one),
            4 => world.detach(one).unwrap(),
            5 => {
                let doomed = all.map(|entity| ancestry(&world, entity).contains(&one));
                world.despawn(one).unwrap();
                assert_eq!(all.map(|entity| !world.contains(entity)), doomed);
                all =
                    all.map(|entity| if world.contains(entity) { entity } else { world.spawn(()) });
            }
            _ => {
                let is_cycle = ancestry(&world, other).contains(&one);
                assert_eq!(world.set_parent(one, other).is_err(), is_cycle);
            }
        }
        let root = all[random.usize(..all.len())];
        let opens = |&above: &Entity| above == root || world.has::<Global>(above);
        let visible = all.into_iter().filter(|&entity| ancestry(&world, entity).iter().any(opens));
        assert_eq!(sorted(&world.scope(root).unwrap().query::<Entity>()), sorted(visible));
        let children = all.into_iter().filter(|&entity| world.parent(entity) == Some(root));
        assert_eq!(sorted(world.children(root)), sorted(children));
    }
}

/// Scopes take several ways to their rows, by the sizes of the scope, the query and the result.
#[test]
fn scopes_of_every_size_and_depth_agree_with_a_walk_to_the_root() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut world = World::new();
    let all = world.spawn_batch((0..3000).map(|number| A(number % 3))).to_vec();
    for (number, &child) in all.iter().enumerate().skip(1) {
        let parent = if number < 200 { number - 1 } else { random.usize(..number) };
        world.set_parent(child, all[parent]).unwrap();
    }
    all.iter().step_by(400).for_each(|&entity| world.insert(entity, B(0)).unwrap());
    for round in 0..60 {
        let [root, changed, other] = [(); 3].map(|()| all[random.usize(..[40, 3000][round % 2])]);
        match random.u8(..5) {
            0 => world.insert(all[random.usize(150..3000)], Global).unwrap(),
            1 => {
                let global = all.iter().find(|&&own| world.has::<Global>(own));
                _ = world.remove::<Global>(*global.unwrap_or(&changed));
            }
            2 => world.detach(changed).unwrap(),
            3 => world.insert(changed, Tag).unwrap(),
            _ => _ = world.set_parent(changed, other),
        }
        let seen = |entity: &Entity| {
            let mut lineage = std::iter::successors(Some(*entity), |&own| world.parent(own));
            lineage.any(|own| own == root || world.has::<Global>(own))
        };
        let visible: std::collections::HashSet<_> = all.iter().copied().filter(seen).collect();
        let only_seen =
            |entities: Vec<Entity>| list(entities.into_iter().filter(|own| visible.contains(own)));
        let scope = world.scope(root).unwrap();
        assert_eq!(list(&scope.query::<Entity>()), only_seen(list(&world.query::<Entity>())));
        let rare = only_seen(list(&world.query_filtered::<Entity, With<B>>()));
        assert_eq!(list(&scope.query_filtered::<Entity, With<B>>()), rare);
        let hashed = only_seen(list(world.lookup::<HashedA, Entity>().find(A(1))));
        assert_eq!(list(scope.lookup::<HashedA, Entity>().find(A(1))), hashed);
        let sorted = only_seen(list(world.lookup::<SortedA, Entity>().find(ecs::cmp::ne(A(1)))));
        assert_eq!(list(scope.lookup::<SortedA, Entity>().find(ecs::cmp::ne(A(1)))), sorted);
        assert_eq!(scope.lookup::<SortedA, Entity>().len(), visible.len());
    }
}

/// A scope that is asked often enough lists its rows, and stops walking up.
#[test]
fn a_scope_answers_the_same_however_often_it_is_asked() {
    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(3));
    let mut all = vec![world.spawn(())];
    for number in 0..if cfg!(miri) { 60 } else { 600 } {
        let parent = all[rng.usize(..all.len())];
        all.push(match rng.u8(..40) {
            0 => world.spawn(A(number)),
            1 => world.spawn_child(parent, Global).unwrap(),
            2..10 => world.spawn_child(parent, ()).unwrap(),
            _ => world.spawn_child(parent, A(number)).unwrap(),
        });
    }
    for &root in &all[..20] {
        let afresh = list(all.iter().map(|&it| world.scope(root).unwrap().contains(it)));
        let scope = world.scope(root).unwrap();
        (0..4).for_each(|_| assert_eq!(list(all.iter().map(|&it| scope.contains(it))), afresh));
    }
}
