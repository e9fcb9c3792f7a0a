//! The creatures and items of `prefabs.ron`.

use crate::model::*;
use ecs::prelude::*;

/// A world of its own, in which each kind stands once.
pub struct Prefabs(World);

impl Prefabs {
    pub fn new() -> Self {
        let mut world = World::new();
        world.register_bundle::<(Creature, Health, Fighter, Item)>();
        let file = include_bytes!("prefabs.ron").as_slice();
        let scene = world.load_scene(Format::Ron, file);
        world.spawn_scene(&scene.unwrap_or_else(|error| panic!("prefabs.ron: {error}")));
        Self(world)
    }

    fn find<K: Component + PartialEq>(&self, kind: K) -> Entity {
        let kinds = self.0.query::<(Entity, &K)>();
        kinds.iter().find(|row| *row.1 == kind).expect("prefabs.ron has every kind").0
    }

    /// Spawns a copy of a `Creature` or an `Item`, and says where it is.
    pub fn spawn(
        &self,
        world: &mut World,
        kind: impl Component + PartialEq,
        place: impl Bundle,
    ) -> Entity {
        let prefab =
            self.0.scene([self.find(kind)]).expect("a scene file has only what can be cloned");
        let entity = world.spawn_scene(&prefab)[0];
        world.insert(entity, place).expect("it was just spawned");
        entity
    }

    pub fn fighter(&self, creature: Creature) -> Fighter {
        *self.0.get(self.find(creature)).expect("every creature in prefabs.ron is a fighter")
    }
}
