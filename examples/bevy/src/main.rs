//! A world that runs as the simulation inside a bevy `App`. docs/bevy.md explains it.

mod game;
mod mirror;
mod simulation;
#[cfg(test)]
mod tests;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;

use game::{Boat, Order};
use mirror::Twin;
use simulation::{Input, Simulation};

/// All that a game with a window adds to `DefaultPlugins`.
fn plugin(app: &mut App) {
    let mut world = game::new_world();
    mirror::watch(&mut world);
    app.insert_non_send(Simulation::new(world))
        .add_message::<Input>()
        .add_systems(FixedUpdate, simulation::advance)
        .add_systems(Update, mirror::update_twins);
}

/// An app with no window, in which each `update` plays one step.
fn headless() -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, plugin));
    app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    // The first starts the clock.
    app.update();
    app
}

/// Where bevy would draw each boat, by name.
fn picture(world: &mut World) -> Vec<(&'static str, f32)> {
    let mut twins = world.query::<(&Twin, &GlobalTransform)>();
    let mut boats: Vec<_> =
        twins.iter(world).map(|(twin, at)| (twin.0.0, at.translation().x)).collect();
    boats.sort_by_key(|&(name, _)| name);
    boats
}

fn main() {
    let (tug, barge) = (Boat("tug"), Boat("barge"));
    let mut app = headless();
    for (order, steps_late) in [
        (Order::Launch { boat: tug, speed: 3.0 }, 0),
        (Order::Launch { boat: barge, speed: 0.0 }, 0),
        (Order::Tow { boat: barge, by: tug }, 0),
        (Order::Sink(tug), 0),
        (Order::CastOff(barge), 2),
    ] {
        app.world_mut().write_message(Input { order, steps_late });
        app.update();
        println!("{order:?}, {steps_late} steps late\n    bevy has {:?}", picture(app.world_mut()));
    }
}
