//! What a file holds, and how its types are matched.

use super::format::{BINARY, Format, JSON, RON};
use super::sample::*;
use crate::common::{assert_mentions, sorted};
use ecs::dynamic::{ComponentSpec, Schema, Value, Variant};
use ecs::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::fmt::Debug;
use std::time::Duration;

#[test]
fn a_world_comes_back_whole_in_every_format() {
    // TOML has no spelling for a tag.
    for format in Format::every().filter(|&format| format != Format::Toml) {
        let mut world = blank();
        format.load(&mut world, &sample_file(format)).unwrap();
        assert_same(world, sample());
    }
}

#[test]
fn an_empty_world_replaces_a_full_one() {
    for format in Format::ALL {
        let mut world = sample();
        format.load(&mut world, &format.save(&World::new()).unwrap()).unwrap();
        assert_same(world, blank());
    }
}

#[test]
fn files_of_format_version_one_always_load() {
    let json = include_bytes!("../../fixtures/v1/sample.json");
    let postcard = include_bytes!("../../fixtures/v1/sample.postcard");
    for (format, file) in [(JSON, &json[..]), (Format::Json, json), (Format::Postcard, postcard)] {
        let mut world = blank();
        format.load(&mut world, file).unwrap();
        assert_same(world, sample());
    }
}

#[test]
fn json_whose_fields_were_sorted_by_another_tool_loads() {
    let sorted = serde_json::to_value(sample().savable().unwrap()).unwrap();
    let mut world = blank();
    world.load(sorted).unwrap();
    assert_same(world, sample());
}

#[test]
fn text_loads_through_either_call_whichever_wrote_it() {
    for (named, other) in [(JSON, Format::Json), (RON, Format::Ron), (RON, Format::WrappedRon)] {
        for (writer, reader) in [(named, other), (other, named)] {
            let mut world = blank();
            reader.load(&mut world, &sample_file(writer)).unwrap();
            assert_same(world, sample());
        }
    }
}

#[test]
fn text_loads_as_an_editor_saves_it() {
    for format in [JSON, RON] {
        let text = String::from_utf8(sample_file(format)).unwrap();
        let marked = format!("\u{feff}{text}");
        let files: [Vec<u8>; 5] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").replace("  ", "\t").into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into(),
        ];
        for file in files {
            let mut world = blank();
            format.load(&mut world, &file).unwrap();
            assert_same(world, sample());
        }
    }
}

#[test]
fn a_line_end_in_a_value_is_not_one_in_the_file() {
    let mut world = World::new();
    let value = (['\r', '\n', '\0'], String::from("'\r'\n"));
    let entity = world.spawn(Holder(value.clone()));
    for format in [JSON, RON] {
        let text = String::from_utf8(format.save(&world).unwrap()).unwrap();
        let edited = text.replace(['\r', '\0'], "\n").replace('\n', "\r\n");
        format.load(&mut world, edited.as_bytes()).unwrap();
        assert_eq!(world.get::<Holder<([char; 3], String)>>(entity).unwrap().0, value);
    }
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[component(save, name = "Burning")]
struct Dense(u32);

#[derive(Component, Debug, Serialize, Deserialize)]
#[component(save, sparse, name = "Burning")]
struct Sparse(u32);

#[test]
fn a_file_does_not_record_that_a_type_is_sparse() {
    fn fire<B: Component + Bundle>(burning: fn(u32) -> B, step: usize) -> World {
        let mut world = World::new();
        let entities = world.spawn_batch((0..3000_u32).map(Holder)).to_vec();
        for &entity in entities.iter().step_by(step).take(2500 + 500 / step) {
            world.insert(entity, burning(entity.index())).unwrap();
        }
        world
    }
    fn rows<B: Component + Debug>(world: &World) -> Vec<String> {
        let rows = world.query::<(Entity, &Holder<u32>, Option<&B>)>();
        rows.iter().map(|row| format!("{row:?}").replace("Dense", "Sparse")).collect()
    }
    for format in Format::ALL {
        assert_eq!(format.save(&fire(Sparse, 1)), format.save(&fire(Dense, 1)));
        let (mut sparse, mut dense) = (fire(Sparse, 7), fire(Dense, 7));
        let (in_order, files) =
            (rows::<Sparse>(&sparse), [&sparse, &dense].map(|own| format.save(own).unwrap()));
        format.load(&mut sparse, &files[0]).unwrap();
        assert_eq!(rows::<Sparse>(&sparse), in_order);
        format.load(&mut sparse, &files[1]).unwrap();
        format.load(&mut dense, &files[0]).unwrap();
        let expected = sorted(in_order);
        assert_eq!(sorted(rows::<Sparse>(&sparse)), expected);
        assert_eq!(sorted(rows::<Dense>(&dense)), expected);
    }
}

#[test]
fn a_transient_entity_is_in_no_file_and_takes_none_of_its_ids() {
    #[derive(Component)]
    #[component(transient)]
    struct Spark;

    for format in Format::ALL {
        let mut world = World::new();
        let (_spark, bare) = (world.spawn(Spark), world.spawn(()));
        let (burning, gone) = (world.spawn((Spark, Sparse(1))), world.spawn(()));
        world.spawn_child(burning, (Hero, Transient)).unwrap();
        world.despawn(gone).unwrap();
        let file = format.save(&world).unwrap();
        let mut world = World::new();
        world.register_bundle::<(Hero, Sparse)>();
        format.load(&mut world, &file).unwrap();
        assert_eq!(Vec::from_iter(world.entities()), [bare, burning]);
        assert_eq!(world.get::<Sparse>(burning).unwrap().0, 1);
        assert_eq!(format!("{:?}", world.spawn_batch([(); 2])), "[3v2, 4v1]");
    }
}

#[test]
fn a_run_of_free_ids_takes_constant_room() {
    for backwards in [false, true] {
        let mut world = World::new();
        let mut gone = world.spawn_batch([(); 20_000]).to_vec();
        if backwards {
            gone.reverse();
        }
        gone.into_iter().for_each(|entity| world.despawn(entity).unwrap());
        for format in Format::every() {
            let (file, mut loaded) = (format.save(&world).unwrap(), World::new());
            assert!(file.len() < 400, "{format:?}");
            format.load(&mut loaded, &file).unwrap();
            let next = loaded.spawn_batch([(); 20_001]);
            let ends =
                if backwards { "[1v2, 20000v2, 20001v1]" } else { "[20000v2, 1v2, 20001v1]" };
            assert_eq!(format!("{:?}", [next[0], next[19_999], next[20_000]]), ends);
        }
    }
}

#[test]
fn a_long_shape_with_little_data_comes_back() {
    let mut world = World::new();
    world.spawn_batch((0..9).map(|_| Holder(vec![None::<u8>; 3000])));
    let file = BINARY.save(&world).unwrap();
    BINARY.load(&mut world, &file).unwrap();
    assert!(world.query::<&Holder<Vec<Option<u8>>>>().iter().all(|all| all.0 == [None; 3000]));
}

#[test]
fn the_same_world_gives_the_same_bytes_whatever_its_history() {
    for format in Format::ALL {
        let mut world = World::new();
        world.register::<Turn>();
        world.spawn((Hero, Order::Rest));
        world.spawn((Pos { x: 0.0, y: 0.0 }, Name(String::new())));
        register_spells(&mut world);
        format.load(&mut world, &sample_file(format)).unwrap();
        assert_eq!(format.save(&world).unwrap(), sample_file(format));
    }
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[component(save)]
struct Holder<T: Send + Sync + 'static>(T);

/// A value, printed, after a save and a load.
fn round_trip<T>(format: Format, value: T) -> Result<String, SaveError>
where
    T: Debug + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let mut world = World::new();
    let entity = world.spawn(Holder(value));
    let file = format.save(&world)?;
    world.clear();
    format.load(&mut world, &file)?;
    Ok(format!("{:?}", world.get::<Holder<T>>(entity).unwrap().0))
}

#[test]
fn a_value_that_json_cannot_hold_is_an_error_there_and_exact_elsewhere() {
    fn check<T: Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static>(value: T) {
        for format in Format::ALL {
            let expected = (format != JSON).then(|| format!("{value:?}"));
            assert_eq!(round_trip(format, value.clone()).ok(), expected, "{format:?}");
        }
    }
    check(f32::NAN);
    check(f64::NEG_INFINITY);
    check(Some(f64::NAN));
    check(vec![None, Some(1.0), Some(f32::INFINITY)]);
    check(Some(None::<u8>));
    check(Some(()));
}

#[test]
fn json_refuses_a_nan_by_name_before_it_writes_anything() {
    let (mut world, mut file) = (sample(), Vec::new());
    world.spawn(Pos { x: f32::NAN, y: 0.0 });
    let error = world.save_as(ecs::Format::Json, &mut file).unwrap_err();
    assert_mentions(error, &["`Pos`", "NaN", "Format::Binary"]);
    assert!(file.is_empty());
}

#[test]
fn extreme_values_are_exact_in_every_format() {
    let value = (-0.0, f64::MIN_POSITIVE, f32::MAX, u64::MAX, i64::MIN, '\0', None::<f32>);
    for format in Format::ALL {
        assert_eq!(round_trip(format, value).unwrap(), format!("{value:?}"));
    }
}

#[test]
fn dynamic_values_of_each_shape_come_back() {
    let (mut world, boxed) = (World::new(), Box::new);
    let entity = world.spawn(());
    let (one, moods) = (|| vec![Value::I64(1)], vec![Variant::new("Calm", [Schema::I8])]);
    let shapes = [
        (Schema::Bool, Value::Bool(true)),
        (Schema::U128, Value::U128(u128::MAX)),
        (Schema::I128, Value::I128(i128::MIN)),
        (Schema::F64, Value::F64(0.1)),
        (Schema::Char, Value::Char('é')),
        (Schema::Duration, Value::Duration(Duration::new(3, 4))),
        (Schema::Entity, Value::Entity(entity)),
        (Schema::Tuple(vec![]), Value::Tuple(vec![])),
        (Schema::Enum(moods), Value::Variant("Calm".into(), one())),
        (Schema::Set(boxed(Schema::I8)), Value::Set(one())),
        (
            Schema::Map(boxed(Schema::I8), boxed(Schema::Bool)),
            Value::Map(vec![(1.into(), true.into())]),
        ),
    ];
    let (schemas, values) = shapes.into_iter().unzip();
    let spec = ComponentSpec::new("all", Schema::Tuple(schemas)).save();
    let (id, value) = (world.register_dynamic(spec).unwrap(), Value::Tuple(values));
    world.insert_dynamic(entity, id, value.clone()).unwrap();
    for format in Format::ALL {
        let file = format.save(&world).unwrap();
        world.clear();
        format.load(&mut world, &file).unwrap();
        assert_eq!(world.get_dynamic(entity, id).unwrap(), value);
    }
}

mod later {
    use super::*;

    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    pub struct Hero;

    #[derive(Component, Serialize, Deserialize)]
    #[component(save, name = "Name")]
    #[serde(rename = "Name")]
    pub struct Title(pub String);
}

#[test]
fn a_type_that_moved_or_kept_its_old_name_loads() {
    for format in Format::ALL {
        let (mut old, mut new) = (World::new(), World::new());
        let entity = old.spawn((Hero, Name("ada".into())));
        new.register::<later::Hero>();
        new.register::<later::Title>();
        format.load(&mut new, &format.save(&old).unwrap()).unwrap();
        assert!(new.has::<later::Hero>(entity));
        assert_eq!(new.get::<later::Title>(entity).unwrap().0, "ada");
    }
}

#[test]
fn two_types_of_one_name_can_be_neither_saved_nor_loaded() {
    let mut world = sample();
    world.spawn(later::Hero);
    let clash = SaveError::NameClash("Hero".into());
    assert_eq!(Format::Json.save(&world).unwrap_err(), clash);
    assert_eq!(Format::Json.load(&mut world, &sample_file(Format::Json)).unwrap_err(), clash);
}

#[test]
fn instances_of_a_generic_type_are_saved_apart() {
    let mut world = World::new();
    let entity = world.spawn((Holder(1_u8), Holder(String::from("one"))));
    let file = Format::Json.save(&world).unwrap();
    world.clear();
    Format::Json.load(&mut world, &file).unwrap();
    assert_eq!(world.get::<Holder<u8>>(entity).unwrap().0, 1);
    assert_eq!(world.get::<Holder<String>>(entity).unwrap().0, "one");
}

#[test]
fn of_two_types_of_one_name_a_load_takes_the_one_that_its_world_knows() {
    let (mut old, mut new) = (World::new(), World::new());
    let hero = old.spawn(Hero);
    let file = Format::Ron.save(&old).unwrap();
    assert_eq!(Format::Ron.load(&mut new, &file), Err(SaveError::AmbiguousType("Hero".into())));
    new.register::<later::Hero>();
    Format::Ron.load(&mut new, &file).unwrap();
    assert!(new.has::<later::Hero>(hero));
}

#[test]
fn a_generic_type_must_be_known_to_the_loading_world() {
    let mut old = World::new();
    old.spawn(Holder(1_u8));
    let error = Format::Ron.load(&mut World::new(), &Format::Ron.save(&old).unwrap());
    assert_eq!(error, Err(SaveError::UnknownType("Holder<u8>".into())));
}

#[test]
fn parents_and_globals_need_no_registration() {
    let (mut old, mut new) = (World::new(), World::new());
    let (parent, child) = (old.spawn(Global), old.spawn(()));
    old.set_parent(child, parent).unwrap();
    Format::Json.load(&mut new, &Format::Json.save(&old).unwrap()).unwrap();
    assert_eq!(new.parent(child), Some(parent));
    assert!(new.has::<Global>(parent));
}

#[test]
fn a_slot_that_ran_out_of_generations_stays_retired() {
    let mut world = World::new();
    let mut file = serde_json::to_value(world.savable().unwrap()).unwrap();
    file["world"]["free"] = serde_json::json!([format!("1v{}", u32::MAX)]);
    file["world"]["ids"] = 1.into();
    world.load(file).unwrap();
    let last = world.spawn(());
    assert_eq!(last.generation(), u32::MAX);
    world.despawn(last).unwrap();
    for format in Format::ALL {
        let mut loaded = World::new();
        format.load(&mut loaded, &format.save(&world).unwrap()).unwrap();
        assert_eq!(loaded.spawn(()).index(), 2);
        assert!(!loaded.contains(last));
    }
}

#[test]
fn a_long_column_comes_back_in_order() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Serial(u32);

    let mut world = World::new();
    world.spawn_batch((0..2500).map(Serial));
    for format in Format::ALL {
        let file = format.save(&world).unwrap();
        format.load(&mut world, &file).unwrap();
        assert!(world.query::<&Serial>().iter().map(|serial| serial.0).eq(0..2500));
    }
}
