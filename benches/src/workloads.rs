//! Each workload against the fastest of its peers.

use crate::timing::{race_dropping, shown};
use peers::{PEERS, Work};

/// Which peers get their time in the table.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    Fastest,
    Every,
}

/// Our time, and the peers' from the fastest on.
fn times(work: Work, name: &str, peers: Shown) -> (f64, Vec<(&'static str, f64)>) {
    let (names, mut steps): (Vec<_>, Vec<_>) =
        PEERS.iter().filter_map(|(name, build)| Some((*name, build(work)?))).unzip();
    steps.insert(0, keyed::step(work));
    let kept = if peers == Shown::Every { steps.len() } else { 1 };
    let times = race_dropping(name, steps, true, kept);
    let mut theirs: Vec<_> = names.into_iter().zip(times[1..].iter().copied()).collect();
    theirs.sort_by(|a, b| a.1.total_cmp(&b.1));
    (times[0], theirs)
}

/// Races each workload whose name contains `only`, and gives the ratios to the fastest peer.
pub fn report(title: &str, works: &[Work], only: &str, peers: Shown) -> Vec<(String, f64)> {
    let (heading, rule) = if peers == Shown::Every { (" Other peers |", "---|") } else { ("", "") };
    println!("\n### {title}\n\n| Workload | Fastest peer | µs | keyed-ecs, µs | Ratio |{heading}");
    println!("|---|---|--:|--:|--:|{rule}");
    let mut ratios = Vec::new();
    let named = works.iter().map(|&work| (work, format!("{work:?}")));
    for (work, name) in named.filter(|(_, name)| name.contains(only)) {
        let (ours, theirs) = times(work, &name, peers);
        let (fastest, time) = theirs[0];
        print!(
            "| `{name}` | {fastest} | {} | {} | {:.2}x |",
            shown(time),
            shown(ours),
            time / ours
        );
        if peers == Shown::Every {
            let others = theirs[1..].iter().map(|&(peer, time)| format!("{peer} {}", shown(time)));
            print!(" {} |", others.collect::<Vec<_>>().join(", "));
        }
        println!();
        ratios.push((name, time / ours));
    }
    if let Some(worst) = ratios.iter().map(|ratio| ratio.1).reduce(f64::min) {
        let mean = ratios.iter().map(|ratio| ratio.1.ln()).sum::<f64>() / ratios.len() as f64;
        println!("\nGeometric mean {:.2}x, worst {worst:.2}x.", mean.exp());
    }
    ratios
}
