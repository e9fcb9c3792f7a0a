//! Build times of one generated program on keyed-ecs and on bevy_ecs.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

const COMPONENTS: usize = 200;
const SYSTEMS: usize = 100;
const INDEXES: usize = 30;

/// On bevy it has the components and systems, but no indexes. `edit` goes into one system's body.
/// `added` is how many more components it has, each of which is spawned and has a system.
fn program(ours: bool, edit: usize, added: usize) -> Result<String, std::fmt::Error> {
    let mut source = format!("use {}::prelude::*;\n", if ours { "ecs" } else { "bevy_ecs" });
    let mut main = String::from("let mut world = World::new();\n");
    let (attribute, runner) = if ours { ("#[system]", "world") } else { ("", "schedule") };
    if !ours {
        main += "let mut schedule = Schedule::default();\n";
    }
    for number in 0..COMPONENTS {
        writeln!(source, "#[derive(Component)] struct C{number} {{ x: u32, y: u32 }}")?;
    }
    for number in 0..SYSTEMS {
        let written = 2 * number;
        let read = 2 * number + 1;
        let step = if number == 0 { edit } else { 0 };
        let (mut parameter, mut look_up) = (String::new(), "");
        if ours && number < INDEXES {
            let options = ["unique", "sorted", ""][number % 3];
            writeln!(source, "#[index(key = C{read}, {options})] struct I{number};")?;
            (parameter, look_up) =
                (format!("index: Lookup<I{number}>"), "+ index.find(b).count() as u32");
        }
        let binding = if ours { "a" } else { "mut a" };
        writeln!(
            source,
            "{attribute} fn s{number}(mut rows: Query<(&mut C{written}, &C{read})>, {parameter}) {{
                for ({binding}, b) in &mut rows {{ a.x += a.y + b.x + b.y + {step} {look_up}; }}
            }}"
        )?;
        writeln!(main, "world.spawn((C{written} {{ x: 0, y: 1 }}, C{read} {{ x: 2, y: 3 }}));")?;
        writeln!(main, "{runner}.add_systems(s{number});")?;
    }
    for number in 0..added {
        writeln!(source, "#[derive(Component)] struct New{number}(u32);")?;
        let binding = if ours { "new" } else { "mut new" };
        writeln!(
            source,
            "{attribute} fn new{number}(mut rows: Query<(&mut New{number}, &C0)>) {{
                for ({binding}, old) in &mut rows {{ new.0 += old.x; }}
            }}"
        )?;
        writeln!(main, "world.spawn((New{number}(0), C0 {{ x: 0, y: 1 }}));")?;
        writeln!(main, "{runner}.add_systems(new{number});")?;
    }
    let run = if ours { "world.tick().unwrap()" } else { "schedule.run(&mut world)" };
    Ok(format!("{source}fn main() {{ {main} {run} }}"))
}

fn cargo(folder: &Path, arguments: &str) -> Result<f64, Box<dyn Error>> {
    let start = Instant::now();
    let mut command = Command::new("cargo");
    let status = command
        .args(arguments.split(' '))
        .arg("-q")
        .current_dir(folder)
        .env_remove("CARGO_TARGET_DIR")
        .status()?;
    status
        .success()
        .then(|| start.elapsed().as_secs_f64())
        .ok_or(format!("`cargo {arguments}` failed").into())
}

fn times(ours: bool) -> Result<[f64; 4], Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (folder, main) = (folder.path(), folder.path().join("main.rs"));
    let dependency = match ours {
        true => {
            format!("keyed-ecs = {{ path = {:?} }}", concat!(env!("CARGO_MANIFEST_DIR"), "/../ecs"))
        }
        // Without reflection, which keyed-ecs has no match for.
        false => r#"bevy_ecs = { version = "0.20", default-features = false, features = ["std"] }"#
            .into(),
    };
    let package = "[package]\nname = \"game\"\nedition = \"2024\"\n[[bin]]\nname = \"game\"\npath = \"main.rs\"";
    // What the manual advises for debug builds.
    let profile = "[profile.advised]\ninherits = \"dev\"\nopt-level = 1";
    std::fs::write(
        folder.join("Cargo.toml"),
        format!("{package}\n{profile}\n[dependencies]\n{dependency}\n"),
    )?;
    std::fs::write(&main, program(ours, 0, 0)?)?;
    cargo(folder, "fetch")?;
    let debug = cargo(folder, "build")?;
    let release = cargo(folder, "build --release")?;
    // The median of five runs, each after one more change.
    let after_changes = |arguments, change: fn(usize) -> (usize, usize)| {
        let mut times = Vec::new();
        for number in 0..=5 {
            let (edit, added) = change(number);
            std::fs::write(&main, program(ours, edit, added)?)?;
            times.push(cargo(folder, arguments)?);
        }
        times[1..].sort_by(f64::total_cmp);
        Ok::<_, Box<dyn Error>>(times[3])
    };
    let check = after_changes("check", |edit| (edit, 0))?;
    let rebuild = after_changes("build --profile advised", |added| (0, added))?;
    Ok([debug, release, check, rebuild])
}

pub fn report() -> Result<(), Box<dyn Error>> {
    let (ours, theirs) = (times(true)?, times(false)?);
    println!(
        "\n### Build time\n\n| Seconds | keyed-ecs | bevy_ecs, no reflection | Ratio |\n|---|--:|--:|--:|"
    );
    let names = [
        "debug build from clean",
        "release build from clean",
        "`cargo check` after an edit",
        "rebuild after a component is added, at `opt-level = 1`",
    ];
    for ((name, ours), theirs) in names.iter().zip(ours).zip(theirs) {
        println!("| {name} | {ours:.2} | {theirs:.2} | {:.2}x |", theirs / ours);
    }
    Ok(())
}
