//! A small world that uses every part of the file format.

use super::format::Format;
use ecs::dynamic::{ComponentId, ComponentSpec, Schema, Value};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, clone)]
#[index(sorted)]
pub struct Name(pub String);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Pos {
    pub x: f32,
    pub y: f64,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, clone)]
pub enum Order {
    Rest,
    Follow(Entity),
    Patrol { stops: Vec<u64>, pause: Option<u8> },
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Hero;

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[resource(save, clone)]
pub struct Turn(pub u32);

/// A world that knows the sample's types, and holds nothing.
pub fn blank() -> World {
    let mut world = World::new();
    world.register::<Name>();
    world.register::<Pos>();
    world.register::<Order>();
    world.register::<Hero>();
    world.register::<Turn>();
    register_spells(&mut world);
    world
}

pub fn register_spells(world: &mut World) {
    let schema = Schema::Tuple(vec![Schema::U8, Schema::List(Box::new(Schema::String))]);
    world.register_dynamic(ComponentSpec::new("spells", schema).save().cloned()).unwrap();
}

fn spells(world: &World) -> ComponentId {
    world.component_id("spells").unwrap()
}

/// It has a reused slot, free slots, a hierarchy, a resource and a dynamic component. The fixtures
/// hold this world, so it must not change.
pub fn sample() -> World {
    let mut world = blank();
    let first = world.spawn(());
    world.despawn(first).unwrap();
    let ada = world.spawn((Name("ada".into()), Pos { x: 0.1, y: -2.5e-300 }, Hero));
    let gaps = [world.spawn(()), world.spawn(())];
    let dog = world.spawn((Name("Zoë's \"dog\"".into()), Order::Follow(ada)));
    let flea = world.spawn((Name("flea".into()), Order::Rest));
    world.spawn((Order::Patrol { stops: vec![1, u64::MAX], pause: Some(3) }, Global));
    world.spawn(());
    world.set_parent(dog, ada).unwrap();
    world.set_parent(flea, dog).unwrap();
    let known = Value::Tuple(vec![Value::U64(2), Value::List(vec!["light".into()])]);
    world.insert_dynamic(ada, spells(&world), known).unwrap();
    gaps.into_iter().for_each(|gap| world.despawn(gap).unwrap());
    world.insert_resource(Turn(12));
    world
}

pub fn sample_file(format: Format) -> Vec<u8> {
    format.save(&sample()).unwrap()
}

pub fn named(world: &World, name: &str) -> Option<Entity> {
    world.lookup::<Name, Entity>().find(name).next()
}

/// All that a world of the sample's types shows, in iteration order, without going through `save`.
pub fn contents(world: &World) -> Vec<String> {
    type Values<'a> = (Option<&'a Name>, Option<&'a Pos>, Option<&'a Order>, Option<&'a Parent>);
    let rows = world.query::<(Entity, Values, Has<Hero>, Has<Global>)>();
    let mut lines = Vec::from_iter(rows.iter().map(|row| {
        let children: Vec<_> = world.children(row.0).collect();
        format!("{row:?} {children:?} {:?}", world.get_dynamic(row.0, spells(world)).ok())
    }));
    let by_name: Vec<_> = world.lookup::<Name, Entity>().iter().collect();
    lines.push(format!("{} {by_name:?} {:?}", world.len(), world.resource::<Turn>().as_deref()));
    lines
}

/// Also compares the ids of the next spawns, and so changes both.
#[track_caller]
pub fn assert_same(mut world: World, mut expected: World) {
    assert_eq!(contents(&world), contents(&expected));
    assert_eq!(world.spawn_batch([(); 5]), expected.spawn_batch([(); 5]));
}
