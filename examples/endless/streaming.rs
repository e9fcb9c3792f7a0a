//! Moves regions between the world and a folder, a file to each.

use crate::cli::Result;
use crate::game::{self, Player, Region, Stock};
use ecs::prelude::*;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

pub struct Folder(PathBuf);

impl Folder {
    /// It is deleted when it is dropped.
    pub fn temporary() -> Result<Self> {
        let path = std::env::temp_dir().join(format!("endless-{:016x}", fastrand::u64(..)));
        fs::create_dir(&path)
            .map_err(|error| format!("cannot create {}: {error}", path.display()))?;
        Ok(Folder(path))
    }

    fn path(&self, Region(x, y): Region) -> PathBuf {
        self.0.join(format!("{x}_{y}.chunk"))
    }

    /// Plays some ticks, and gives how often a region came back.
    pub fn play(&self, world: &mut World, ticks: u32) -> Result<u32> {
        let (mut centre, mut reloads) = (None, 0);
        for _ in 0..ticks {
            let here = world.resource::<Player>().ok_or("there is no player")?.region();
            if centre.replace(here) != Some(here) {
                self.unload_unless(world, |region| here.surroundings().any(|near| near == region))?;
                for region in here.surroundings() {
                    reloads += u32::from(self.bring_in(world, region)?);
                }
            }
            world.tick()?;
        }
        Ok(reloads)
    }

    fn unload_unless(&self, world: &mut World, stays: impl Fn(Region) -> bool) -> Result {
        let all =
            Vec::from_iter(world.query::<(Entity, &Region)>().iter().map(|row| (row.0, *row.1)));
        for (root, region) in all.into_iter().filter(|&(_, region)| !stays(region)) {
            let (file, chunk) = (File::create(self.path(region))?, world.unload([root])?);
            if let Err(error) = chunk.save_as(Format::Binary, file) {
                // The chunk is the only copy of its components.
                world.reload(chunk)?;
                return Err(error.into());
            }
        }
        Ok(())
    }

    /// It says whether the region came from a file.
    fn bring_in(&self, world: &mut World, region: Region) -> Result<bool> {
        if world.lookup::<Region, Entity>().get(region).is_some() {
            return Ok(false);
        }
        match File::open(self.path(region)) {
            Ok(file) => Ok(world.reload_from(Format::Binary, file).map(|()| true)?),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(game::generate(world, region).map(|()| false)?)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Counts the whole map, a region at a time. None is left in memory.
    pub fn count_all(&self, world: &mut World) -> Result<Stock> {
        self.unload_unless(world, |_| false)?;
        let mut stock = Stock::default();
        for entry in Vec::from_iter(fs::read_dir(&self.0)?) {
            world.reload_from(Format::Binary, File::open(entry?.path())?)?;
            game::count(world, &mut stock);
            self.unload_unless(world, |_| false)?;
        }
        Ok(stock)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
