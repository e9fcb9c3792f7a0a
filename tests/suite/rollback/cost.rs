//! What a snapshot or a restore allocates, clones and makes others read follows the changes.

use super::Draw;
use allocation_counter::measure;
use ecs::prelude::*;
use std::cell::Cell;

#[derive(Component, Clone, Copy, PartialEq)]
#[component(clone)]
#[index]
struct Pos(u64);

#[derive(Component, Clone, Copy)]
#[component(clone)]
struct Moves;

thread_local! {
    static CLONES: Cell<usize> = const { Cell::new(0) };
}

#[derive(Component, PartialEq)]
#[component(clone)]
struct Counted(u32);

impl Clone for Counted {
    fn clone(&self) -> Self {
        CLONES.set(CLONES.get() + 1);
        Self(self.0)
    }
}

/// 100 entities move and are replaced, among some that stand still. Systems follow them all.
fn game(still: u64) -> World {
    #[system(with = Moves)]
    fn walk(pos: &mut Pos) {
        pos.0 += 1;
    }
    fn replace(movers: Query<Entity, With<Moves>>, mut commands: Commands) {
        commands.despawn(movers.iter().next().unwrap());
        commands.spawn((Pos(0), Moves));
    }
    let mut world = World::new();
    world.set_threads(1);
    let still = world.spawn_batch((0..still).map(|at| Pos(1000 + at))).to_vec();
    still.chunks(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    world.spawn_batch((0..100).map(|at| (Pos(at), Moves)));
    world.add_systems((walk, replace, SyncPoint));
    world
        .add_systems((|_: Query<&Pos, Changed<Pos>>| (), |index: Lookup<Pos>| _ = index.changed()));
    world.tick().unwrap();
    world
}

#[test]
fn a_frame_allocates_and_examines_as_much_in_a_large_world_as_in_a_small_one() {
    let frames = |still| {
        let mut world = game(still);
        let examined = |world: &World| world.index_stats::<Pos>().unwrap().rows_examined;
        let (mut window, before) = (vec![world.snapshot().unwrap()], examined(&world));
        let allocated = measure(|| {
            for frame in 0..10 {
                world.tick().unwrap();
                world.restore(&window[frame]).unwrap();
                world.tick().unwrap();
                window.push(world.snapshot().unwrap());
            }
        });
        (allocated.bytes_total, examined(&world) - before)
    };
    // They share a block with equally many of the movers.
    let (small, large) = (frames(2048), frames(2048 * 30));
    assert!(large.0 < small.0 * 3 / 2 && large.1 == small.1, "{small:?}, {large:?}");
}

#[test]
fn memory_does_not_follow_a_past_peak_and_goes_with_the_last_snapshot() {
    let mut world = World::new();
    let all = world.spawn_batch((0..100_000).map(Pos)).to_vec();
    all[100..].iter().for_each(|&entity| world.despawn(entity).unwrap());
    let mut window = Vec::with_capacity(61);
    let first = measure(|| window.push(world.snapshot().unwrap())).bytes_current;
    let others =
        measure(|| window.extend((0..60).map(|_| world.snapshot().unwrap()))).bytes_current;
    assert!(first < 1_300_000 && others < 60 * 2000, "{first} and {others} bytes");
    let freed = measure(|| {
        window.clear();
        world.shrink_to_fit();
    });
    assert!(first + others + freed.bytes_current < 5000, "{freed:?}");
}

#[test]
fn only_the_blocks_that_were_written_are_cloned() {
    let mut world = World::new();
    let all = world.spawn_batch((0..20_000).map(Counted)).to_vec();
    world.add_systems_to(Draw, |changed: Query<&Counted, Changed<Counted>>| _ = changed);
    let before = world.snapshot().unwrap();
    world.run(Draw).unwrap();
    CLONES.set(0);
    let _same = world.snapshot().unwrap();
    world.restore(&before).unwrap();
    assert_eq!(CLONES.get(), 0);
    world.get_mut::<Counted>(all[5000]).unwrap().0 = 0;
    let _after = world.snapshot().unwrap();
    assert_eq!(CLONES.take(), 2048);
    world.restore(&before).unwrap();
    assert_eq!((CLONES.take(), world.get::<Counted>(all[5000]).unwrap().0), (2048, 5000));
}
