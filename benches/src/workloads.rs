use crate::timing::{race, shown};
use peers::{PEERS, Work};

/// Races each workload whose name contains `only`, and gives the ratios to the fastest peer.
pub fn report(title: &str, works: &[Work], only: &str) -> Vec<(String, f64)> {
    let names: Vec<_> = PEERS.iter().map(|peer| peer.0).collect();
    println!(
        "\n### {title}\n\n| Workload (µs a step) | {} | keyed-ecs | Ratio |",
        names.join(" | ")
    );
    println!("|---|{}", "--:|".repeat(names.len() + 2));
    let mut ratios = Vec::new();
    for (&work, name) in
        works.iter().map(|work| (work, format!("{work:?}"))).filter(|named| named.1.contains(only))
    {
        let (entered, mut steps): (Vec<_>, Vec<_>) =
            PEERS.iter().filter_map(|(name, build)| Some((*name, build(work)?))).unzip();
        steps.push(keyed::step(work));
        let times = race(&name, steps, true);
        let time_of = |peer: &&str| entered.iter().position(|own| own == peer).map(|at| times[at]);
        let own = times[entered.len()];
        let ratio =
            |peers: &[&str]| peers.iter().filter_map(time_of).fold(f64::MAX, f64::min) / own;
        let cells: Vec<_> =
            names.iter().map(|peer| time_of(peer).map(shown).unwrap_or_default()).collect();
        // A sparse set neither moves rows nor has archetypes, so these two have both ratios.
        let aside = matches!(work, Work::AddRemove(_) | Work::Fragmented)
            .then(|| format!(" ({:.2}x without shipyard)", ratio(&["bevy", "hecs", "flecs"])));
        println!(
            "| `{name}` | {} | {} | {:.2}x{} |",
            cells.join(" | "),
            shown(own),
            ratio(&names),
            aside.unwrap_or_default()
        );
        ratios.push((name, ratio(&names)));
    }
    let counted: Vec<_> = ratios
        .iter()
        .filter(|ratio| !ratio.0.starts_with("AddRemove"))
        .map(|ratio| ratio.1)
        .collect();
    let mean = (counted.iter().map(|ratio| ratio.ln()).sum::<f64>() / counted.len() as f64).exp();
    let note = if counted.len() < ratios.len() { ", without `AddRemove`" } else { "" };
    if let Some(worst) = counted.into_iter().reduce(f64::min) {
        println!("\nGeometric mean {mean:.2}x, worst {worst:.2}x{note}.");
    }
    ratios
}
