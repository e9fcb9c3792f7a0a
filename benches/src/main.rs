//! Races keyed-ecs against its peers, and prints Markdown tables.

mod building;
mod chart;
mod duels;
mod memory;
mod space;
mod timing;
mod workloads;

use std::error::Error;
use std::path::PathBuf;
use workloads::Shown;

const USAGE: &str = "\
usage: cargo race [SUITE..] [--only TEXT] [--peers] [--chart FILE.svg]

  core, index   the peers' workloads (the default)
  sizes         the same kinds at other sizes and change rates
  features      indexes, ledger, hierarchy, threads, changes and saving, each against its yardstick
  wide          every way to iterate, look up and change
  growth        costs at ten times the usual sizes
  space         the spatial workloads against their libraries: sizes, dimensions, growth and memory
  memory        bytes per entity and per member
  all           all of these
  instructions  our side of core and index, counted by valgrind (`cargo instructions` builds faster)
  build         build times beside bevy_ecs, which takes some minutes

--peers gives every peer's time, not only the fastest's. keyed-ecs asks Linux for huge pages: to give
them to the peers too, run with GLIBC_TUNABLES=glibc.malloc.hugetlb=1.";

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = pico_args::Arguments::from_env();
    let only: String = arguments.opt_value_from_str("--only")?.unwrap_or_default();
    let shown = if arguments.contains("--peers") { Shown::Every } else { Shown::Fastest };
    let chart: Option<PathBuf> = arguments.opt_value_from_str("--chart")?;
    let mut suites: Vec<_> =
        arguments.finish().iter().map(|word| word.to_string_lossy().into_owned()).collect();
    if suites.is_empty() {
        suites = vec!["core".into(), "index".into()];
    } else if suites == ["all"] {
        suites = ["core", "index", "sizes", "features", "wide", "growth", "space", "memory"]
            .map(String::from)
            .into();
    }

    let mut headline = Vec::new();
    for suite in suites {
        match suite.as_str() {
            "core" => headline.extend(workloads::report("Core", peers::CORE, &only, shown)),
            "index" => headline.extend(workloads::report("Indexes", peers::INDEX, &only, shown)),
            "sizes" => drop(workloads::report("Other sizes", peers::OTHER_SIZES, &only, shown)),
            "features" => duels::report("Features", duels::features(), &only),
            "wide" => duels::report("Every interface", duels::wide(), &only),
            "growth" => duels::report("Growth", duels::growth(), &only),
            "space" => space::report(&only),
            "memory" => memory::report(),
            "instructions" => keyed::instructions::report(&only)?,
            "build" => building::report()?,
            _ => {
                eprintln!("{USAGE}");
                std::process::exit(if suite == "--help" { 0 } else { 2 });
            }
        }
    }
    if let Some(path) = chart {
        std::fs::write(path, chart::svg(&headline))?;
    }
    Ok(())
}
