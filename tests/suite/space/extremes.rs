//! Places and questions at the edges of what there is.

use super::{Near, Pos, Solid, at, crowd, solid};
use crate::common::*;
use ecs::prelude::*;

const MANY: usize = 100_000;

#[test]
fn a_crowd_at_one_point_and_an_outlier_are_no_dearer_than_others() {
    let mut world = World::new();
    let all = world.spawn_batch((0..MANY).map(|_| at(1.0, 1.0))).to_vec();
    let outlier = world.spawn(at(1e30, 1e30));
    let first = |world: &World, from: Pos| {
        list(world.lookup::<Near, Entity>().nearest(from, f32::INFINITY).take(2))
    };
    assert_eq!(first(&world, at(1e30, 1e30)), [(0.0, outlier), (f32::INFINITY, all[0])]);
    // Were a search or a change linear in the crowd, this would take minutes.
    for (gone, next) in all.iter().zip(&all[1..]).take(1000) {
        world.despawn(*gone).unwrap();
        assert_eq!(first(&world, at(1.0, 1.0))[0], (0.0, *next));
    }
    assert_eq!(world.index_stats::<Near>().unwrap().rebuilds, 1);
}

#[test]
fn a_member_exactly_on_the_edge_is_found() {
    let (mut world, [edge, _beyond]) =
        world_of([at(-13.0, -14.0), at((-13_f32).next_down(), -14.0)]);
    let wall = world.spawn(solid([-9.0, -9.0], [-7.0, -7.0]));
    let near = world.lookup::<Near, Entity>();
    assert_eq!(list(near.near([-10.0, -10.0], 5.0)), [edge]);
    assert_eq!(list(near.in_box([-13.0, -20.0], [0.0, -14.0])), [edge]);
    let solids = world.lookup::<Solid, Entity>();
    assert_eq!(list(solids.in_box([-7.0, -7.0], [0.0, 0.0])), [wall]);
    assert_eq!(list(solids.near([-4.0, -3.0], 5.0)), [wall]);
}

#[test]
fn any_radius_works_from_anywhere() {
    let mut world = World::new();
    assert_eq!(world.lookup::<Near, Entity>().nearest([0.0, 0.0], f32::INFINITY).next(), None);
    let first = world.spawn_batch(crowd(MANY / 4))[0];
    let near = world.lookup::<Near, Entity>();
    for radius in [1e6, 1e30, f32::INFINITY] {
        assert_eq!(near.near([0.0, 0.0], radius).count(), MANY / 4);
    }
    assert_eq!(near.near([f32::INFINITY, 0.0], f32::INFINITY).count(), MANY / 4);
    // From so far all are equally near. Were each search to look at all, this would take minutes.
    for _ in 0..1000 {
        assert_eq!(near.nearest([-1e12, 0.0], f32::INFINITY).next(), Some((1e12, first)));
    }
    for (point, radius) in
        [([0.0, 0.0], -1.0), ([0.0, 0.0], f32::NAN), ([f32::NAN, 0.0], f32::INFINITY)]
    {
        assert_eq!(near.near(point, radius).count() + near.nearest(point, radius).count(), 0);
    }
    assert_eq!(near.pairs(-1.0).count() + near.pairs(f32::NAN).count(), 0);
}

#[test]
fn small_changes_and_one_build_give_one_order() {
    let answers = |world: &World| {
        let near = world.lookup::<Near, Entity>();
        (list(near.near([0.0, 0.0], f32::INFINITY)), list(near.pairs(0.5)))
    };
    let anew = |world: &World| {
        let mut copy = World::new();
        for (entity, pos) in sorted(world.query::<Entity>().iter())
            .into_iter()
            .map(|own| (own, value::<Pos>(world, own)))
        {
            assert_eq!(copy.spawn(()), entity);
            pos.inspect(|&pos| copy.insert(entity, pos).unwrap());
        }
        answers(&copy)
    };
    // Enough for the root to split, and later to go.
    let (mut world, mut all, mut places) = (World::new(), Vec::new(), crowd(5000));
    for _ in 0..500 {
        all.extend(world.spawn_batch(places.by_ref().take(10)));
        drop(world.lookup::<Near, Entity>());
    }
    for some in all.chunks(100) {
        some.iter().for_each(|&entity| world.get_mut::<Pos>(entity).unwrap().x += 0.7);
        drop(world.lookup::<Near, Entity>());
    }
    assert_eq!((answers(&world), world.index_stats::<Near>().unwrap().rebuilds), (anew(&world), 1));
    for (some, round) in all[40..].chunks(20).zip(0..) {
        some.iter().for_each(|&entity| _ = world.remove::<Pos>(entity).unwrap());
        drop(world.lookup::<Near, Entity>());
        assert!(round % 60 != 59 || answers(&world) == anew(&world));
    }
    assert_eq!(answers(&world), anew(&world));
}

#[test]
fn a_build_on_two_threads_gives_the_same_order() {
    let order = |threads| {
        let mut world = World::new();
        world.set_threads(threads);
        world.spawn_batch(crowd(70_000));
        list(world.lookup::<Near, Entity>().near([0.0, 0.0], f32::INFINITY))
    };
    assert_eq!(order(1), order(2));
}

#[test]
fn one_box_over_the_whole_map_pairs_with_each_small_one_once() {
    let mut world = World::new();
    let corners = (0..MANY).map(|number| [(number % 300) as f32, (number / 300) as f32]);
    let small = world.spawn_batch(corners.map(|min| solid(min, min.map(|own| own + 0.5)))).to_vec();
    let map = world.spawn(solid([-1.0, -1.0], [1e3, 1e3]));
    let pairs = sorted(
        world
            .lookup::<Solid, Entity>()
            .pairs(0.0)
            .map(|(one, other)| (one.min(other), one.max(other))),
    );
    assert!(pairs.into_iter().eq(small.into_iter().map(|small| (small, map))));
}

#[test]
fn a_ray_may_run_along_an_axis_start_inside_or_stand_still() {
    let (world, [around, ahead, grazed, _beside, _behind]) = world_of([
        solid([-1.0, -1.0], [1.0, 1.0]),
        solid([4.0, -1.0], [5.0, 1.0]),
        solid([8.0, 0.0], [f32::INFINITY, 1.0]),
        solid([2.0, 0.5], [3.0, 1.0]),
        solid([-5.0, -1.0], [-4.0, 1.0]),
    ]);
    let solids = world.lookup::<Solid, Entity>();
    let hits = |direction: [f32; 2], length| list(solids.ray([0.0, 0.0], direction, length));
    assert_eq!(hits([2.0, -0.0], f32::INFINITY), [(0.0, around), (2.0, ahead), (4.0, grazed)]);
    assert_eq!(hits([2.0, 0.0], 2.0), [(0.0, around), (2.0, ahead)]);
    assert_eq!(hits([0.0, 0.0], f32::INFINITY), [(0.0, around)]);
    assert_eq!(hits([1.0, 0.0], -0.0), [(0.0, around)]);
    for (direction, length) in [(f32::NAN, 9.0), (f32::INFINITY, 9.0), (1.0, -1.0), (1.0, f32::NAN)]
    {
        assert_eq!(hits([direction, 0.0], length), []);
    }
}

#[test]
fn no_distance_between_integers_overflows() {
    #[derive(Component)]
    #[index(spatial)]
    struct Tile(i32, i32);

    let (world, [low, high]) = world_of([Tile(i32::MIN, 0), Tile(i32::MAX, 0)]);
    let (tiles, across) = (world.lookup::<Tile, Entity>(), f64::from(u32::MAX));
    assert_eq!(list(tiles.nearest([i32::MAX, 0], across)), [(0.0, high), (across, low)]);
    assert_eq!((tiles.pairs(across).count(), tiles.pairs(across - 1.0).count()), (1, 0));
}

#[test]
fn a_member_at_every_magnitude_makes_no_deep_recursion() {
    #[derive(Component)]
    #[index(spatial)]
    struct Far([f64; 3]);

    let mut world = World::new();
    for power in -1000..1000 {
        let far = 2_f64.powi(power);
        world.spawn_batch([[far, 0.0, 0.0], [0.0, far, 0.0], [0.0, 0.0, far]].map(Far));
        if power % 4 == 0 && power < -700 {
            drop(world.lookup::<Far, Entity>());
        }
    }
    let all = world.lookup::<Far, Entity>();
    assert_eq!(all.near([0.0; 3], 1.0).count(), 3003);
    assert_eq!(all.nearest([0.0, 3.5, 0.0], 9.0).next().unwrap().0, 0.5);
}

#[test]
fn a_build_orders_any_numbers_in_any_groups_as_small_changes_do() {
    #[derive(Component)]
    struct Odd([f64; 2]);

    #[index(key = (A, Odd), spatial)]
    struct Odds;

    let spreads: [fn(f64) -> f64; _] = [
        |step| step,
        |step| f64::from_bits(step as u64),
        |step| 1e18 + 128.0 * step,
        |step| (step - 150.0) * 1e306,
        |step| if step < 150.0 { f64::INFINITY } else { f64::MAX / step },
        |step| -(2_f64.powf(7.0 * (step - 150.0))),
        |_| 1e300,
    ];
    for (x, y) in spreads.iter().flat_map(|x| spreads.iter().map(move |y| (x, y))) {
        let member = |number: u32| {
            let group = if number.is_multiple_of(10) { number } else { 1 };
            (A(group), Odd([x(number.into()), y((number * 77 % 300).into())]))
        };
        let order = |at_once: usize| {
            let mut world = World::new();
            for first in (0..300).step_by(at_once) {
                world.spawn_batch((first..).take(at_once).map(member));
                drop(world.lookup::<Odds, Entity>());
            }
            let (odds, far) = (world.lookup::<Odds, Entity>(), f64::INFINITY);
            [0, 1, 290].map(|group| list(odds.among(A(group)).in_box([-far; 2], [far; 2])))
        };
        let built = order(300);
        assert_eq!(built.each_ref().map(Vec::len), [1, 270, 1]);
        assert_eq!(built, order(10));
    }
}

#[test]
fn a_search_within_the_distance_that_nearest_gave_finds_that_member() {
    #[derive(Component)]
    #[index(spatial)]
    struct Spot([f32; 3]);

    let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(3));
    world.spawn_batch((0..200).map(|_| Spot([rng.f32(), rng.f32(), rng.f32()])));
    let all = world.lookup::<Spot, Entity>();
    for (distance, member) in all.nearest([0.3, 0.4, 0.5], f32::INFINITY) {
        assert!(all.near([0.3, 0.4, 0.5], distance).any(|found| found == member));
        assert!(all.nearest([0.3, 0.4, 0.5], distance).any(|found| found.1 == member));
    }
}
