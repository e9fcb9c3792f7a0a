//! Chunks in files, and worlds that are saved while some are out.

use super::fuzz::damage;
use crate::common::{A, assert_mentions, count_from_env, list};
use ecs::dynamic::{ComponentSpec, Schema};
use ecs::{Tick, prelude::*};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const FORMATS: [Format; 3] = [Format::Binary, Format::Json, Format::Ron];

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[component(save, clone)]
        $item
    )*};
}

components! {
    #[index(unique)] struct Coffer(u32);
    #[relation] struct Supplies(Entity);
    #[component(sparse)] struct Lit(String);
    #[component(thread = "render")] struct Shape(u8);
}

#[derive(Resource, Serialize, Deserialize)]
#[resource(save)]
struct Loot(u32);

#[finalizer]
fn drop_loot(_: &Coffer, mut loot: ResMut<Loot>) {
    loot.0 += 1;
}

fn game() -> World {
    let mut world = World::new();
    world.insert_resource(Loot(0));
    world.add_finalizer(drop_loot);
    world.register_dynamic(ComponentSpec::new("soot", Schema::U8).save().cloned()).unwrap();
    world
}

/// A furnace in the west feeds a chest in the east. Both regions are on one map, the east first.
struct Factory {
    map: Entity,
    regions: [Entity; 2],
    furnace: Entity,
    chest: Entity,
}

fn factory() -> (World, Factory) {
    let mut world = game();
    let [map, west, east] = [(); 3].map(|()| world.spawn(()));
    [east, west].into_iter().for_each(|region| world.set_parent(region, map).unwrap());
    let chest = world.spawn_child(east, (Coffer(7), Global)).unwrap();
    let furnace =
        world.spawn_child(west, (Supplies(chest), Lit("low fire".into()), Shape(2))).unwrap();
    world.spawn_child(west, (Coffer(1), Disabled)).unwrap();
    world.set_parent(furnace, west).unwrap();
    world.insert_dynamic(furnace, world.component_id("soot").unwrap(), 3_u8.into()).unwrap();
    (world, Factory { map, regions: [west, east], furnace, chest })
}

fn unload(world: &mut World, root: Entity, format: Format) -> Vec<u8> {
    let mut file = Vec::new();
    world.unload([root]).unwrap().save_as(format, &mut file).unwrap();
    file
}

/// As a new process would have it.
fn reopened(world: &World, format: Format) -> World {
    let (mut file, mut loaded) = (Vec::new(), game());
    world.save_as(format, &mut file).unwrap();
    loaded.load_as(format, &file[..]).unwrap();
    assert_eq!((loaded.diff(world), loaded.checksum()), (Ok(vec![]), world.checksum()));
    loaded
}

#[test]
fn links_between_chunks_outlive_the_process() {
    for (format, order) in
        FORMATS.into_iter().flat_map(|format| [(format, [0, 1]), (format, [1, 0])])
    {
        let (mut world, Factory { map, regions, furnace, chest }) = factory();
        let files = regions.map(|region| unload(&mut world, region, format));
        for at in order {
            world = reopened(&world, format);
            assert!(world.is_unloaded(regions[at]));
            world.reload_from(format, &files[at][..]).unwrap();
            world.tick().unwrap();
        }
        assert_eq!(world.diff(&factory().0), Ok(vec![]));
        assert_eq!(list(world.lookup::<Supplies, Entity>().find(chest)), [furnace]);
        assert_eq!(world.lookup::<Coffer, Entity>().get(Coffer(7)), Some(chest));
        assert_eq!(list(world.children(map)), [regions[1], regions[0]]);
        assert_eq!(list(&world.scope(regions[0]).unwrap().query::<&Coffer>()), [&Coffer(7)]);
        assert_eq!(world.resource::<Loot>().unwrap().0, 0);
    }
}

#[test]
fn what_was_despawned_meanwhile_stays_out_of_a_file_that_has_it() {
    let (mut world, Factory { regions, furnace, chest, .. }) = factory();
    let files = regions.map(|region| unload(&mut world, region, Format::Binary));
    world.despawn(regions[1]).unwrap();
    let newcomers = world.spawn_batch([Coffer(8), Coffer(9)]).to_vec();
    assert!(newcomers.iter().any(|newcomer| newcomer.index() == chest.index()));
    let mut world = reopened(&world, Format::Json);
    files.iter().for_each(|file| world.reload_from(Format::Binary, &file[..]).unwrap());
    assert!(!world.contains(chest) && world.has::<Lit>(furnace) && !world.has::<Supplies>(furnace));
    assert_eq!(list(&world.query::<&Coffer>()), [&Coffer(8), &Coffer(9)]);
}

#[track_caller]
fn refusal(world: &mut World, format: Format, file: &[u8]) -> SaveError {
    let before = world.checksum();
    let error = world.reload_from(format, file).expect_err("the file should be refused");
    assert_eq!(world.checksum(), before);
    error
}

#[test]
fn only_the_file_of_the_last_unload_is_taken_and_only_once() {
    for format in FORMATS {
        let ((mut world, Factory { regions: [west, _], .. }), (mut twin, _)) =
            (factory(), factory());
        let (older, foreign) = (unload(&mut world, west, format), unload(&mut twin, west, format));
        world.reload_from(format, &older[..]).unwrap();
        assert_eq!(refusal(&mut world, format, &older), SaveError::WrongChunk);
        let last = unload(&mut world, west, format);
        for mut world in [reopened(&world, format), world] {
            assert_eq!(refusal(&mut world, format, &older), SaveError::WrongChunk);
            assert_eq!(refusal(&mut world, format, &foreign), SaveError::WrongChunk);
            world.reload_from(format, &last[..]).unwrap();
        }
    }
}

/// On the web, the ids of chunks repeat from one process to the next.
#[test]
fn an_older_file_is_refused_though_it_has_the_same_id() {
    let (mut world, Factory { regions: [_, east], chest, .. }) = factory();
    let older = String::from_utf8(unload(&mut world, east, Format::Json)).unwrap();
    world.reload_from(Format::Json, older.as_bytes()).unwrap();
    world.get_mut::<Coffer>(chest).unwrap().0 = 0;
    let last = String::from_utf8(unload(&mut world, east, Format::Json)).unwrap();
    let id = |file: &str| file.split_once("\"id\": \"").unwrap().1[..16].to_owned();
    let older = resealed(older.replace(&id(&older), &id(&last)).as_bytes());
    assert_eq!(refusal(&mut world, Format::Json, &older), SaveError::WrongChunk);
}

#[test]
fn a_load_takes_the_chunks_of_its_file_in_place_of_the_worlds() {
    let (mut world, Factory { regions: [west, east], .. }) = factory();
    let (mut save, chunk) = (Vec::new(), world.unload([west]).unwrap());
    assert_mentions(world.save_as(Format::Binary, &mut save).unwrap_err(), &["never been saved"]);
    chunk.save_as(Format::Binary, &mut [0; 9][..]).unwrap_err();
    assert_mentions(world.save_as(Format::Binary, &mut save).unwrap_err(), &["never been saved"]);
    chunk.save_as(Format::Binary, Vec::new()).unwrap();
    world.save_as(Format::Binary, &mut save).unwrap();

    let later = unload(&mut world, east, Format::Binary);
    world.remove_resource::<Loot>();
    let snapshot = world.snapshot().unwrap();
    world.load_as(Format::Binary, &save[..]).unwrap();
    assert_eq!(refusal(&mut world, Format::Binary, &later), SaveError::WrongChunk);
    world.reload(chunk).unwrap();
    assert_eq!(world.diff(&factory().0), Ok(vec![]));
    world.remove_resource::<Loot>();
    assert_mentions(world.restore(&snapshot).unwrap_err(), &["unloaded or reloaded"]);
}

#[test]
fn a_cut_or_edited_file_is_refused() {
    for format in FORMATS {
        let (mut world, Factory { regions: [west, _], .. }) = factory();
        let file = unload(&mut world, west, format);
        for length in 0..file.len() - 1 {
            assert_mentions(refusal(&mut world, format, &file[..length]), &["cut short"]);
        }
        let at = file.windows(8).position(|bytes| bytes == b"low fire").unwrap();
        let edited = [&file[..at], b"lowf ire", &file[at + 8..]].concat();
        assert_mentions(refusal(&mut world, format, &edited), &["checksum", "does not match"]);
        let resaved = match format {
            Format::Binary => file,
            _ => format!("\u{feff}{}", str::from_utf8(&file).unwrap().replace("\n  ", "\r\n\t"))
                .into(),
        };
        world.reload_from(format, &resaved[..]).unwrap();
    }
}

/// Gives an edited text the checksum that `docs/file-format.md` describes.
fn resealed(file: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(file);
    let lines = list(text.lines().map(str::trim).filter(|line| !line.starts_with("\"checksum\"")));
    let bit = |crc: u32, _| crc >> 1 ^ if crc & 1 == 1 { 0xedb8_8320 } else { 0 };
    let crc = !lines.concat().bytes().fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), bit));
    let (first, rest) = lines.split_at(lines.len().min(2));
    format!("{}\n\"checksum\": {crc},\n{}", first.join("\n"), rest.join("\n")).into()
}

#[test]
fn a_file_with_a_right_checksum_must_still_fit_the_world() {
    let (mut world, Factory { regions: [west, _], .. }) = factory();
    let file = String::from_utf8(unload(&mut world, west, Format::Json)).unwrap();
    for (old, new, words) in [
        ("\"1v1\"", "\"3v1\"", &["2v1", "parent"][..]),
        ("\"ecs::Parent\"", "\"Supplies\"", &["`Supplies`", "twice"]),
        ("\"2v1\"", "\"1v1\"", &["`entities`"]),
        ("\"soot\"", "\"smoke\"", &["unknown type `smoke`"]),
    ] {
        let edited = resealed(file.replace(old, new).as_bytes());
        assert_mentions(refusal(&mut world, Format::Json, &edited), words);
    }
    let (mut save, mut accepted) = (Vec::new(), 0);
    world.save_as(Format::Binary, &mut save).unwrap();
    for case in 0..count_from_env("ECS_FUZZ_CASES", 600) {
        let (mut damaged, before) = (file.clone().into_bytes(), world.checksum());
        damage(&mut damaged, &mut fastrand::Rng::with_seed(case));
        if world.reload_from(Format::Json, &resealed(&damaged)[..]).is_ok() {
            reopened(&world, Format::Binary);
            world.load_as(Format::Binary, &save[..]).unwrap();
            accepted += 1;
        }
        assert_eq!(world.checksum(), before);
    }
    assert!(accepted > 0);
}

#[test]
fn a_world_whose_chunks_make_no_sense_is_refused() {
    let (mut world, Factory { regions: [_, east], .. }) = factory();
    unload(&mut world, east, Format::Binary);
    let valid = serde_json::to_value(world.savable().unwrap()).unwrap();
    let twin = json!({"id": valid["world"]["unloaded"][0]["id"]});
    for (key, value, word) in [
        ("/0/id", json!("7"), "`id`"),
        ("/0/entities", json!(["1v1", "4v1"]), "repeated"),
        ("/0/entities", json!(["3v1"]), "`ids`"),
        ("/0/children", json!(["2v1", "4v1"]), "`children`"),
        ("/0/parents", json!(["1v1"]), "`parents`"),
        ("/0/parents", json!(["4v1", "3v1"]), "cycle"),
        ("/0/parents", json!(["9v1", "3v1"]), "9v1"),
        ("", Value::from_iter([valid["world"]["unloaded"][0].clone(), twin]), "twice"),
    ] {
        let mut file = valid.clone();
        *file["world"]["unloaded"].pointer_mut(key).unwrap() = value;
        assert_mentions(game().load(file).unwrap_err(), &[word]);
    }
}

#[test]
fn what_a_file_would_lose_is_refused() {
    let mut world = game();
    let spark = world.spawn(Transient);
    for (entity, words) in [
        (world.spawn(A(1)), ["`A`", "`save`"]),
        (world.spawn(Supplies(spark)), ["`Supplies`", "transient"]),
    ] {
        let (chunk, mut file) = (world.unload([entity]).unwrap(), Vec::new());
        assert_mentions(chunk.save_as(Format::Json, &mut file).unwrap_err(), &words);
        assert!(file.is_empty());
        world.reload(chunk).unwrap();
    }
}

#[test]
fn a_chunk_is_not_taken_for_a_world_or_the_reverse() {
    let (mut world, Factory { regions: [west, _], .. }) = factory();
    let (chunk, mut save) = (unload(&mut world, west, Format::Ron), Vec::new());
    world.save_as(Format::Ron, &mut save).unwrap();
    assert_mentions(world.load_as(Format::Ron, &chunk[..]).unwrap_err(), &["`reload_from`"]);
    assert_mentions(world.load_scene(Format::Ron, &chunk[..]).unwrap_err(), &["`reload_from`"]);
    assert_mentions(refusal(&mut world, Format::Ron, &save), &["`load_as`"]);
}

#[test]
fn the_built_in_types_need_no_marks_or_registration() {
    let mut world = game();
    world.insert_resource(Tick(9));
    let sleeper = world.spawn(Disabled);
    for loaded in FORMATS.map(|format| reopened(&world, format)) {
        assert!(loaded.has::<Disabled>(sleeper) && *loaded.resource::<Tick>().unwrap() == Tick(9));
    }
}
