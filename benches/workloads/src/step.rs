//! What is timed, and how it proves that it did the work.

use crate::data::{Changing, changing};
use std::hint::black_box;

/// One contender's side of a workload.
pub type Step = Box<dyn Repeat>;

/// Work that can be done again and again. A closure that returns its checksum is one.
pub trait Repeat {
    /// Does the work once. This is what is timed.
    fn run(&mut self);

    /// Does the work once, and gives a checksum that would differ had it been skipped.
    fn check(&mut self) -> u64;
}

impl<F: FnMut() -> u64> Repeat for F {
    fn run(&mut self) {
        black_box(self());
    }

    fn check(&mut self) -> u64 {
        self()
    }
}

struct Checked<S, W, C>(S, W, C);

impl<S, W: FnMut(&mut S), C: Fn(&mut S, &mut W) -> u64> Repeat for Checked<S, W, C> {
    fn run(&mut self) {
        self.1(&mut self.0);
    }

    fn check(&mut self) -> u64 {
        self.2(&mut self.0, &mut self.1)
    }
}

/// Work that only writes. Its checksum is what `look` sees afterwards, outside the time.
pub fn writing<S: 'static, W: FnMut(&mut S) + 'static>(
    state: S,
    work: W,
    look: impl Fn(&mut S) -> u64 + 'static,
) -> Step {
    Box::new(Checked(state, work, move |state: &mut S, work: &mut W| seen(state, work, &look)))
}

/// Work whose second half undoes its first, so that `look` must see the state between them too.
pub fn there_and_back<S: 'static>(
    state: S,
    there: impl Fn(&mut S) + Clone + 'static,
    back: impl Fn(&mut S) + Clone + 'static,
    look: impl Fn(&mut S) -> u64 + 'static,
) -> Step {
    let halves = (there.clone(), back.clone());
    let work = move |state: &mut S| {
        there(state);
        back(state);
    };
    Box::new(Checked(state, work, move |state: &mut S, _: &mut _| {
        seen(state, &halves.0, &look).rotate_left(32) ^ seen(state, &halves.1, &look)
    }))
}

/// Work that fills a new world and drops it. Its checksum is what `look` sees in between.
pub fn filling<W>(
    new: impl Fn() -> W + Copy + 'static,
    fill: impl Fn(&mut W) + Copy + 'static,
    look: impl Fn(&mut W) -> u64 + 'static,
) -> Step {
    let work = move |_: &mut ()| {
        let mut world = new();
        fill(&mut world);
        black_box(&world);
    };
    Box::new(Checked((), work, move |_: &mut (), _: &mut _| seen(&mut new(), fill, &look)))
}

/// `Respawn`. `despawn` and `spawn` each get all the handles, and the positions of those to change.
pub fn respawning<W: 'static, E: 'static>(
    (world, all): (W, Vec<E>),
    despawn: impl Fn(&mut W, &[E], Changing) + Copy + 'static,
    spawn: impl Fn(&mut W, &mut [E], Changing) + Copy + 'static,
    look: impl Fn(&mut W) -> u64 + 'static,
) -> Step {
    let n = all.len();
    there_and_back(
        (world, all, 0),
        move |(world, all, tick)| {
            *tick += 1;
            despawn(world, all, changing(n, 10, *tick));
        },
        move |(world, all, tick)| spawn(world, all, changing(n, 10, *tick)),
        move |(world, ..)| look(world),
    )
}

fn seen<S>(state: &mut S, work: impl FnOnce(&mut S), look: impl Fn(&mut S) -> u64) -> u64 {
    let before = look(state);
    work(state);
    let after = look(state);
    assert_ne!(before, after, "the checksum does not show the work");
    after
}

/// A checksum of floats that does not depend on their order.
pub fn digest(values: impl IntoIterator<Item = f32>) -> u64 {
    values.into_iter().map(|value| u64::from(value.to_bits())).sum()
}
