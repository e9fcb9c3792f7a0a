//! Drawing, which is never rolled back. To it, a rollback is one more change to the world.

use crate::game::Pos;
use ecs::prelude::*;
use std::collections::HashMap;

/// Stands in for a renderer, which hands out handles and wants each one back.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct Renderer {
    pub created: u64,
    sprites: HashMap<u64, Pos>,
}

#[derive(Component)]
#[component(transient)]
pub struct Sprite(u64);

#[schedule(transient)]
pub struct Draw;

/// Also called for an entity that a rollback has brought back.
#[initializer(not = Sprite)]
fn create_sprite(
    entity: Entity,
    pos: &Pos,
    mut renderer: ResMut<Renderer>,
    mut commands: Commands,
) {
    let handle = renderer.created;
    renderer.created += 1;
    renderer.sprites.insert(handle, *pos);
    commands.insert(entity, Sprite(handle));
}

/// Also called for an entity that a rollback takes away.
#[finalizer]
fn destroy_sprite(sprite: &Sprite, mut renderer: ResMut<Renderer>) {
    renderer.sprites.remove(&sprite.0);
}

#[system(changed = Pos)]
fn move_sprite(sprite: &Sprite, pos: &Pos, mut renderer: ResMut<Renderer>) {
    renderer.sprites.insert(sprite.0, *pos);
}

pub fn module(world: &mut World) {
    world.insert_resource(Renderer::default());
    world.add_initializer(create_sprite);
    world.add_finalizer(destroy_sprite);
    world.add_systems_to(Draw, move_sprite);
}

/// Fails unless the renderer has one sprite for each entity, where that entity is.
#[system]
pub fn check(all: Query<(&Pos, Option<&Sprite>)>, renderer: Res<Renderer>) -> Result<(), String> {
    let shown = |sprite: &Sprite| renderer.sprites.get(&sprite.0);
    let right = all.iter().filter(|&(pos, sprite)| sprite.and_then(shown) == Some(pos)).count();
    let (entities, sprites) = (all.len(), renderer.sprites.len());
    if (right, sprites) == (entities, entities) {
        Ok(())
    } else {
        Err(format!("{entities} entities have {sprites} sprites, of which {right} are in place"))
    }
}
