//! Systems on several threads.

mod determinism;
mod reports;
#[cfg(not(target_family = "wasm"))]
mod workers;

use crate::common::*;
use ecs::prelude::*;
use rayon::prelude::*;
use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// Takes long enough for the scheduler to think threads worth their cost. The web has neither those
/// nor a clock.
pub fn spin() {
    if cfg!(target_family = "wasm") {
        return;
    }
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(150) {
        std::hint::spin_loop();
    }
}

/// Gives what `work` returns in a process of its own, where the test named `test` runs alone.
/// In that process it gives `None`.
fn in_new_process(test: &str, work: impl FnOnce() -> String) -> Option<String> {
    const MARK: &str = "KEYED_ECS_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        println!("{MARK}{}{MARK}", work());
        return None;
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args(["--exact", test, "--nocapture"]).env(MARK, "").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    Some(printed.split(MARK).nth(1).expect("there is a test of that name").into())
}

/// A place where threads wait for each other, so that passing it proves that they overlapped.
#[derive(Resource, Clone, Default)]
struct Rendezvous(Arc<(Mutex<HashSet<ThreadId>>, Condvar)>);

impl Rendezvous {
    fn meet(&self, expected: usize) {
        /// Only so that a broken scheduler fails instead of hanging.
        const PATIENCE: Duration = Duration::from_secs(60);
        let (arrived, bell) = &*self.0;
        let mut arrived = arrived.lock().unwrap();
        arrived.insert(thread::current().id());
        bell.notify_all();
        let waited = bell.wait_timeout_while(arrived, PATIENCE, |all| all.len() < expected);
        assert!(!waited.unwrap().1.timed_out(), "the others never came");
    }
}

fn threaded(threads: usize) -> World {
    let (mut world, _) = world_of([(A(0), B(0), C(0))]);
    world.insert_resource(Rendezvous::default());
    world.set_threads(threads);
    world
}

#[test]
fn independent_systems_overlap_on_every_tick() {
    let meet = |place: &Rendezvous| {
        place.meet(3);
        spin();
    };
    let mut world = threaded(3);
    world.spawn((A(0), Tag));
    world.add_systems((
        move |_: Query<(&mut A, &C), Without<Tag>>, place: Res<Rendezvous>| meet(&place),
        move |_: Query<&mut A, With<Tag>>, place: Res<Rendezvous>| meet(&place),
        move |_: &mut B, _: &C, _: Commands, place: Res<Rendezvous>| meet(&place),
    ));
    for _ in 0..3 {
        world.insert_resource(Rendezvous::default());
        world.tick().unwrap();
    }
}

#[test]
fn the_systems_of_a_schedule_overlap_with_its_neighbours() {
    #[schedule]
    struct Inner;
    let meet = |place: Res<Rendezvous>| place.meet(3);
    let mut world = threaded(3);
    world.add_systems_to(Inner, (meet, meet));
    world.run((meet, Inner.run_if(|| true))).unwrap();
}

#[test]
fn a_parallel_system_splits_its_rows_and_visits_each_once() {
    #[system(parallel)]
    fn work(a: &mut A, b: &B, place: Res<Rendezvous>) {
        // The first rows are done alone, to learn what the rest will cost.
        if b.0 < 50 {
            spin()
        } else {
            place.meet(2)
        }
        a.0 += 1;
    }

    let mut world = threaded(2);
    world.spawn_batch((1..200).map(|row| (A(0), B(row))));
    world.run(work).unwrap();
    assert_eq!(list(&world.query::<&A>()), [&A(1); 200]);
}

#[test]
fn one_thread_means_the_callers() {
    let caller = thread::current().id();
    let stay = move |_: &A| assert_eq!(thread::current().id(), caller);
    threaded(1).run((spin, stay, spin, stay)).unwrap();
    assert_eq!(World::new().threads(), thread::available_parallelism().unwrap().get());
}

#[test]
fn a_panic_in_a_worker_resumes_in_the_caller() {
    let caller = thread::current().id();
    let fail_in_worker = move |place: Res<Rendezvous>| {
        place.meet(2);
        assert!(thread::current().id() == caller, "a worker failed");
    };
    let mut world = threaded(2);
    let spawn = |mut commands: Commands| _ = commands.spawn(A(1));
    let message = panic_message(|| _ = world.run((spawn, fail_in_worker, fail_in_worker)));
    assert_eq!(message, "a worker failed");
    world.run((|a: &mut A| a.0 += 5, spin)).unwrap();
    assert_eq!(list(&world.query::<&A>()), [&A(5)]);
}

#[test]
fn a_panic_in_a_parallel_row_resumes_and_the_indexes_see_the_other_rows() {
    #[system(parallel)]
    fn work(a: &mut A) {
        spin();
        assert!(a.0 != 40, "a row failed");
        a.0 += 100;
    }

    let mut world = threaded(3);
    world.spawn_batch((1..64).map(A));
    world.lookup::<SortedA, Entity>();
    assert_eq!(panic_message(|| _ = world.run(work)), "a row failed");
    let scanned = sorted(world.query::<(&A, Entity)>().iter().map(|(a, entity)| (a.0, entity)));
    assert!(world.lookup::<SortedA, Entity>().iter().eq(scanned.iter().map(|row| row.1)));
}

fn busy_tick(mut world: World) -> Option<A> {
    world.run((spin, |a: &mut A| a.0 += 1, spin, |a: &mut A| a.0 *= 3)).unwrap();
    world.query::<&A>().single().ok().copied()
}

#[test]
fn worlds_run_inside_rayon_tasks_and_inside_each_others_systems() {
    let outcomes: Vec<_> = (0..16).into_par_iter().map(|_| busy_tick(threaded(2))).collect();
    assert_eq!(outcomes, [Some(A(3)); 16]);
    let inner = || assert_eq!(busy_tick(threaded(2)), Some(A(3)));
    threaded(2).run((inner, inner, inner, inner)).unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn a_new_world_starts_no_thread_and_worlds_share_a_pool() {
    let count_started = || {
        let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
        // A sanitizer starts a thread of its own along with the program's first.
        let (_keep, parked) = std::sync::mpsc::channel::<()>();
        thread::spawn(move || parked.recv());
        let before = threads();
        let worlds = list((0..100).map(|_| threaded(3)));
        let when_new = threads() - before;
        worlds.into_iter().for_each(|world| _ = busy_tick(world));
        format!("{when_new}, then {}", threads() - before)
    };
    let test = "scheduler::a_new_world_starts_no_thread_and_worlds_share_a_pool";
    if let Some(started) = in_new_process(test, count_started) {
        assert!(["0, then 2", "0, then 3"].contains(&&*started), "{started}");
    }
}
