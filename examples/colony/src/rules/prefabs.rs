//! Units and buildings, as `prefabs.ron` describes them.

use super::map::{Footprint, Kind, Pos, Team, Tile};
use ecs::prelude::*;
use glam::Vec2;
use std::collections::HashMap;
use std::error::Error;

/// A scene for each root of the file. They are part of the program, so no save or snapshot holds them.
#[derive(Resource, Clone)]
#[resource(transient)]
pub struct Prefabs(HashMap<Kind, Scene>);

impl Prefabs {
    /// The world has the types, and is left as it was.
    pub(super) fn load(world: &mut World) -> Result<Self, Box<dyn Error>> {
        let file = world.load_scene(Format::Ron, &include_bytes!("../../prefabs.ron")[..])?;
        let mut prefabs = HashMap::new();
        for root in world.spawn_scene(&file) {
            prefabs.insert(*world.get::<Kind>(root)?, world.scene([root])?);
            world.despawn(root)?;
        }
        Ok(Self(prefabs))
    }

    /// A command that spawns one. The file gives the places of its parts as seen from `at`.
    pub fn order(&self, kind: Kind, team: Team, at: Vec2) -> impl FnOnce(&mut World) + use<> {
        let scene = self.0[&kind].clone();
        move |world| {
            let root = world.spawn_scene(&scene)[0];
            for part in world.children(root).chain([root]) {
                let offset = world.get::<Pos>(part).map_or(Vec2::ZERO, |pos| pos.0);
                world.insert(part, (team, Pos(at + offset))).expect("it was just spawned");
            }
            if let Ok(mut footprint) = world.get_mut::<Footprint>(root) {
                footprint.0 = Tile::at(at).0;
            }
        }
    }
}
