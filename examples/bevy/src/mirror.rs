//! Gives each boat a twin in bevy's world, and keeps it in step at the cost of what has changed.

use std::collections::HashMap;

use bevy_ecs::prelude as bevy;
use bevy_transform::components::Transform;
use ecs::prelude::*;

use crate::game::{Boat, Pos};
use crate::simulation::Simulation;

/// On a bevy entity that mirrors a boat. Attach a sprite or a mesh where this is added.
#[derive(bevy::Component)]
pub struct Twin(pub Boat);

/// It is transient, so a rollback is one more change to its system.
#[schedule(transient)]
struct Watch;

/// What has happened since the last frame.
#[derive(Resource, Default)]
#[resource(transient)]
struct News {
    gone: Vec<Entity>,
    arrived: Vec<(Entity, Boat)>,
    moved: Vec<(Entity, Pos)>,
    relinked: Vec<Entity>,
}

pub fn watch(world: &mut World) {
    world.init_resource::<News>();
    world.add_systems_to(Watch, gather_news);
}

#[system]
fn gather_news(
    mut gone: Removed<Boat>,
    arrived: Query<(Entity, &Boat), Added<Boat>>,
    moved: Query<(Entity, &Pos), Changed<Pos>>,
    attached: Query<Entity, Changed<Parent>>,
    mut detached: Removed<Parent>,
    tree: Hierarchy,
    mut news: ResMut<News>,
) {
    news.gone.extend(gone.read());
    news.arrived.extend(arrived.iter().map(|(entity, boat)| (entity, *boat)));
    news.moved.extend(moved.iter().map(|(entity, pos)| (entity, *pos)));
    news.relinked.extend(attached.iter().chain(detached.read()));
    // A replay can replace a parent by one with the same id, and then `Parent` has not changed.
    news.relinked.extend(arrived.iter().flat_map(|(entity, _)| tree.children(entity)));
}

pub fn update_twins(
    mut simulation: bevy::NonSendMut<Simulation>,
    mut twins: bevy::Local<HashMap<Entity, bevy::Entity>>,
    mut commands: bevy::Commands,
) -> bevy::Result {
    let world = &mut simulation.world;
    world.run(Watch)?;
    let news = std::mem::take(&mut *world.resource_mut::<News>().ok_or("call `watch` first")?);

    // First, as a replaced entity is both gone and arrived.
    let stale: Vec<_> = news.gone.iter().filter_map(|entity| twins.remove(entity)).collect();
    for (entity, boat) in news.arrived {
        twins.insert(entity, commands.spawn(Twin(boat)).id());
    }
    for (entity, pos) in news.moved {
        if let Some(&twin) = twins.get(&entity) {
            commands.entity(twin).insert(Transform::from_xyz(pos.0, 0.0, 0.0));
        }
    }
    for entity in news.relinked {
        let Some(&twin) = twins.get(&entity) else { continue };
        match world.parent(entity).and_then(|parent| twins.get(&parent)) {
            Some(&parent) => commands.entity(twin).insert(bevy::ChildOf(parent)),
            None => commands.entity(twin).remove::<bevy::ChildOf>(),
        };
    }
    // Last, as bevy despawns the children too, and those that live on must have left by then.
    for twin in stale {
        commands.entity(twin).try_despawn();
    }
    Ok(())
}
