//! Random steps on a world and on a naive model of it, which must always agree.
//!
//! `ECS_MODEL_STEPS` sets the number of steps. They are taken in episodes, each with a new world
//! and its number as the seed; a failure prints both the episode and the step.

mod copies;
mod fields;
mod links;
mod lookups;
mod naive;
mod readers;
mod rewinds;
mod scan;
mod structure;
mod trial;
mod writes;

use fields::Cargo;
use lookups::Upkeep;
use trial::Trial;

const DEFAULT_STEPS: u64 = 12_000;
const EPISODE: u64 = 1000;

/// One kind of step.
type Step = fn(&mut Trial);

/// Each kind of step, with its weight.
const STEPS: &[(u32, Step)] = &[
    (60, structure::spawn),
    (25, structure::spawn_batch),
    (50, structure::despawn),
    (4, structure::despawn_many),
    (90, structure::insert),
    (20, structure::insert_bundle),
    (50, structure::remove),
    (40, structure::set_parent),
    (10, structure::detach),
    (1, structure::clear),
    (8, copies::copy),
    (8, copies::move_and_return),
    (50, links::link),
    (5, links::unlink),
    (30, links::check),
    (130, writes::write),
    (10, writes::through_found_rows),
    (10, writes::in_key_order),
    (15, writes::rekey),
    (40, writes::dynamic),
    (220, lookups::check_an_index),
    (30, readers::read),
    (15, readers::send),
    (10, readers::advance_clock),
    (3, rewinds::keep),
    (3, rewinds::go_back),
    (4, Trial::check_everything),
];

fn choose_step(trial: &mut Trial) -> Step {
    let mut ticket = trial.rng.u32(..STEPS.iter().map(|step| step.0).sum::<u32>());
    for &(weight, step) in STEPS {
        match ticket.checked_sub(weight) {
            Some(rest) => ticket = rest,
            None => return step,
        }
    }
    unreachable!("the ticket is below the sum")
}

/// Says where a panic happened.
struct Position {
    episode: u64,
    step: u64,
}

impl Drop for Position {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("in episode {}, at step {}", self.episode, self.step);
        }
    }
}

#[test]
fn a_world_agrees_with_a_naive_model_through_random_steps() {
    let steps = crate::common::count_from_env("ECS_MODEL_STEPS", DEFAULT_STEPS);
    let mut upkeep = Upkeep::default();
    for episode in 0..steps.div_ceil(EPISODE) {
        let mut trial = Trial::new(episode, upkeep);
        for step in 0..EPISODE.min(steps - episode * EPISODE) {
            let _position = Position { episode, step };
            choose_step(&mut trial)(&mut trial);
            assert_eq!(trial.world.len(), trial.naive.records.len());
        }
        trial.check_everything();
        upkeep = std::mem::take(&mut trial.upkeep);
        drop(trial);
        assert_eq!(Cargo::instances(), 0, "episode {episode} leaked");
    }
    if steps >= DEFAULT_STEPS {
        upkeep.assert_each_index_was_patched_and_rebuilt();
    }
}
