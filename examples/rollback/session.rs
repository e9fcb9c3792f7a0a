//! Does to a world what ggrs asks.

use crate::cli::Result;
use crate::game::{self, Input, PLAYERS};
use crate::view::{self, Draw};
use ecs::prelude::*;
use ggrs::{GgrsRequest, PredictRepeatLast, SessionBuilder};
use std::{array, net::SocketAddr};

/// How many frames the sync test rolls back.
pub const CHECK_DISTANCE: usize = 7;

pub struct Config;

impl ggrs::Config for Config {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    type State = Snapshot;
    type Address = SocketAddr;
}

/// One computer's copy of the game.
pub struct Machine {
    pub world: World,
    /// By frame, as last played.
    pub checksums: Vec<u64>,
    pub rollbacks: usize,
    /// In a sync test: how the first replay that went wrong differed from the first play.
    differences: Option<Vec<Difference>>,
}

impl Machine {
    pub fn new(mut world: World) -> Self {
        view::module(&mut world);
        Machine { world, checksums: Vec::new(), rollbacks: 0, differences: None }
    }

    /// Plays what ggrs asks for one frame, which may be several, and draws the result.
    pub fn serve(&mut self, requests: Vec<GgrsRequest<Config>>) -> Result {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let (checksum, at) = (self.world.checksum()?, frame as usize);
                    self.checksums.resize(self.checksums.len().max(at + 1), checksum);
                    if std::mem::replace(&mut self.checksums[at], checksum) != checksum {
                        self.compare_with(cell.load())?;
                    }
                    cell.save(frame, Some(self.world.snapshot()?), Some(checksum.into()));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    self.world.restore(&cell.load().ok_or("ggrs asked for an unsaved frame")?)?;
                    self.rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    game::advance(&mut self.world, array::from_fn(|player| inputs[player].0))?;
                }
            }
        }
        Ok(self.world.run((Draw, view::check))?)
    }

    fn compare_with(&mut self, earlier: Option<Snapshot>) -> Result {
        if let (Some([]), Some(earlier)) = (self.differences.as_deref(), earlier) {
            let mut world = World::new();
            world.restore(&earlier)?;
            self.differences = Some(self.world.diff(&world)?);
        }
        Ok(())
    }
}

/// Plays every frame several times over, and fails if a replay gives another checksum. The error
/// then says what differs.
pub fn sync_test(world: World, frames: usize) -> Result<Machine> {
    let mut machine = Machine { differences: Some(Vec::new()), ..Machine::new(world) };
    let mut session = SessionBuilder::<Config>::new()
        .with_num_players(PLAYERS)?
        .with_check_distance(CHECK_DISTANCE)
        .start_synctest_session()?;
    for frame in 0..frames {
        for player in 0..PLAYERS {
            session.add_local_input(player, Input::of_bot(player, frame))?;
        }
        let requests = session.advance_frame().map_err(|error| {
            let differences = machine.differences.iter().flatten();
            differences
                .fold(error.to_string(), |text, difference| format!("{text}\n  {difference}"))
        })?;
        machine.serve(requests)?;
    }
    Ok(machine)
}
