//! What serde would lose without a word is refused, by a save or by a load.

use super::format::{BINARY, Format, JSON, RON};
use crate::common::{assert_mentions, list, world_of};
use ecs::dynamic::{ComponentSpec, Reflected, Schema, Value};
use ecs::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

macro_rules! types {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

types! {
    #[derive(Component)] #[component(save, clone, name = "Door")] #[serde(transparent)]
    struct Door<T>(#[entities(skip)] T);
}

trait Data: Debug + Clone + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Debug + Clone + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

fn loaded<T: Data>(format: Format, file: &[u8], ignored: &str) -> Result<T, SaveError> {
    let mut world = World::new();
    world.register::<Door<T>>();
    world.ignore_saved(ignored);
    format.load(&mut world, file)?;
    Ok(world.query::<&Door<T>>().single().unwrap().0.clone())
}

fn saved(format: Format, value: impl Data) -> Vec<u8> {
    format.save(&world_of([Door(value)]).0).unwrap()
}

/// A world's text, with the value on line 2.
fn text(version: u32, value: &str) -> Vec<u8> {
    let table = format!("{{\"entities\": [\"1v1\"], \"values\": {{\"Door\": [\n{value}\n]}}}}");
    let rest = r#""resources": {}, "free": [], "retired": [], "ids": 1"#;
    format!(r#"{{"version": {version}, "world": {{"tables": [{table}], {rest}}}}}"#).into()
}

#[test]
fn a_value_that_its_type_would_refuse_is_not_saved_from_any_row() {
    types! { #[serde(try_from = "u8")] struct Percent(u8); }
    impl TryFrom<u8> for Percent {
        type Error = &'static str;
        fn try_from(number: u8) -> Result<Self, Self::Error> {
            if number <= 100 { Ok(Self(number)) } else { Err("over 100") }
        }
    }
    for wrong in [0, 1, 300, 599] {
        let mut world = World::new();
        let percent = |row| Door(Percent(if row == wrong { 150 } else { 5 }));
        let all = world.spawn_batch((0..600).map(percent)).to_vec();
        for format in Format::ALL {
            assert_mentions(format.save(&world).unwrap_err(), &["`Door`", "over 100"]);
        }
        let scene = world.scene(all).unwrap();
        for format in [ecs::Format::Binary, ecs::Format::Json, ecs::Format::Ron] {
            assert_mentions(scene.save_as(format, Vec::new()).unwrap_err(), &["over 100"]);
        }
    }
}

#[test]
fn the_deepest_value_that_is_saved_loads_from_every_place_in_a_file() {
    types! {
        #[serde(transparent)] struct List(Vec<List>);
        struct Link { next: Option<Box<Link>> }
        enum Expr { End, Not(Box<Expr>) }
        #[derive(Component)] #[component(save, sparse)] #[serde(transparent)] struct Rare<T>(T);
        #[derive(Resource)] #[resource(save)] #[serde(transparent)] struct Whole<T>(T);
    }
    fn check<T: Data>(end: T, wrap: fn(T) -> T) {
        let places: [fn(&mut World, T); 3] = [
            |world, value| _ = world.spawn(Door(value)),
            |world, value| _ = world.spawn(Rare(value)),
            |world, value| _ = world.insert_resource(Whole(value)),
        ];
        for (format, place) in Format::NAMED.into_iter().flat_map(|f| places.map(|p| (f, p))) {
            let saves = |&depth: &usize| {
                let mut world = World::new();
                world.spawn(());
                place(&mut world, (0..depth).fold(end.clone(), |value, _| wrap(value)));
                let Ok(file) = format.save(&world) else { return false };
                assert_eq!(format.load(&mut world, &file), Ok(()), "{format:?}, {depth}");
                true
            };
            // The search tries the last depth that saves.
            assert!((20..=400).contains(&list(0..410).partition_point(saves)), "{format:?}");
        }
    }
    check(List(vec![]), |inner| List(vec![inner]));
    check(Link { next: None }, |inner| Link { next: Some(Box::new(inner)) });
    check(Expr::End, |inner| Expr::Not(Box::new(inner)));
}

#[test]
fn a_type_is_found_without_registration() {
    types! {
        #[derive(Component)] #[component(save)] struct Smouldering;
        #[derive(Resource)] #[resource(save, name = "game::Drought")] struct Dry(u8);
    }
    let (mut old, [entity]) = world_of([Smouldering]);
    old.insert_resource(Dry(3));
    for format in Format::ALL {
        let (file, mut new, mut ignoring) =
            (format.save(&old).unwrap(), World::new(), World::new());
        format.load(&mut new, &file).unwrap();
        assert!(new.has::<Smouldering>(entity));
        assert_eq!(*new.resource::<Dry>().unwrap(), Dry(3));
        ignoring.ignore_saved("Smouldering");
        format.load(&mut ignoring, &file).unwrap();
        assert!(!ignoring.has::<Smouldering>(entity));
    }
}

types! {
    struct Old { key: Option<u8>, open: bool }
    struct Renamed { locked_by: Option<u8>, open: bool }
}

const OLD: Old = Old { key: Some(3), open: true };

#[test]
fn a_renamed_optional_field_is_refused_until_it_is_aliased_or_ignored() {
    types! {
        struct Aliased { #[serde(alias = "key")] locked_by: Option<u8>, open: bool }
        struct Terse { #[serde(skip_serializing_if = "Option::is_none")] by: Option<u8>, open: bool }
        #[serde(deny_unknown_fields)] struct Denying { open: bool }
    }
    for format in Format::ALL {
        let file = saved(format, OLD);
        let error = loaded::<Renamed>(format, &file, "").unwrap_err();
        assert_mentions(
            error,
            &["`Door.key`", "`locked_by`", "alias", "ignore_saved(\"Door.key\")"],
        );
        assert_mentions(loaded::<Terse>(format, &file, "").unwrap_err(), &["`Door.key`", "`by`"]);
        assert_eq!(loaded(format, &file, ""), Ok(Aliased { locked_by: Some(3), open: true }));
        assert_eq!(loaded(format, &file, "Door.key"), Ok(Renamed { locked_by: None, open: true }));
        assert_eq!(loaded(format, &file, "Door.key"), Ok(Denying { open: true }));
        assert_eq!(loaded(format, &file, "Door.key"), Ok(OLD));
    }
}

#[test]
fn a_renamed_field_is_found_at_any_depth() {
    types! {
        enum Gate<T> { Locked { locks: Vec<T> } }
        enum Before { Shut { key: Option<u8> } }
        enum After { Shut { by: Option<u8> } }
    }
    for format in Format::ALL {
        let file = saved(format, Gate::Locked { locks: vec![OLD] });
        let error = loaded::<Gate<Renamed>>(format, &file, "Door.key").unwrap_err();
        assert_mentions(error, &["`Door.Locked.locks.key`"]);
        for ignored in ["Door.Locked.locks.key", "Renamed.key"] {
            let locks = vec![Renamed { locked_by: None, open: true }];
            assert_eq!(loaded(format, &file, ignored), Ok(Gate::Locked { locks }));
        }
        let file = saved(format, Before::Shut { key: None });
        assert_mentions(loaded::<After>(format, &file, "").unwrap_err(), &["`Door.Shut.key`"]);
    }
}

#[test]
fn a_removed_field_is_skipped_though_another_has_an_alias() {
    types! { struct Fewer { #[serde(alias = "open", alias = "ajar")] is_open: bool } }
    for format in Format::ALL {
        assert_eq!(loaded(format, &saved(format, OLD), ""), Ok(Fewer { is_open: true }));
    }
}

#[test]
fn version_two_loads_as_it_did() {
    let file = text(2, r#"{"key": 3, "open": true}"#);
    assert_eq!(loaded(JSON, &file, ""), Ok(Renamed { locked_by: None, open: true }));
    assert_eq!(loaded(JSON, &text(2, r#"{"1": 1, "1": 2}"#), ""), Ok(BTreeMap::from([(1, 2)])));
    let file = text(3, "{\"key\": 3,\n\"open\": true}");
    assert_mentions(loaded::<Renamed>(JSON, &file, "").unwrap_err(), &["at line 2 "]);
}

#[test]
fn a_number_that_is_too_large_does_not_become_an_infinity() {
    for (format, number) in [(JSON, "1e40"), (RON, "1e40"), (RON, "-1e40"), (RON, "1e40f32")] {
        let error = loaded::<f32>(format, &text(3, number), "").unwrap_err();
        assert_mentions(error, &["`Door`", "at line 2 "]);
    }
    assert_mentions(loaded::<f64>(RON, &text(3, "1e999"), "").unwrap_err(), &["too large"]);
    assert_mentions(loaded::<f32>(BINARY, &saved(BINARY, 1e40), "").unwrap_err(), &["too large"]);
    assert_eq!(loaded(RON, &text(3, "[ /* none */ -inf]"), ""), Ok(vec![f32::NEG_INFINITY]));
    assert_eq!(loaded(BINARY, &saved(BINARY, f64::INFINITY), ""), Ok(f32::INFINITY));
}

#[test]
fn a_map_that_repeats_a_key_is_refused() {
    #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    struct Cell {
        x: u8,
        y: Option<u8>,
    }
    #[track_caller]
    fn check<K: Data + Eq + std::hash::Hash>(format: Format, [key, other, same]: [&str; 3]) {
        let map = |second| text(3, &format!("[{{{key}: 1}}, {{{key}: 1, {second}: 2}}]"));
        let maps = loaded::<Vec<HashMap<K, u8>>>(format, &map(other), "").unwrap();
        assert_eq!(maps[1].len(), 2);
        let error = loaded::<Vec<HashMap<K, u8>>>(format, &map(same), "").unwrap_err();
        assert_mentions(error, &["`Door`", "twice", "at line 2 "]);
    }
    check::<String>(JSON, [r#""a""#, r#""A""#, r#""\u0061""#]);
    check::<u8>(JSON, [r#""1""#, r#""2""#, r#""1""#]);
    check::<u8>(RON, ["16", "1", "0x10"]);
    check::<Entity>(RON, [r#""1v1""#, r#""1v2""#, r#""1v1""#]);
    check::<(Vec<u8>, Vec<u8>)>(RON, ["([1], [])", "([], [1])", "([1,], [ ])"]);
    check::<Cell>(RON, ["(x: 1, y: Some(2))", "(x: 2, y: Some(1))", "(y: Some(2), x: 1)"]);
}

#[test]
fn a_map_that_would_repeat_a_key_is_not_saved_or_set() {
    #[derive(Clone, Debug, Deserialize)]
    struct Twice(HashMap<u8, u8>);
    impl Serialize for Twice {
        fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            to.collect_map(self.0.iter().chain(&self.0))
        }
    }
    let (twice, _) = world_of([Door(Twice([(7, 1)].into()))]);
    assert_mentions(BINARY.save(&twice).unwrap_err(), &["key 7 twice"]);

    let (mut world, [entity]) = world_of([Door(BTreeMap::from([(7_u8, 1_u8)]))]);
    let schema = Schema::Map(Box::new(Schema::U8), Box::new(Schema::U8));
    let dynamic = world.register_dynamic(ComponentSpec::new("bag", schema).save()).unwrap();
    let pairs = |count| Value::Map(vec![(7_u8.into(), 1_u8.into()); count]);
    world.insert_dynamic(entity, dynamic, pairs(1)).unwrap();
    for id in [world.register::<Door<BTreeMap<u8, u8>>>(), dynamic] {
        let edit = Reflected::Map(vec![(7_u8.into(), 2_u8.into()); 2]);
        assert_mentions(world.set_reflected(entity, id, edit).unwrap_err(), &["key 7 twice"]);
    }
    world.insert_dynamic(entity, dynamic, pairs(2)).unwrap();
    for format in Format::NAMED {
        assert_mentions(format.save(&world).unwrap_err(), &["`bag`", "key 7 twice"]);
    }
}

#[test]
fn children_keep_their_order() {
    let (mut world, [parent, a, b, c]) = world_of([(); 4]);
    world.insert(b, Global).unwrap();
    for order in [[a, b, c], [c, a, b], [c, b, a]] {
        order.into_iter().for_each(|child| world.set_parent(child, parent).unwrap());
        for format in Format::ALL {
            let mut loaded = World::new();
            format.load(&mut loaded, &format.save(&world).unwrap()).unwrap();
            assert_eq!(list(loaded.children(parent)), order);
        }
    }
    let file = String::from_utf8(JSON.save(&world).unwrap()).unwrap();
    let stray = file.replace("4-2v1", "1v1");
    assert_mentions(JSON.load(&mut world, stray.as_bytes()).unwrap_err(), &["`children`", "1v1"]);
}

#[test]
fn a_handle_to_a_transient_entity_is_in_no_file_or_checksum() {
    types! { #[derive(Resource)] #[resource(save)] struct Focus(Option<Entity>); }
    let words = ["transient entity", "keep the handle in a transient component"];
    let (mut world, mut other) = (World::new(), World::new());
    let spark = world.spawn(Transient);
    let holder = world.spawn(Door(spark));
    other.insert_resource(Focus(Some(spark)));
    // Its id could come alive in a new world, even once it is dead here.
    for _ in ["alive", "dead"] {
        for world in [&world, &other] {
            Format::every().for_each(|way| assert_mentions(way.save(world).unwrap_err(), &words));
            assert_mentions(world.checksum().unwrap_err(), &words);
        }
        _ = world.despawn(spark);
    }
    let chunk = world.unload([holder]).unwrap();
    assert_mentions(chunk.save_as(ecs::Format::Binary, Vec::new()).unwrap_err(), &words);
}

types! {
    #[serde(tag = "kind")] enum Tagged<T> { Holds(T) }
    #[serde(tag = "kind", content = "of")] enum Adjacent<T> { Holds(T) }
    #[serde(untagged)] enum Untagged<T> { Holds(T) }
    struct Flat<T> { own: u8, #[serde(flatten)] rest: T }
}

/// Runs a body with each way in which serde buffers a value, as `$wrap` of the type `$Wrapped`.
macro_rules! for_each_buffer {
    ($Wrapped:ident, $wrap:ident, $body:block) => {
        for_each_buffer!($Wrapped, $wrap, $body, Tagged: Tagged::Holds, Untagged: Untagged::Holds,
            Adjacent: Adjacent::Holds, Flat: |rest| Flat { own: 1, rest })
    };
    ($Wrapped:ident, $wrap:ident, $body:block, $($type:ident: $make:expr),*) => {$({
        type $Wrapped<T> = $type<T>;
        fn $wrap<T>(value: T) -> $Wrapped<T> {
            ($make)(value)
        }
        $body
    })*};
}

#[test]
fn a_renamed_field_is_refused_where_serde_buffers_it() {
    types! {
        struct Aliased { #[serde(alias = "key")] locked_by: Option<u8>, open: bool }
        struct Terse { #[serde(skip_serializing_if = "Option::is_none")] by: Option<u8>, open: bool }
        struct More { key: Option<u16>, open: bool, #[serde(default)] weight: f32 }
    }
    for_each_buffer!(Wrapped, wrap, {
        for format in Format::ALL {
            let file = saved(format, wrap(OLD));
            let error = loaded::<Wrapped<Renamed>>(format, &file, "").unwrap_err();
            assert_mentions(error, &["key`", "alias", "ignore_saved"]);
            assert_mentions(loaded::<Wrapped<Terse>>(format, &file, "").unwrap_err(), &["key`"]);
            let aliased = Aliased { locked_by: Some(3), open: true };
            assert_eq!(loaded(format, &file, ""), Ok(wrap(aliased)));
            let more = More { key: Some(3), open: true, weight: 0.0 };
            assert_eq!(loaded(format, &file, ""), Ok(wrap(more)));
        }
    });
}

#[test]
fn a_buffered_field_is_checked_in_each_variant_and_can_be_ignored() {
    types! {
        #[serde(tag = "t", content = "c")] enum Before { Open { key: Option<Old> }, Shut { key: Option<Old> } }
        #[serde(tag = "t", content = "c")] enum After { Open { key: Option<Old> }, Shut { by: Option<Old> } }
    }
    for format in Format::ALL {
        let file = saved(format, [Before::Shut { key: Some(OLD) }, Before::Open { key: None }]);
        let error = loaded::<[After; 2]>(format, &file, "Other.key").unwrap_err();
        assert_mentions(error, &["ignore_saved(\"Door.key\")"]);
        let after = [After::Shut { by: None }, After::Open { key: None }];
        assert_eq!(loaded(format, &file, "Door.key"), Ok(after));
    }
    let file = text(2, r#"{"kind": "Holds", "key": 3, "open": true}"#);
    assert_eq!(loaded(JSON, &file, ""), Ok(Tagged::Holds(Renamed { locked_by: None, open: true })));
    let file = text(3, r#"Tagged(kind: "Holds", key: Some(3), open: true)"#);
    assert_eq!(loaded(RON, &file, ""), Ok(Tagged::Holds(OLD)));
}

#[test]
fn a_buffered_field_is_not_taken_for_its_namesake() {
    types! { struct Ring<T> { key: Option<u8>, doors: HashMap<String, Tagged<T>> } }
    types! { struct More { #[serde(default)] weight: u8, open: bool, key: Option<u8> } }
    let doors = list((0..9).map(|door| (format!("door {door}"), Tagged::Holds(OLD))));
    for (format, count) in Format::ALL.into_iter().flat_map(|format| [(format, 1), (format, 9)]) {
        let doors = doors.clone().into_iter().take(count).collect();
        let file = saved(format, Ring { key: OLD.key, doors });
        assert_mentions(loaded::<Ring<Renamed>>(format, &file, "").unwrap_err(), &["`key`"]);
        assert_eq!(loaded::<Ring<More>>(format, &file, "").unwrap().doors.len(), count);
    }
}

#[test]
fn a_buffered_number_or_map_is_checked_too() {
    types! { struct Load<T> { load: T } }
    for_each_buffer!(Wrapped, wrap, {
        let edited = |format, file: Vec<u8>, [old, new]: [&str; 2]| {
            (format, String::from_utf8(file).unwrap().replace(old, new).into_bytes())
        };
        for format in Format::NAMED {
            let file = saved(format, wrap(Load { load: 1e40 }));
            assert!(loaded::<Wrapped<Load<f32>>>(format, &file, "").is_err(), "{format:?}");
            assert_eq!(loaded(format, &file, ""), Ok(wrap(Load { load: 1e40 })));
        }
        let endless = wrap(Load { load: [f64::INFINITY, 0.25] });
        assert_eq!(loaded(RON, &saved(RON, endless.clone()), ""), Ok(endless.clone()));
        let (format, file) = edited(RON, saved(RON, endless), ["0.25", "1e999"]);
        let error = loaded::<Wrapped<Load<[f64; 2]>>>(format, &file, "").unwrap_err();
        assert_mentions(error, &["too large"]);
        for format in [JSON, RON] {
            let load = BTreeMap::from(["tea", "salt"].map(|name| (name.to_owned(), 1_u8)));
            let (format, file) =
                edited(format, saved(format, wrap(Load { load })), ["salt", "tea"]);
            let error = loaded::<Wrapped<Load<BTreeMap<String, u8>>>>(format, &file, "");
            assert_mentions(error.unwrap_err(), &["twice"]);
        }
    });
    let (world, [entity]) = world_of([Door(Untagged::Holds(0_f32))]);
    let edit = world.set_reflected(entity, world.register::<Door<Untagged<f32>>>(), 1e40.into());
    assert_mentions(edit.unwrap_err(), &["too large"]);
}

#[test]
fn rows_that_cross_the_blocks_of_a_binary_file_come_back() {
    fn or_default<'de, D: serde::Deserializer<'de>>(from: D) -> Result<String, D::Error> {
        Ok(String::deserialize(from).unwrap_or_default())
    }
    types! {
        struct Forgiving(u8, #[serde(deserialize_with = "or_default")] String);
        #[serde(tag = "kind")] enum Tagged { Empty, Text { text: String }, Set { all: HashMap<String, u8> } }
    }
    fn check<T: Data + PartialEq>(value: impl Fn(usize, String) -> T) {
        // One row is longer than a block.
        let text = |row: usize| "x".repeat(if row == 2500 { 600_000 } else { row % 700 });
        let values = Vec::from_iter((0..3000).map(|row| Door(value(row, text(row)))));
        let mut world = World::new();
        world.spawn_batch(values.clone());
        let mut file = BINARY.save(&world).unwrap();
        BINARY.load(&mut world, &file).unwrap();
        assert!(world.query::<&Door<T>>().iter().eq(&values));

        let mut without = World::new();
        without.ignore_saved("Door");
        BINARY.load(&mut without, &file).unwrap();
        assert_eq!(without.len(), values.len());

        // Damage is named first, though the type has failed before it.
        let late = file.len() - 1000;
        file[late] ^= 1;
        assert_mentions(loaded::<bool>(BINARY, &file, "").unwrap_err(), &["damaged"]);
    }
    check(|row, text| Forgiving(row as u8, text));
    check(|row, text| match row {
        1500 => Tagged::Set { all: (0..50).map(|key| (key.to_string(), key)).collect() },
        _ if row % 3 == 0 => Tagged::Empty,
        _ => Tagged::Text { text },
    });
}

#[test]
fn a_buffered_field_is_checked_in_a_late_row() {
    types! {
        #[serde(tag = "kind")] enum Old { Idle, Go { far: u8 } }
        #[serde(tag = "kind")] enum New { Idle, Go { distance: Option<u8> } }
    }
    let order = |row| Door(if row == 700 { Old::Go { far: 3 } } else { Old::Idle });
    let mut world = World::new();
    world.spawn_batch((0..1000).map(order));
    let file = BINARY.save(&world).unwrap();
    assert_mentions(loaded::<New>(BINARY, &file, "").unwrap_err(), &["`far`"]);
}
