//! The menu, play and the game's end, as the values of a state.

use crate::rules::{self, Ending};
use crate::{level, model::Quest};
use ecs::prelude::*;
use ecs::when::{exists, not};

/// No file holds it, as only a game in play is saved.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(state, transient)]
pub enum Phase {
    Menu,
    Playing,
    Over(Ending),
}

/// Which dungeon the next new game is in.
#[derive(Resource)]
#[resource(transient)]
pub struct NextSeed(pub u64);

/// The top line of the screen, in place of the hero's health.
#[derive(Component)]
#[component(transient)]
pub struct Banner(pub &'static str);

pub fn add_to(world: &mut World) {
    world.on_enter(Phase::Menu, forget_the_game);
    // A game that was loaded has its level already.
    world.on_enter(Phase::Playing, (build_level.run_if(not(exists::<Quest>)), judge));
    for (phase, text) in [
        (Phase::Menu, "THE LICH'S DUNGEON"),
        (Phase::Over(Ending::Died), "You died."),
        (Phase::Over(Ending::Won), "You escaped with the amulet!"),
    ] {
        world.on_enter(phase, move |mut commands: Commands| {
            commands.spawn((Banner(text), DespawnOnExit(phase)));
        });
    }
}

pub fn phase(world: &World) -> Phase {
    *world.resource::<Phase>().expect("the app always sets a phase")
}

fn forget_the_game(world: &mut World) {
    world.clear();
    world.remove_resource::<Quest>();
}

fn build_level(world: &mut World) {
    let seed = world.remove_resource::<NextSeed>().map_or(0, |seed| seed.0);
    level::generate(world, seed);
}

/// Ends the game if it is won or lost.
pub fn judge(world: &mut World) -> Result<(), RunError> {
    rules::ending(world).map_or(Ok(()), |ending| world.set_state(Phase::Over(ending)))
}
