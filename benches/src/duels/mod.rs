//! One piece of work against a yardstick: a peer, a hand-written loop, or another size.

mod changing;
mod commands;
mod everyday;
mod growth;
mod hierarchy;
mod interfaces;
mod iterating;
mod looking_up;
mod prefabs;
mod relations;
mod rollback;
mod saving;
mod scheduling;
mod sleeping;
mod sparse;
mod threads;
mod totals;

pub use growth::growth;
pub use rollback::moving_among;

use crate::timing::{race, shown};
use peers::Step;

pub struct Duel {
    name: String,
    /// Of several, with ` | ` between their names, the fastest counts.
    yardstick: &'static str,
    /// Whether both do the same work, so that their checksums must agree.
    alike: bool,
    /// Builds our step and the yardstick's.
    build: Box<dyn FnOnce() -> Vec<Step>>,
}

impl Duel {
    fn new<const N: usize>(
        name: impl Into<String>,
        yardstick: &'static str,
        build: impl FnOnce() -> [Step; N] + 'static,
    ) -> Self {
        Self { name: name.into(), yardstick, alike: true, build: Box::new(|| build().into()) }
    }

    fn unlike(self) -> Self {
        Self { alike: false, ..self }
    }
}

/// A step that owns its state.
fn step<S: 'static>(mut state: S, mut step: impl FnMut(&mut S) -> u64 + 'static) -> Step {
    Box::new(move || step(&mut state))
}

pub fn features() -> Vec<Duel> {
    let topics = [
        looking_up::features(),
        totals::features(),
        hierarchy::features(),
        threads::features(),
        changing::features(),
        sparse::features(),
        relations::features(),
        saving::features(),
        rollback::features(),
        sleeping::features(),
        scheduling::features(),
        prefabs::features(),
        everyday::features(),
    ];
    topics.into_iter().flatten().collect()
}

pub fn wide() -> Vec<Duel> {
    [iterating::wide(), looking_up::wide(), changing::wide(), commands::wide(), interfaces::wide()]
        .into_iter()
        .flatten()
        .collect()
}

pub fn report(title: &str, duels: Vec<Duel>, only: &str) {
    println!("\n### {title}\n\n| Work | µs | Yardstick | µs | Ratio |\n|---|--:|---|--:|--:|");
    for Duel { name, yardstick, alike, build } in
        duels.into_iter().filter(|duel| duel.name.contains(only))
    {
        let times = race(&name, build(), alike);
        let rivals = yardstick.split(" | ").zip(&times[1..]);
        let (yardstick, &theirs) = rivals.min_by(|one, other| one.1.total_cmp(other.1)).unwrap();
        println!(
            "| {name} | {} | {yardstick} | {} | {:.2}x |",
            shown(times[0]),
            shown(theirs),
            theirs / times[0]
        );
    }
}
