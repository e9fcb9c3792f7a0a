//! Spatial indexes.

mod dynamic;
mod extremes;
mod model;
mod scan;

use crate::common::*;
use ecs::prelude::*;
use ecs::space::Aabb;
use glam::{IVec2, Vec2, Vec3A};
use std::sync::Mutex;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Pos {
    x: f32,
    y: f32,
}

impl From<&Pos> for Vec2 {
    fn from(pos: &Pos) -> Self {
        Self::new(pos.x, pos.y)
    }
}

fn at(x: f32, y: f32) -> Pos {
    Pos { x, y }
}

#[derive(Component)]
#[index(spatial)]
struct Solid(Aabb<f32, 2>);

fn solid(min: [f32; 2], max: [f32; 2]) -> Solid {
    Solid(Aabb { min, max })
}

#[index(key = Pos, spatial)]
struct Near;

#[index(key = (A, Pos), spatial)]
struct Armies;

/// Four to a unit square.
fn crowd(count: usize) -> impl Iterator<Item = Pos> {
    let (mut rng, side) = (fastrand::Rng::with_seed(1), (count as f32).sqrt() / 2.0);
    (0..count).map(move |_| at((rng.f32() - 0.5) * side, (rng.f32() - 0.5) * side))
}

#[test]
fn a_point_is_given_as_an_array_a_vector_or_the_part() {
    #[derive(Component)]
    #[index(spatial)]
    struct Tile(IVec2);
    #[derive(Component)]
    #[index(spatial)]
    struct High(Vec3A, #[key(skip)] &'static str);
    #[index(key = Pos as Vec2, spatial)]
    struct AsVector;

    let (world, [one]) = world_of([(at(1.0, 2.0), Tile(IVec2::ONE), High(Vec3A::Z, "skipped"))]);
    let (near, mut pos) = (world.lookup::<Near, Entity>(), at(1.0, 2.0));
    assert_eq!(list(near.near([1.0, 2.0], 0.0)), [one]);
    assert_eq!(list(near.near(Vec2::new(1.0, 2.0), 0.0)), [one]);
    assert_eq!(list(near.in_box(pos, &mut pos)), [one]);
    let found = near.near(&mut pos, 0.0);
    pos.x = 9.0;
    assert_eq!((list(found), near.near(pos, 1.0).count()), (vec![one], 0));

    let tiles = world.lookup::<Tile, Entity>();
    assert_eq!(list(tiles.nearest([4, 5], 5.0)), [(5.0_f64, one)]);
    assert_eq!(list(tiles.nearest([1.5, 1.0], 5.0)), [(0.5, one)]);
    assert_eq!(list(tiles.in_box(IVec2::ZERO, Tile(IVec2::ONE))), [one]);
    assert_eq!(world.lookup::<High, &High>().near(Vec3A::ZERO, 1.0).next().unwrap().1, "skipped");
    assert_eq!(list(world.lookup::<AsVector, Entity>().near(Vec2::ONE, 1.0)), [one]);
}

#[test]
fn a_system_aims_at_the_nearest_living_enemy_wherever_it_has_walked() {
    #[derive(Component)]
    struct Gun(Option<Entity>);
    #[system]
    fn walk(pos: &mut Pos, _: &C) {
        pos.x -= 4.0;
    }
    #[system]
    fn aim(pos: &Pos, gun: &mut Gun, armies: Lookup<Armies, (Entity, &B)>) {
        let mut enemies = armies.among(A(1)).nearest(pos, 10.0);
        gun.0 = enemies.find(|(_, (_, health))| health.0 > 0).map(|(_, (enemy, _))| enemy);
    }

    let (mut world, [_friend, _dead, still]) = world_of([
        (A(0), at(1.0, 0.0), B(1)),
        (A(1), at(2.0, 0.0), B(0)),
        (A(1), at(6.0, 0.0), B(1)),
    ]);
    let walker = world.spawn((A(1), at(13.0, 0.0), B(1), C(0)));
    let gun = world.spawn((at(0.0, 0.0), Gun(None)));
    for target in [still, walker] {
        world.run((walk, aim)).unwrap();
        assert_eq!(world.get::<Gun>(gun).unwrap().0, Some(target));
    }
    assert_eq!(world.lookup::<Armies, Entity>().among(A(7)).pairs(99.0).count(), 0);
}

#[test]
fn a_part_is_computed_from_several_components_and_follows_each() {
    #[derive(Key)]
    struct Bounds(Aabb<f32, 2>);
    impl From<(&Pos, &B)> for Bounds {
        fn from((pos, half): (&Pos, &B)) -> Self {
            let corner = |by: f32| [pos.x + by, pos.y + by];
            Self(Aabb { min: corner(-(half.0 as f32)), max: corner(half.0 as f32) })
        }
    }
    #[derive(Key)]
    struct Sum(u32);
    impl From<(&A, &B, &C)> for Sum {
        fn from((a, b, c): (&A, &B, &C)) -> Self {
            Self(a.0 + b.0 + c.0)
        }
    }
    #[index(key = (Pos, B) as Bounds, spatial)]
    struct Solids;
    #[index(key = (A, desc((A, B, C) as Sum)), sorted)]
    struct BySum;

    let (mut world, [one]) = world_of([(at(5.0, 0.0), A(1), B(1), C(1))]);
    world.spawn(at(1.0, 0.0));
    let hits =
        |world: &World| list(world.lookup::<Solids, Entity>().ray([0.0, 0.0], [1.0, 0.0], 9.0));
    assert_eq!(hits(&world), [(4.0, one)]);
    world.get_mut::<B>(one).unwrap().0 = 3;
    assert_eq!(hits(&world), [(2.0, one)]);
    world.rekey::<Solids, Entity>().set(one, at(4.0, 0.0)).unwrap();
    assert_eq!(hits(&world), [(1.0, one)]);
    assert_eq!(list(world.lookup::<BySum, Entity>().find((A(1), Sum(5)))), [one]);

    let _writer = world.query::<&mut B>();
    assert_mentions(panic_message(|| drop(world.lookup::<Solids, Entity>())), &["`B`"]);
}

#[test]
fn writing_calls_reach_the_rows_that_match_and_other_indexes_see_it() {
    let (mut world, [left, right, far]) = world_of([
        (at(0.0, 0.0), A(0), B(0)),
        (at(1.0, 0.0), A(0), B(0)),
        (at(9.0, 0.0), A(1), B(0)),
    ]);
    world.spawn(at(0.5, 0.0));
    drop(world.lookup::<SortedA, Entity>());

    let mut armies = world.lookup::<Armies, &mut B>();
    armies.among_mut(A(0)).near_mut([0.0, 0.0], 99.0).for_each(|b| b.0 += 1);
    armies.among_mut(A(1)).in_box_mut([0.0, 0.0], [9.0, 0.0]).for_each(|b| b.0 += 10);
    drop(armies);
    let mut near = world.lookup::<Near, &mut A>();
    near.for_each_pair_mut(1.0, |one, other| (one.0, other.0) = (one.0 + 5, other.0 + 5));
    near.near_mut([0.0, 0.0], 0.5).for_each(|a| a.0 += 1);
    near.in_box_mut([8.0, 0.0], [9.0, 0.0]).for_each(|a| a.0 += 1);
    assert_eq!((near.len(), near.pairs(1.0).count()), (4, 1));
    drop(near);

    let rows = world.lookup::<SortedA, (Entity, &A, &B)>();
    assert_eq!(
        list(rows.iter().map(|(entity, a, b)| (entity, a.0, b.0))),
        [(far, 2, 10), (right, 5, 1), (left, 6, 1)]
    );
}

#[test]
fn a_scope_and_a_parent_narrow_a_search() {
    #[index(key = (Parent, Pos), spatial)]
    struct InRoom;

    let (mut world, [room, other]) = world_of([Tag, Tag]);
    let [here, there] = [room, other].map(|room| {
        let child = world.spawn(at(0.0, 0.0));
        world.set_parent(child, room).unwrap();
        child
    });
    let sun = world.spawn((at(1.0, 0.0), Global));
    let all = world.lookup::<Near, Entity>();
    let scoped = all.within(room);
    assert_eq!(list(scoped.nearest([0.0, 0.0], 9.0)), [(0.0, here), (1.0, sun)]);
    assert_eq!((scoped.len(), scoped.pairs(9.0).count(), scoped.row(there)), (2, 1, None));
    let rooms = world.lookup::<InRoom, Entity>();
    assert_eq!(list(rooms.among(other).near([0.0, 0.0], 9.0)), [there]);
}

#[test]
fn order_visits_every_member_once_with_neighbours_together() {
    #[derive(Resource, Default)]
    struct Visited(Mutex<Vec<(u32, Pos)>>);
    #[system(order = Armies, parallel)]
    fn note(pos: &mut Pos, side: &A, visited: Res<Visited>) {
        visited.0.lock().unwrap().push((side.0, *pos));
        pos.x += 1.0;
    }

    let mut world = World::new();
    world.spawn((A(1), at(f32::NAN, 0.0)));
    world.spawn_batch(crowd(8000).zip(1..).map(|(pos, number)| (pos, A(number % 2))));
    let mut visit = |threads| {
        world.set_threads(threads);
        world.insert_resource(Visited::default());
        world.run(note).unwrap();
        world.remove_resource::<Visited>().unwrap().0.into_inner().unwrap()
    };
    assert_eq!(visit(2).len(), 8001);
    let visited = visit(1);
    assert!(visited.is_sorted_by_key(|own| own.0) && visited[8000].1.x.is_nan());
    let far = visited.windows(2).filter(|two| (two[0].1.x - two[1].1.x).abs() > 8.0);
    assert!(far.count() < 80);
}

#[test]
fn order_follows_groups_as_they_come_and_go() {
    #[system(order = Armies)]
    fn note(side: &A, mut digits: ResMut<Total>) {
        digits.0 = 10 * digits.0 + side.0;
    }

    let visit = |world: &mut World| {
        world.insert_resource(Total(0));
        world.run(note).unwrap();
        world.remove_resource::<Total>().unwrap().0
    };
    let mut world = World::new();
    let [_, low] = [5, 3].map(|side| world.spawn((A(side), at(0.0, 0.0))));
    assert_eq!(visit(&mut world), 35);
    world.despawn(low).unwrap();
    assert_eq!(visit(&mut world), 5);
    world.spawn_batch([7, 1].map(|side| (A(side), at(0.0, 0.0))));
    assert_eq!(visit(&mut world), 157);
}

#[test]
fn rekey_moves_a_member_at_once_and_only_a_new_place_is_a_change() {
    let (mut world, [one, _]) = world_of([at(0.0, 0.0), at(f32::NAN, 0.0)]);
    let mut moved = world.rekey::<Near, Entity>();
    moved.set(one, at(5.0, 0.0)).unwrap();
    assert_eq!(list(moved.nearest([0.0, 0.0], 9.0)), [(5.0, one)]);
    drop(moved);

    world.insert_resource(Total(0));
    world.add_systems(|near: Lookup<Near>, mut total: ResMut<Total>| {
        total.0 += u32::from(near.changed())
    });
    for (factor, changes) in [(1.0, 1), (-1.0, 1)] {
        world.query::<&mut Pos>().for_each(|pos| pos.y *= factor);
        world.tick().unwrap();
        assert_eq!(world.resource::<Total>().unwrap().0, changes);
    }
    world.get_mut::<Pos>(one).unwrap().y = 1.0;
    world.tick().unwrap();
    assert_eq!(world.resource::<Total>().unwrap().0, 2);
}

#[test]
fn a_restore_is_no_change_though_groups_came_and_went_meanwhile() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Room(u8);
    #[derive(Component, Clone)]
    #[component(clone)]
    struct At([f32; 2]);
    #[derive(Resource, Clone)]
    #[resource(clone)]
    struct Changes(u32);
    #[index(key = (Room, At), spatial)]
    struct Rooms;

    let (mut world, [one]) = world_of([(Room(0), At([0.0; 2]))]);
    world.insert_resource(Changes(0));
    world.add_systems(|rooms: Lookup<Rooms>, mut all: ResMut<Changes>| {
        all.0 += u32::from(rooms.changed())
    });
    world.tick().unwrap();
    let snapshot = world.snapshot().unwrap();
    for room in [1, 2] {
        world.get_mut::<Room>(one).unwrap().0 = room;
        world.tick().unwrap();
    }
    world.restore(&snapshot).unwrap();
    world.tick().unwrap();
    assert_eq!(world.resource::<Changes>().unwrap().0, 1);
}

#[test]
fn searches_and_steady_upkeep_allocate_nothing() {
    let mut world = World::new();
    world.set_threads(1);
    world.spawn_batch(crowd(1000).map(|pos| (pos, A(0))));
    for one_in in [1, 50] {
        let mut step = |by: f32| {
            world.query::<&mut Pos>().iter_mut().step_by(one_in).for_each(|pos| pos.x += by);
            let armies = world.lookup::<Armies, &Pos>();
            let side = armies.among(A(0));
            assert!(side.near([0.0, 0.0], 3.0).count() + side.pairs(0.2).count() > 100);
            assert_eq!(side.nearest([0.0, 0.0], 99.0).take(300).count(), 300);
        };
        [0.5, -0.5, 0.5, -0.5].into_iter().for_each(&mut step);
        assert_eq!(
            allocation_counter::measure(|| [0.5, -0.5].into_iter().for_each(step)).count_total,
            0
        );
    }
}

#[test]
fn memory_follows_the_members() {
    let mut world = World::new();
    let all = world.spawn_batch(crowd(30_000).zip(0..).map(|(pos, own)| (pos, A(own)))).to_vec();
    let bytes = |world: &World| {
        drop((world.lookup::<Near, Entity>(), world.lookup::<Armies, Entity>()));
        [world.index_stats::<Near>(), world.index_stats::<Armies>()].map(|own| own.unwrap().bytes)
    };
    for _ in 0..3 {
        assert!(bytes(&world)[0] <= 64 * all.len());
        world.query::<&mut Pos>().for_each(|pos| pos.x += 0.3);
    }
    all[100..].iter().for_each(|&entity| world.despawn(entity).unwrap());
    bytes(&world);
    world.shrink_to_fit();
    assert!(bytes(&world).iter().all(|&bytes| bytes < 40_000), "{:?}", bytes(&world));
}
