//! Bytes held, by the allocator's own count.

use ecs::prelude::*;
use keyed::*;
use peers::data::{id, mix};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static HELD: Cell<isize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        HELD.set(HELD.get() + size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        unsafe { System.dealloc(block, layout) }
    }
}

fn grown_by(work: impl FnOnce()) -> f64 {
    let before = HELD.get();
    work();
    (HELD.get() - before) as f64
}

#[index(key = Id)]
struct ByIdNotUnique;

#[index(key = Id, sorted)]
struct ByIdSorted;

pub fn report() {
    const N: usize = 1_000_000;
    println!("\n### Memory\n\n| What | Bytes |\n|---|--:|");
    let row = |what: &str, bytes: f64| println!("| {what} | {bytes:.1} |");
    let (mut batch, mut each) = (World::new(), World::new());
    let beyond_components =
        |bytes: f64| bytes / N as f64 - (size_of::<Id>() + size_of::<Health>()) as f64;
    row(
        "an entity beyond its components, 1M in a batch",
        beyond_components(grown_by(|| _ = with_ids(&mut batch, N))),
    );
    let one_by_one = grown_by(|| (0..N).for_each(|i| _ = each.spawn((Id(id(i)), Health(0)))));
    row("the same, spawned one by one", beyond_components(one_by_one));
    batch.set_threads(1);
    row(
        "a member of a unique hashed index, 1M 8-byte keys",
        grown_by(|| drop(batch.lookup::<ById, Entity>())) / N as f64,
    );
    row(
        "the same, not unique",
        grown_by(|| drop(batch.lookup::<ByIdNotUnique, Entity>())) / N as f64,
    );
    row("the same, sorted", grown_by(|| drop(batch.lookup::<ByIdSorted, Entity>())) / N as f64);

    let mut world = one_thread();
    with_ids(&mut world, 1000);
    world.add_systems(
        |by_id: Lookup<ByIdSorted, (Entity, &Id)>,
         _: Lookup<ById>,
         _: Lookup<ByIdNotUnique>,
         mut tick: Local<u64>,
         mut commands: Commands| {
            *tick += 1;
            let (entity, old) = by_id.iter().nth(mix(*tick) as usize % by_id.len()).unwrap();
            commands.despawn(entity);
            commands.spawn((Id(mix(old.0)), Health(0)));
        },
    );
    let mut churn = |ticks| grown_by(|| (0..ticks).for_each(|_| world.tick().unwrap()));
    row(
        "growth of 1,000 churning entities with three indexes, in the first 100,000 ticks",
        churn(100_000),
    );
    row("the same, in the next million", churn(1_000_000));

    let (mut world, mut window) = (crate::duels::moving_among(N), Vec::with_capacity(601));
    let first = grown_by(|| window.push(world.snapshot().unwrap()));
    row(
        "a first snapshot of 1M that stand still and 10,000 that move, for each",
        first / (N + 10_000) as f64,
    );
    let play = || {
        for _ in 0..600 {
            world.tick().unwrap();
            window.push(world.snapshot().unwrap());
        }
    };
    row("each of the next 600, for the 12 bytes that change in each mover", grown_by(play) / 6e6);
}
