//! Instructions for one steady step, counted by valgrind's callgrind. Unlike times, they can be
//! compared on a busy machine. They say nothing of cache misses or page faults.

use std::error::Error;
use std::process::Command;
use workloads::{CORE, INDEX, Step, Work};

/// Larger workloads shrink to this many entities, since callgrind is slow.
const LARGEST: usize = 100_000;
/// So many steps warm up, and then so many are averaged.
const STEPS: u64 = 4;
/// Names the workload to the process that runs under callgrind.
const VARIABLE: &str = "RACE_COUNTED";

#[inline(never)]
fn counted_steps(step: &mut Step) {
    (0..STEPS).for_each(|_| step.run());
}

/// Runs this program again under callgrind, and leaves the profile beside it.
fn count(name: &str) -> Result<u64, Box<dyn Error>> {
    let program = std::env::current_exe()?;
    let file = name.replace(')', "").replace(", ", "-").replace('(', "-");
    let profile = program.with_file_name(format!("callgrind.{file}"));
    let status = Command::new("valgrind")
        .args(["--quiet", "--tool=callgrind", "--toggle-collect=*::counted_steps"])
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .args([program.as_os_str(), "instructions".as_ref()])
        .env(VARIABLE, name)
        .status()
        .map_err(|error| format!("cannot run valgrind, which must be installed: {error}"))?;
    if !status.success() {
        return Err(format!("`{name}` failed under callgrind").into());
    }
    let profile = std::fs::read_to_string(profile)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("totals: "));
    let total: u64 = total.filter(|&total| total != "0").ok_or("nothing was counted")?.parse()?;
    Ok(total / STEPS)
}

/// Prints the count for each core and index workload whose name contains `only`.
pub fn report(only: &str) -> Result<(), Box<dyn Error>> {
    let shrunk = |work: &Work| work.at_most(LARGEST);
    let mut works = CORE.iter().chain(INDEX).map(shrunk).map(|work| (work, format!("{work:?}")));
    if let Ok(wanted) = std::env::var(VARIABLE) {
        let (work, _) = works.find(|(_, name)| *name == wanted).ok_or("no such workload")?;
        let mut step = crate::step(work);
        (0..STEPS).for_each(|_| step.run());
        counted_steps(&mut step);
        return Ok(());
    }
    println!("\n### Instructions\n\n| Workload | Instructions a step |\n|---|--:|");
    for (_, name) in works.filter(|(_, name)| name.contains(only)) {
        println!("| `{name}` | {} |", count(&name)?);
    }
    Ok(())
}
