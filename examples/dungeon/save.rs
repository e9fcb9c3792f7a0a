//! Writes a game to a file, and reads it back.

use crate::{cli::Result, model::*, phases::Phase, prefabs::Prefabs, rules};
use ecs::prelude::*;
use std::{fs, path::Path, process};

/// Writes a draft and renames it, so the old save stays until the new one is whole and on disk.
pub fn save(world: &World, path: &Path) -> Result {
    let draft = path.with_added_extension(format!("{}.tmp", process::id()));
    let write = |file: fs::File| -> Result {
        world.save_as(Format::Ron, &file)?;
        Ok(file.sync_all()?)
    };
    let written = write(fs::File::create(&draft)?);
    written.and_then(|()| Ok(fs::rename(&draft, path)?)).inspect_err(|_| {
        // The first error is the one worth telling.
        let _ = fs::remove_file(&draft);
    })
}

/// Gives a new world, so the game in progress survives a file that `check` refuses.
pub fn load(path: &Path) -> Result<World> {
    let mut world = rules::empty_world();
    world.register_bundle::<(Pos, Solid, Creature, Fighter, Health, NextTurn, Item, CarriedBy)>();
    world.register::<Quest>();
    world.register::<Dice>();
    world.load_as(Format::Ron, fs::File::open(path)?)?;
    // Older saves do not say how a creature fights.
    let prefabs = Prefabs::new();
    let lacking = world.query_filtered::<(Entity, &Creature), Without<Fighter>>();
    let fighters =
        Vec::from_iter(lacking.iter().map(|(entity, &kind)| (entity, prefabs.fighter(kind))));
    drop(lacking);
    fighters.into_iter().try_for_each(|(entity, fighter)| world.insert(entity, fighter))?;
    check(&world)?;
    world.set_state(Phase::Playing)?;
    Ok(world)
}

/// `World::load_as` vouches for the types. This vouches for what the rules take for granted.
fn check(world: &World) -> Result {
    let hero = world.resource::<Quest>().ok_or("it has no quest")?.hero;
    world.resource::<Dice>().ok_or("it has no dice")?;
    if !world.get::<Creature>(hero).is_ok_and(|creature| *creature == Creature::Hero) {
        return Err("it has no hero".into());
    }
    let whole = world.query_filtered::<&Creature, (With<Pos>, With<Solid>, With<Health>)>().len();
    let turns = world.query::<&NextTurn>();
    if whole != world.query::<&Creature>().len() || whole != turns.len() {
        return Err("a creature is incomplete".into());
    }
    // A monster that lagged far behind would take turn after turn, and hang the game.
    let now = world.get::<NextTurn>(hero)?.0;
    if now > u64::MAX / 2 || turns.iter().any(|turn| turn.0.abs_diff(now) > 100) {
        return Err("its turns are out of step".into());
    }
    let can_fight = |own: &Fighter| own.strength > 0 && (1..=100).contains(&own.delay);
    if !world.query::<&Fighter>().iter().all(can_fight) {
        return Err("a creature cannot fight".into());
    }
    let on_map = |pos: &Pos| (0..WIDTH).contains(&pos.x) && (0..HEIGHT).contains(&pos.y);
    if !world.query::<&Pos>().iter().all(on_map) {
        return Err("something is off the map".into());
    }
    if world.lookup::<Standing, Entity>().duplicates().next().is_some() {
        return Err("two things stand on one tile".into());
    }
    Ok(())
}
