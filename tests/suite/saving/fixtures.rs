//! Files that released versions wrote. Each loads whole, for ever, so neither the files nor the
//! types and the world below may change.

use super::format::{Format, JSON, RON};
use crate::common::assert_mentions;
use ecs::dynamic::{ComponentSpec, Schema, Value, Variant};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

macro_rules! saved {
    ($($item:item)*) => {$(
        #[derive(Component, Debug, Serialize, Deserialize)]
        #[component(save)]
        $item
    )*};
}

saved! {
    struct Hero;
    #[index(sorted)] struct Name(String);
    struct Pos { x: f32, y: f64 }
    struct Serial(u16);
    enum Order { Rest, Follow(Entity), Hop(i8, i8), Patrol { stops: Vec<u64>, pause: Option<u8> } }
    struct Slot<T>(T);
    struct Ledger { total: u128, debt: i128, prices: BTreeMap<u8, (char, bool)> }
    #[component(thread = "render")] struct Mesh { id: u8, tint: Option<[u8; 3]> }
    #[component(thread = "world")] struct Script(String);
    #[component(name = "game::Health")] struct HitPoints(i32);
    #[component(sparse)] struct Burning(u8);
    struct Grudges { against: BTreeMap<Entity, f32>, limit: f64 }
}

#[derive(Resource, Debug, Serialize, Deserialize)]
#[resource(save)]
struct Camera {
    follows: Entity,
    zoom: f32,
}

#[derive(Resource, Debug, Serialize, Deserialize)]
#[resource(save)]
struct Paused;

type Borrowed = Slot<Cow<'static, str>>;
type Nested = Slot<(Option<Entity>, [Vec<u8>; 2])>;

fn blank() -> World {
    let mut world = World::new();
    world.register_bundle::<(Hero, Name, Pos, Serial, Order, Ledger, Mesh, Script, HitPoints)>();
    world.register_bundle::<(Slot<u8>, Borrowed, Nested, Grudges, Burning)>();
    world.register::<Camera>();
    world.register::<Paused>();
    let mood =
        Schema::Enum(vec![Variant::new("Calm", []), Variant::new("Cross", [Schema::Entity])]);
    let known = Schema::List(Box::new(Schema::String));
    let spells = Schema::Tuple(vec![Schema::U8, Schema::F64, Schema::Duration, known, mood]);
    for (name, schema) in [("spells", spells), ("blessed", Schema::Tuple(vec![]))] {
        world.register_dynamic(ComponentSpec::new(name, schema).save()).unwrap();
    }
    world
}

/// With `beyond_json`, it also has what JSON cannot hold.
fn world(beyond_json: bool) -> World {
    let mut world = blank();
    // Slot 1 is retired, and slot 2 has had many entities.
    let worn = r#"{"version":1,"tables":[],"resources":{},"free":[[2,4000000000]],"retired":[1],"delicate":0}"#;
    Format::Json.load(&mut world, worn.as_bytes()).unwrap();

    let ada = world.spawn((Name("ada".into()), Pos { x: 0.1, y: -2.5e-300 }, Hero, HitPoints(-7)));
    let gaps = world.spawn_batch([(); 6]).to_vec();
    let dog = world.spawn((Name("Zoë's \"dog\"\r\n".into()), Order::Follow(ada)));
    let flea = world.spawn((Name("flea".into()), Order::Hop(-1, 2)));
    let tick = world.spawn((Name("tick".into()), Order::Rest));
    world.spawn((Order::Patrol { stops: vec![1, u64::MAX], pause: Some(3) }, Global));
    world.spawn(());
    world.spawn((Slot(7_u8), Slot(Cow::from("moo")), Slot((Some(gaps[0]), [vec![1_u8], vec![]]))));
    let prices = BTreeMap::from([(1, ('é', true)), (200, ('\0', false))]);
    world.spawn(Ledger { total: u128::MAX, debt: i128::MIN, prices });
    world.spawn((Mesh { id: 1, tint: None }, Script("wait".into())));
    world.spawn(Mesh { id: 2, tint: Some([1, 2, 3]) });
    // More rows than version 1 put in one of postcard's byte strings.
    let serials = world.spawn_batch((0..1030).map(Serial)).to_vec();
    if beyond_json {
        let against = BTreeMap::from([(ada, f32::NAN), (dog, 0.5)]);
        world.spawn(Grudges { against, limit: f64::NEG_INFINITY });
    }
    // Files before version 3 give children in entity order, so `tick` is moved to the end.
    for (child, parent) in [(dog, ada), (tick, dog), (flea, dog), (tick, dog)] {
        world.set_parent(child, parent).unwrap();
    }
    let spells = Value::Tuple(vec![
        Value::U64(2),
        Value::F64(0.25),
        Value::Duration(Duration::new(3, 4)),
        Value::List(vec!["light".into()]),
        Value::Variant("Cross".into(), vec![dog.into()]),
    ]);
    world.insert_dynamic(ada, world.component_id("spells").unwrap(), spells).unwrap();
    let blessed = world.component_id("blessed").unwrap();
    world.insert_dynamic(dog, blessed, Value::Tuple(vec![])).unwrap();
    for gone in [gaps[0], gaps[1], gaps[2], serials[5], gaps[5], gaps[4], gaps[3]] {
        world.despawn(gone).unwrap();
    }
    world.insert_resource(Camera { follows: ada, zoom: 1.5 });
    world.insert_resource(Paused);
    world
}

#[system]
fn list_meshes(entity: Entity, mesh: &Mesh, mut lines: ResMut<Lines>) {
    lines.0.push(format!("{entity} {mesh:?}"));
}

#[derive(Resource)]
struct Lines(Vec<String>);

/// All that the world shows, in iteration order, and the ids of its next spawns.
fn contents(mut world: World) -> Vec<String> {
    let mut lines = Vec::new();
    macro_rules! list {
        ($($type:ty),*) => {$(
            lines.extend(world.query::<(Entity, &$type)>().iter().map(|row| format!("{row:?}")));
        )*};
    }
    list!(Hero, Name, Pos, Serial, Order, Ledger, Script, HitPoints, Grudges, Parent, Global);
    list!(Slot<u8>, Borrowed, Nested, Burning);
    for entity in &world.query::<Entity>() {
        let dynamic = |name| world.get_dynamic(entity, world.component_id(name).unwrap()).ok();
        let children = Vec::from_iter(world.children(entity));
        lines.push(format!("{entity} {children:?} {:?}", ["spells", "blessed"].map(dynamic)));
    }
    lines.push(format!("{:?}", Vec::from_iter(world.lookup::<Name, Entity>().iter())));
    lines.push(format!("{:?}", world.resource::<Camera>().as_deref()));
    lines.push(format!("{:?}", world.resource::<Paused>().as_deref()));
    lines.push(format!("{:?}", world.spawn_batch([(); 10])));
    world.insert_resource(Lines(lines));
    world.run(list_meshes).unwrap();
    world.remove_resource::<Lines>().unwrap().0
}

fn path(version: u32, format: Format) -> String {
    let name = match format {
        Format::Named(format) => format!("named.{format:?}"),
        other => format!("world.{other:?}"),
    };
    format!("{}/fixtures/v{version}/{}", env!("CARGO_MANIFEST_DIR"), name.to_lowercase())
}

#[track_caller]
fn assert_loads(format: Format, path: String, expected: World) {
    let mut loaded = blank();
    format.load(&mut loaded, &std::fs::read(path).unwrap()).unwrap();
    assert_eq!(contents(loaded), contents(expected), "{format:?}");
}

#[test]
fn version_one_loads_whole_in_every_format() {
    for format in Format::USUAL {
        assert_loads(format, path(1, format), world(format != Format::Json));
    }
    assert_loads(JSON, path(1, Format::Json), world(false));
    assert_loads(RON, path(1, Format::Ron), world(true));
    assert_loads(Format::WrappedRon, path(1, Format::Ron), world(true));
}

#[test]
fn version_two_loads_whole_in_every_format() {
    for format in Format::USUAL.into_iter().chain(Format::NAMED) {
        assert_loads(format, path(2, format), second_world(format));
    }
}

/// Version 2 added sparse components.
fn second_world(format: Format) -> World {
    let mut world = world(format != JSON);
    let burning =
        Vec::from_iter(world.query_filtered::<Entity, With<Serial>>().iter().step_by(400));
    burning.into_iter().for_each(|entity| world.insert(entity, Burning(2)).unwrap());
    world
}

/// A load compares them to tell whether a format has changed any value.
#[test]
fn the_digests_are_those_of_version_two() {
    let checks =
        |file: &[u8]| serde_json::from_slice::<serde_json::Value>(file).unwrap()["checks"].take();
    let now = checks(&Format::Json.save(&second_world(Format::Json)).unwrap());
    assert_eq!(now, checks(&std::fs::read(path(2, Format::Json)).unwrap()));
    assert!(now["types"]["Pos"]["digest"].is_u64());
}

/// Version 3 added the order of children, disabled and unloaded entities, and the clock. The last
/// child of `ada` is a cave with two children, which the files have in a chunk.
fn third_world(format: Format) -> (World, Entity) {
    let mut world = second_world(format);
    let named = |name| world.lookup::<Name, Entity>().find(name).next().unwrap();
    let [ada, flea] = ["ada", "flea"].map(named);
    let cave = world.spawn_child(ada, Name("cave".into())).unwrap();
    let bats = [7, 8].map(|serial| world.spawn((Serial(serial), Order::Follow(ada))));
    bats.into_iter().rev().for_each(|bat| world.set_parent(bat, cave).unwrap());
    world.insert(bats[0], Burning(1)).unwrap();
    world.disable(flea).unwrap();
    world.insert_resource(ecs::Tick(u64::MAX));
    (world, cave)
}

#[test]
fn version_three_loads_whole_in_every_format() {
    for format in Format::USUAL.into_iter().chain(Format::NAMED) {
        let (mut loaded, (mut expected, cave)) = (blank(), third_world(format));
        let of_chunk = if let Format::Named(named) = format { named } else { ecs::Format::Binary };
        let (chunk, path) = (expected.unload([cave]).unwrap(), path(3, format));
        format.load(&mut loaded, &std::fs::read(&path).unwrap()).unwrap();
        assert_eq!(loaded.diff(&expected), Ok(vec![]), "{format:?}");
        loaded.reload_from(of_chunk, std::fs::File::open(path + ".chunk").unwrap()).unwrap();
        expected.reload(chunk).unwrap();
        assert_eq!(loaded.diff(&expected), Ok(vec![]), "{format:?}");
        assert_eq!(contents(loaded), contents(expected), "{format:?}");
    }
}

#[test]
fn version_three_is_written_as_it_was() {
    for format in Format::USUAL.into_iter().chain(Format::NAMED) {
        let (mut world, file) = (blank(), std::fs::read(path(3, format)).unwrap());
        format.load(&mut world, &file).unwrap();
        assert!(format.save(&world).unwrap() == file, "{format:?}");
    }
}

#[test]
fn version_one_can_skip_a_type_where_its_format_can() {
    for format in Format::USUAL {
        let mut world = World::new();
        world.register::<Serial>();
        let file = std::fs::read(path(1, format)).unwrap();
        let outcome = loop {
            match format.load(&mut world, &file) {
                Err(SaveError::UnknownType(name) | SaveError::AmbiguousType(name)) => {
                    world.ignore_saved(&name);
                }
                outcome => break outcome,
            }
        };
        match outcome {
            Err(error) if format == Format::Bincode => assert_mentions(error, &["keep the type"]),
            outcome => assert_eq!((outcome, world.query::<&Serial>().len()), (Ok(()), 1029)),
        }
    }
}
