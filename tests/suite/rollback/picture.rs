//! The transient side of the simulation: a sprite for each entity, and a picture that follows the
//! world through filters alone.

use super::Draw;
use super::simulation::{Birth, Burning, Pos, Sent, Shout};
use ecs::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(transient)]
struct Sprite {
    handle: u32,
    birth: Birth,
}

#[derive(Component)]
#[component(transient)]
#[relation]
struct Faces(Entity);

#[derive(Resource, Default)]
#[resource(transient)]
struct Pool {
    issued: u32,
    taken: BTreeSet<u32>,
}

#[initializer(not = Sprite)]
fn attach(me: Entity, birth: &Birth, mut pool: ResMut<Pool>, mut commands: Commands) {
    pool.issued += 1;
    let handle = pool.issued;
    pool.taken.insert(handle);
    commands.insert(me, Sprite { handle, birth: *birth });
}

#[finalizer]
fn release(sprite: &Sprite, mut pool: ResMut<Pool>) {
    assert!(pool.taken.remove(&sprite.handle));
}

fn follow<T: Component + Copy + PartialEq + Debug>(
    mut removed: Removed<T>,
    added: Query<Entity, Added<T>>,
    changed: Query<(Entity, &T), Changed<T>>,
    all: Query<(Entity, &T)>,
    mut known: Local<BTreeMap<Entity, Option<T>>>,
) {
    removed.read().for_each(|entity| _ = known.remove(&entity));
    for entity in &added {
        assert!(known.insert(entity, None).is_none(), "{entity} was added twice");
    }
    for (entity, value) in &changed {
        assert_ne!(known.insert(entity, Some(*value)).expect("it was added"), Some(*value));
    }
    assert_eq!(*known, all.iter().map(|(entity, value)| (entity, Some(*value))).collect());
}

fn hear(mut shouts: EventReader<Shout>, sent: Res<Sent>, mut heard: Local<u64>) {
    let numbers = shouts.read().map(|shout| shout.number);
    assert!(numbers.eq(std::mem::replace(&mut *heard, sent.0) + 1..=sent.0));
}

fn face_the_last(all: Query<(Entity, Option<&Faces>)>, mut commands: Commands) {
    let Some((last, _)) = all.iter().last() else { return };
    for (entity, faces) in &all {
        match faces {
            Some(faces) => assert!(all.get(faces.0).is_ok(), "{entity} faces the dead"),
            None => commands.insert(entity, Faces(last)),
        }
    }
}

pub fn module(world: &mut World) {
    world.insert_resource(Pool::default());
    world.add_initializer(attach);
    world.add_finalizer(release);
    world.add_systems_to(Draw, (follow::<Pos>, follow::<Burning>, follow::<Sprite>, hear));
    world.add_systems_to(Draw, (SyncPoint, face_the_last));
}

/// Every entity has its own sprite, and no other handle is taken.
pub fn check(world: &World) {
    let sprites = world.query::<(&Birth, &Sprite)>();
    assert!(sprites.iter().all(|(birth, sprite)| sprite.birth == *birth));
    let handles: BTreeSet<_> = sprites.iter().map(|(_, sprite)| sprite.handle).collect();
    assert_eq!(handles.len(), world.len());
    assert_eq!(handles, world.resource::<Pool>().unwrap().taken);
}
