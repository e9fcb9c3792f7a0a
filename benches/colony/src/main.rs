//! Times each step of one game of the colony on one thread, beside the same rules on bevy_ecs with kiddo.
//!
//! Every few steps, bevy's world is copied anew from ours. The two break a tie for the nearest enemy
//! differently, and the battle would magnify that. In between they must agree on nearly every unit.

mod copy;
mod rules;
mod state;
mod trees;

use colony::Result;
use colony::rules::map::Pos;
use colony::rules::units::Health;
use state::Of;
use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

const STEPS: usize = 600;
const STRETCH: usize = 20;
const MAX_DIFFERING: usize = 200;

fn main() -> Result {
    let mut ours = colony::rules::new_game(1)?;
    ours.set_threads(1);
    ours.time_systems(true);
    let (mut times, mut systems) = ([const { Vec::new() }; 2], BTreeMap::<_, Vec<_>>::new());
    let mut most_differing = 0;
    for _ in 0..STEPS / STRETCH {
        let (mut theirs, mut schedule) = (copy::world(&ours)?, rules::schedule());
        schedule.initialize(&mut theirs)?;
        for _ in 0..STRETCH {
            times[0].push(timed(|| ours.tick().expect("a step succeeds")));
            for item in ours.schedule().items() {
                systems
                    .entry((item.position, item.name.clone()))
                    .or_default()
                    .extend(item.last_time);
            }
        }
        times[1].extend((0..STRETCH).map(|_| timed(|| schedule.run(&mut theirs))));
        most_differing = most_differing.max(differing(&ours, &mut theirs));
    }
    if most_differing > MAX_DIFFERING {
        return Err(format!("the rules are not the same: {most_differing} units differ").into());
    }

    let [ours, theirs] = times.map(median);
    println!("| Work | µs | Yardstick | µs | Ratio |\n|---|--:|---|--:|--:|");
    println!(
        "| a step of the colony | {ours:.0} | bevy_ecs with kiddo | {theirs:.0} | {:.2}x |",
        theirs / ours
    );
    println!(
        "\nAt most {most_differing} units differed after {STRETCH} steps.\n\n| Our system | µs |\n|---|--:|"
    );
    let mut rest = ours;
    for ((_, name), times) in systems.into_iter().filter(|(_, times)| !times.is_empty()) {
        let time = median(times);
        rest -= time;
        println!("| {name} | {time:.0} |");
    }
    println!("| the rest: upkeep of indexes, and commands | {rest:.0} |");
    Ok(())
}

fn timed(step: impl FnOnce()) -> Duration {
    let start = Instant::now();
    step();
    start.elapsed()
}

/// In microseconds.
fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e6
}

/// How many units have no twin, with the same place and health to the bit, on the side that has more.
fn differing(ours: &ecs::World, theirs: &mut bevy_ecs::world::World) -> usize {
    let bits = |pos: &Pos, health: &Health| (pos.0.to_array().map(f32::to_bits), health.0);
    let ours: HashSet<_> =
        ours.query::<(&Pos, &Health)>().iter().map(|(pos, health)| bits(pos, health)).collect();
    let mut units = theirs.query::<(&Of<Pos>, &Of<Health>)>();
    let theirs: HashSet<_> = units.iter(theirs).map(|(pos, health)| bits(pos, health)).collect();
    ours.difference(&theirs).count().max(theirs.difference(&ours).count())
}
