//! The spatial workloads against the libraries, and against a grid that is written by hand.

use crate::timing::{race, race_dropping, shown};
use ::space::interfaces::{self, INTERFACES, Search};
use ::space::{Step, Work, keyed};

pub fn report(only: &str) {
    let sizes = [("", Work::all(100_000, 1_000_000)), (", 3,000 members", Work::all(3000, 3000))];
    for (size, works) in sizes {
        table::<2>(&format!("Space{size}"), &works, keyed::flat::step, only);
        table::<3>(&format!("Space in three dimensions{size}"), &works, keyed::solid::step, only);
    }
    table::<2>("Space, 1M members", &Work::all(1_000_000, 1_000_000), keyed::flat::step, only);

    let tenfold = Work::all(100_000, 100_000).into_iter().zip(Work::all(1_000_000, 1_000_000));
    times_as_long("Ten times the members", tenfold, only);

    if "Space through each interface".contains(only) {
        through_each_interface();
    }
    if "Space memory".contains(only) {
        println!(
            "\n### Space memory\n\n| Bytes a point, of 1M | Once built | While all move |\n|---|--:|--:|"
        );
        let places: [(_, fn(_) -> _); _] = [
            ("two `f32`s", keyed::flat::bytes_per_member),
            ("three `f32`s", keyed::solid::bytes_per_member),
            ("two `f64`s", interfaces::bytes_per_member),
        ];
        for (place, [built, moving]) in places.map(|(place, bytes)| (place, bytes(1_000_000))) {
            println!("| {place} | {built:.1} | {moving:.1} |");
        }
    }
}

fn through_each_interface() {
    println!(
        "\n### Space through each interface\n\n| 2,000 searches (µs) | {} |",
        INTERFACES.join(" | ")
    );
    println!("|---|{}", "--:|".repeat(INTERFACES.len()));
    for (search, members) in Search::ALL.into_iter().flat_map(|own| [(own, 300), (own, 300_000)]) {
        let name = format!("`{search:?}`, {members} members");
        let times = race(&name, interfaces::steps(search, members).into(), true);
        println!("| {name} | {} |", Vec::from_iter(times.into_iter().map(shown)).join(" | "));
    }
}

/// Whether `only` is in a table's title, or in the name of one of its workloads.
fn is_wanted(title: &str, work: Work, only: &str) -> bool {
    format!("{title}: {work:?}").contains(only)
}

fn table<const D: usize>(title: &str, works: &[Work], ours: fn(Work) -> Step, only: &str) {
    let mut ratios = Vec::new();
    for &work in works.iter().filter(|&&work| is_wanted(title, work, only)) {
        if ratios.is_empty() {
            println!(
                "\n### {title}\n\n| Workload (µs a step) | Fastest library | keyed-ecs | Ratio | Grid | Ratio |"
            );
            println!("|---|--:|--:|--:|--:|--:|");
        }
        let mut steps: Vec<_> =
            [Some(ours(work)), ::space::grid::<D>(work)].into_iter().flatten().collect();
        let (kept, mut names) = (steps.len(), Vec::new());
        for (name, step) in ::space::libraries::<D>() {
            steps.extend(step(work).inspect(|_| names.push(name)));
        }
        // The first step builds. These two show that the moves are followed.
        for _ in 0..2 {
            let sums: Vec<_> = steps.iter_mut().map(|step| step.check()).collect();
            assert!(sums.iter().all(|sum| *sum == sums[0]), "{work:?}: checksums differ: {sums:?}");
        }
        let times = race_dropping(&format!("{work:?}"), steps, true, kept);
        let libraries = names.into_iter().zip(&times[kept..]);
        let (name, &best) =
            libraries.min_by(|one, other| one.1.total_cmp(other.1)).expect("one has entered");
        let grid = times[1..kept]
            .first()
            .map_or("|".into(), |&grid| format!("{} | {:.2}x", shown(grid), grid / times[0]));
        ratios.push(best / times[0]);
        println!(
            "| `{work:?}` | {name} {} | {} | {:.2}x | {grid} |",
            shown(best),
            shown(times[0]),
            best / times[0]
        );
    }
    if let Some(worst) = ratios.iter().copied().reduce(f64::min) {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("\nGeometric mean {mean:.2}x, worst {worst:.2}x.");
    }
}

/// How long the second of each two workloads takes, beside the first.
fn times_as_long(title: &str, works: impl IntoIterator<Item = (Work, Work)>, only: &str) {
    let wanted = works.into_iter().filter(|works| is_wanted(title, works.0, only));
    for (row, (usual, other)) in wanted.enumerate() {
        if row == 0 {
            println!(
                "\n### {title}\n\n| Workload (µs a step) | Usually | Here | Times as long |\n|---|--:|--:|--:|"
            );
        }
        let times = race(title, vec![keyed::flat::step(usual), keyed::flat::step(other)], false);
        println!(
            "| `{usual:?}` | {} | {} | {:.2} |",
            shown(times[0]),
            shown(times[1]),
            times[1] / times[0]
        );
    }
}
