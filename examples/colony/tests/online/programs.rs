//! The server and its clients as processes.

use crate::{PATIENCE, digest_of_view, skirmish};
use colony::Result;
use colony::rules::empty_world;
use colony::rules::map::Team;
use ecs::Tick;
use ecs::prelude::*;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;
use tempfile::TempDir;

/// Dropping it kills it.
struct Program {
    child: Child,
    /// What it prints, errors too.
    lines: Receiver<String>,
}

impl Program {
    fn start(folder: &TempDir, arguments: &str) -> Result<Self> {
        let ((reader, writer), (sender, lines)) = (io::pipe()?, channel());
        let mut command = Command::new(env!("CARGO_BIN_EXE_colony"));
        command.args(arguments.split_whitespace()).current_dir(folder).stdin(Stdio::piped());
        let child = command.stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let printed = BufReader::new(reader).lines().map_while(io::Result::ok);
        std::thread::spawn(move || printed.map(|line| sender.send(line)).all(|sent| sent.is_ok()));
        Ok(Self { child, lines })
    }

    /// Waits for a line that has some text, and gives what follows that.
    #[track_caller]
    fn says(&self, text: &str) -> String {
        let (end, mut others) = (Instant::now() + PATIENCE, Vec::new());
        while let Ok(line) = self.lines.recv_timeout(end.saturating_duration_since(Instant::now()))
        {
            match line.split_once(text) {
                Some((_, rest)) => return rest.into(),
                None => others.push(line),
            }
        }
        panic!("it never said `{text}`, only {others:#?}")
    }

    /// The step that a client next reports.
    #[track_caller]
    fn step(&self, team: Team) -> Result<u64> {
        Ok(self.says(&format!("{team:?} at step ")).split(':').next().unwrap().parse()?)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

struct Game {
    server: Program,
    address: String,
    folder: TempDir,
}

impl Game {
    fn serve(flags: &str) -> Result<Self> {
        let folder = TempDir::new()?;
        skirmish()?.save_as(Format::Binary, File::create(folder.path().join("colony.save"))?)?;
        let server =
            Program::start(&folder, &format!("--serve 127.0.0.1:0 --load --console {flags}"))?;
        let address = server.says("--join ").split(' ').next().unwrap().into();
        Ok(Self { server, address, folder })
    }

    fn join(&self, flags: &str) -> Result<Program> {
        Program::start(&self.folder, &format!("--join {} --headless {flags}", self.address))
    }

    /// Stops the game, and waits until each client has the very values of its view.
    fn ends_equal(&mut self, clients: &[(Team, &Program)]) -> Result {
        writeln!(self.server.child.stdin.as_mut().unwrap(), "pause\nsave")?;
        self.server.says("Saved");
        let mut world = empty_world()?;
        world.load_as(Format::Binary, File::open(self.folder.path().join("colony.save"))?)?;
        let step = world.resource::<Tick>().unwrap().0;
        for &(team, client) in clients {
            client.says(&format!("digest {:016x}", digest_of_view(&world, team)?));
            assert_eq!(client.step(team)?, step);
        }
        Ok(())
    }
}

#[test]
fn a_late_client_and_one_that_was_killed_end_up_equal_to_the_server() -> Result {
    let mut game = Game::serve("")?;
    let amber = game.join("")?;
    let first = amber.step(Team::Amber)?;
    let azure = game.join("")?;
    let late = azure.step(Team::Azure)?;
    drop(amber);
    azure.step(Team::Azure)?;
    let amber = game.join("--team amber")?;
    let back = amber.step(Team::Amber)?;
    assert!(first < late && late < back);
    game.ends_equal(&[(Team::Amber, &amber), (Team::Azure, &azure)])
}

#[test]
fn a_secure_server_lets_in_only_the_holder_of_a_new_token() -> Result {
    let mut game = Game::serve("--secure")?;
    let (token, used) =
        (game.folder.path().join("azure.token"), game.folder.path().join("used.token"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&token)?) & 0o077, 0);
    fs::copy(&token, used)?;
    let without = game.join("")?;
    let azure = game.join("--token azure.token")?;
    azure.step(Team::Azure)?;
    game.server.says("Azure has a new player");

    drop(azure);
    let again = game.join("--token used.token")?;
    let azure = game.join("--token azure.token")?;
    azure.step(Team::Azure)?;
    game.ends_equal(&[(Team::Azure, &azure)])?;
    for refused in [without, again] {
        assert!(refused.lines.try_iter().all(|line| line.starts_with("error: cannot join")));
    }
    Ok(())
}

#[test]
fn a_wrong_command_line_is_told_the_remedy() -> Result {
    let game = Game::serve("--secure")?;
    let address = &game.address;
    for (arguments, remedy) in [
        (format!("--serve {address} --load"), "give --serve another address"),
        ("--serve 7777".into(), "no address with a port"),
        (format!("--join {address} --team green"), "amber and azure"),
        (format!("--join {address} --token colony.save"), "is no token"),
        (format!("--join {address} --token amber.token --team azure"), "leave out --team"),
        (format!("--join {} --headless", address.replace(".1:", ".2:")), "add --token"),
        (
            format!("--join {} --token amber.token", address.replace(".1:", ".2:")),
            "another address",
        ),
    ] {
        let mut program = Program::start(&game.folder, &arguments)?;
        program.says(remedy);
        assert!(!program.child.wait()?.success());
    }
    Ok(())
}
