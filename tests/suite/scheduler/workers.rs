//! The threads that worlds share.

use crate::common::*;
use ecs::prelude::*;
use std::sync::{Arc, Barrier};

/// A count that no other test uses, so that the pool is these tests' alone.
fn world_with_threads(count: usize) -> World {
    let (mut world, _) = world_of([(A(0), B(0))]);
    world.set_threads(count);
    world
}

#[test]
fn a_worker_has_the_stack_of_a_main_thread() {
    fn recurse(depth: u32) -> u32 {
        let frame = std::hint::black_box([depth as u8; 4096]);
        if depth == 0 { 0 } else { recurse(depth - 1) + u32::from(frame[7]) }
    }
    let both_started = Arc::new(Barrier::new(2));
    let work = move || {
        both_started.wait();
        let is_worker = std::thread::current().name().is_some_and(|name| name.starts_with("ecs-"));
        if is_worker { recurse(700) } else { 0 }
    };
    let (mut world, same_work) = (world_with_threads(7), work.clone());
    world.run((move |a: &mut A| a.0 = work(), move |b: &mut B| b.0 = same_work())).unwrap();
    assert!(world.query::<(&A, &B)>().iter().all(|(a, b)| a.0 + b.0 > 0));
}

#[test]
fn a_run_does_not_wait_for_workers_that_other_worlds_keep_busy() {
    const WORKERS: usize = 6;
    // Each busy world has its own thread and one worker here, and this test has one thread.
    let meeting = Arc::new(Barrier::new(2 * WORKERS + 1));
    std::thread::scope(|scope| {
        for _ in 0..WORKERS {
            let meeting = meeting.clone();
            let stay = move || (0..2).for_each(|_| _ = meeting.wait());
            let also_stay = stay.clone();
            let systems = (move |_: &mut A| stay(), move |_: &mut B| also_stay());
            scope.spawn(|| world_with_threads(WORKERS).run(systems).unwrap());
        }
        meeting.wait();
        let outcome = world_with_threads(WORKERS).run((|a: &mut A| a.0 = 1, |b: &mut B| b.0 = 1));
        meeting.wait();
        assert_eq!(outcome, Ok(()));
    });
}
