//! A bad file is an error that names the cause and its place, and leaves the world as it was.

use super::format::{BINARY, Format, JSON, RON};
use super::sample::*;
use crate::common::assert_mentions;
use ecs::prelude::*;
use serde_json::{Value, json};
use std::io;

/// A world that differs from the file.
fn in_play() -> World {
    let mut world = sample();
    world.spawn(Name("unsaved".into()));
    world
}

#[track_caller]
pub fn refusal(format: Format, file: &[u8]) -> SaveError {
    let (mut world, mut loaded) = (in_play(), Ok(()));
    let memory = allocation_counter::measure(|| loaded = format.load(&mut world, file));
    assert!(memory.bytes_max < 16 << 20, "{memory:?}");
    assert_same(world, in_play());
    loaded.expect_err("the file should be refused")
}

/// Two heroes, the first a child of the second, and two free slots.
fn valid() -> Value {
    json!({"version": 2, "world": {
        "resources": {"Turn": [1]},
        "tables": [
            {"entities": ["1v1"], "values": {"Hero": [null], "ecs::Parent": ["2v1"]}},
            {"entities": ["2v1"], "values": {"Hero": [null]}},
        ],
        "free": ["4-3v2"],
        "retired": [],
        "ids": 4,
    }})
}

/// Replaces the value at a JSON pointer in the valid file's world.
#[track_caller]
fn assert_edit_is_refused(pointer: &str, value: Value, words: &[&str]) {
    let mut file = valid();
    *file["world"].pointer_mut(pointer).unwrap() = value;
    assert_mentions(refusal(JSON, format!("{file:#}").as_bytes()), words);
}

#[test]
fn the_file_that_the_others_spoil_loads() {
    let mut world = in_play();
    world.load(valid()).unwrap();
    assert_eq!(world.query::<&Hero>().len(), 2);
    assert_eq!(format!("{:?}", world.spawn_batch([(); 3])), "[4v2, 3v2, 5v1]");
}

#[test]
fn a_file_cut_short_anywhere() {
    for format in Format::ALL {
        let file = sample_file(format);
        let whole = if format == JSON || format == RON { file.trim_ascii_end() } else { &file };
        for length in 0..whole.len() {
            let error = refusal(format, &file[..length]);
            assert!(matches!(error, SaveError::Format(_)), "{error}");
            match format {
                BINARY => assert_mentions(error, &[&format!("cut short at byte {length}")]),
                JSON | RON => assert_mentions(error, &["at line"]),
                _ => {}
            }
        }
    }
}

#[test]
fn a_binary_file_with_any_byte_changed() {
    let file = sample_file(BINARY);
    for at in 0..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        assert_mentions(
            refusal(BINARY, &damaged),
            &[if at < 8 { "does not start" } else { "byte" }],
        );
    }
}

#[test]
fn a_file_that_goes_on_after_its_end() {
    for format in Format::NAMED {
        assert_mentions(refusal(format, &sample_file(format).repeat(2)), &[" at "]);
    }
}

#[test]
fn a_file_of_another_format() {
    assert_mentions(refusal(BINARY, &sample_file(JSON)), &["Format::Binary", "the format"]);
    assert_mentions(refusal(RON, &sample_file(BINARY)), &["not Unicode text", "line 1"]);
}

#[test]
fn a_wrong_value_is_reported_with_its_type_and_line() {
    for format in [JSON, RON] {
        let file = String::from_utf8(sample_file(format)).unwrap();
        let line = 1 + file.lines().position(|line| line.contains("0.1")).unwrap();
        let error = refusal(format, file.replace("0.1", "true").as_bytes()).to_string();
        assert_mentions(&error, &["`Pos`", &format!("at line {line} ")]);
        assert_eq!(error.matches("at line").count(), 1, "{error}");
    }
}

#[test]
fn a_missing_or_unknown_field() {
    for object in ["", "/tables/0"] {
        let fields = valid()["world"].pointer(object).unwrap().as_object().unwrap().clone();
        for field in fields.keys() {
            let mut spoiled = fields.clone();
            let value = spoiled.remove(field).unwrap();
            assert_edit_is_refused(object, spoiled.clone().into(), &[field, "missing", "line"]);
            spoiled.insert("typo".into(), value);
            assert_edit_is_refused(object, spoiled.into(), &["`typo`", "line"]);
        }
    }
}

#[test]
fn a_type_given_twice_or_with_the_wrong_count() {
    let twice = json!({"Hero": [null], "Hero#1": [null]});
    assert_edit_is_refused("/tables/1/values", twice, &["Hero", "twice", "line"]);
    assert_edit_is_refused("/tables/1/values/Hero", json!([]), &["Hero", "0 values", "line"]);
    assert_edit_is_refused("/resources/Turn", json!([1, 2]), &["Turn", "2 values", "line"]);
}

#[test]
fn wrong_ids() {
    assert_edit_is_refused("/free/0", json!("3-2v2"), &["2v2", "repeated"]);
    assert_edit_is_refused("/free/0", json!("4-5v2"), &["5v2", "outside"]);
    assert_edit_is_refused("/free/0", json!("3-4v0"), &["3-4v0", "line"]);
    assert_edit_is_refused("/tables/0/values/ecs::Parent/0", json!("1v1"), &["1v1", "cycle"]);
}

#[test]
fn a_wrong_part_of_a_table() {
    let refused = |entities: Value, values: Value, words: &[&str]| {
        let mut table = valid()["world"]["tables"][1].take();
        table["partial"] = json!([{"entities": entities, "values": values}]);
        assert_edit_is_refused("/tables/1", table, words);
    };
    refused(json!(["1v1"]), json!({"Name": ["a"]}), &["`Name`", "1v1", "not in its table"]);
    refused(json!(["2v1", "2v1"]), json!({"Name": ["a", "b"]}), &["`Name`", "2v1"]);
    refused(json!(["2v1"]), json!({"Hero": [null]}), &["`Hero`", "twice"]);
    refused(json!(["2v1"]), json!({"ecs::Parent": ["1v1"]}), &["Parent", "partial"]);
}

#[test]
fn an_absurd_run_takes_no_memory() {
    assert_edit_is_refused("/free/0", json!("3-9000000v2"), &["`ids` is 4", "9000000", "line"]);
    let mut world = valid()["world"].take();
    (world["free"], world["ids"]) = (json!(["3-2000000000v2"]), json!(2_000_000_000));
    assert_edit_is_refused("", world, &["3-2000000000v2", "16777216"]);
}

#[test]
fn many_spellings_of_one_type_take_no_memory() {
    let spellings = (1..99).map(|width| (format!("Name#{:0width$}", 1), json!(["a"])));
    let table = json!({"entities": ["2-9000000v1"], "values": Value::from_iter(spellings)});
    let mut file = valid();
    file["world"]["tables"][1] = table;
    let mut world = blank();
    let memory =
        allocation_counter::measure(|| assert_mentions(world.load(&file).unwrap_err(), &["twice"]));
    assert!(memory.bytes_max < 20 << 20, "{memory:?}");
}

#[test]
fn an_endless_list_of_tags() {
    let start = b"\x02\x07version\x02\x05world\x05\x06tables\x01\x02\x06values\x01\x04Hero";
    let file = [&start[..], &postcard::to_stdvec(&u32::MAX).unwrap()].concat();
    assert_mentions(refusal(Format::Postcard, &file), &["`Hero`", "their number"]);
}

#[test]
fn absurd_encoded_values() {
    let refused = |shape: String, rows: usize, data: &str, word| {
        let values = json!({"Order#binary": [[shape], "AAAA".repeat(rows / 3), data]});
        assert_edit_is_refused("/tables/1/values", values, &["`Order`", word]);
    };
    let patrol = |ignored: String| format!(":6Patrol{{=5stops[;=1z{ignored};");
    refused(patrol("[".repeat(100_000)), 3, &"AAAA".repeat(300), "nested");
    refused(patrol(format!("[{};", ".".repeat(100_000))), 30_000, "", "malformed");
    refused(patrol("s".into()), 3, "//////////8B", "malformed");
    refused("#\u{10ffff}Rest".into(), 3, "", "malformed");
}

#[test]
fn a_newer_version_whatever_follows() {
    let newer = SaveError::Version { found: 4, newest: 3 };
    assert_eq!(refusal(JSON, br#"{"version": 4, "world": "unheard of"}"#), newer);
    assert_eq!(refusal(Format::Postcard, b"\x02\x07version\x04"), newer);
}

#[test]
fn a_deserializer_that_rounds_floats_is_noticed() {
    fn round(value: &mut Value) {
        match value {
            Value::Number(number) if number.is_f64() => {
                *value = json!(f64::from_bits(number.as_f64().unwrap().to_bits() | 1));
            }
            Value::Array(list) => list.iter_mut().for_each(round),
            Value::Object(map) => map.values_mut().for_each(round),
            _ => {}
        }
    }
    let mut world = blank();
    world.spawn(Pos { x: 0.0, y: 0.5 });
    let mut file = serde_json::to_value(world.savable().unwrap()).unwrap();
    round(&mut file);
    assert_mentions(world.load(file).unwrap_err(), &["`Pos`", "float_roundtrip", "load_as"]);
}

#[test]
fn a_full_disk_at_any_byte() {
    let mut world = sample();
    world.spawn_batch((0..3000).map(|_| Name("long enough to fill a buffer".into())));
    for format in [ecs::Format::Binary, ecs::Format::Json, ecs::Format::Ron] {
        let length = Format::Named(format).save(&world).unwrap().len();
        for room in [0, 9, length / 2, length - 9, length - 1] {
            let error = world.save_as(format, &mut vec![0; room][..]).unwrap_err();
            assert!(
                matches!(error, SaveError::Io { kind: io::ErrorKind::WriteZero, .. }),
                "{error}"
            );
        }
        // The failure shows only when the buffer is flushed.
        world
            .save_as(format, io::BufWriter::with_capacity(length + 1, &mut [0; 9][..]))
            .unwrap_err();
    }
}

#[test]
fn a_reader_that_fails() {
    struct Unplugged;
    impl io::Read for Unplugged {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    for format in [ecs::Format::Binary, ecs::Format::Json] {
        let file = sample_file(Format::Named(format));
        let error = blank().load_as(format, io::Read::chain(&file[..20], Unplugged)).unwrap_err();
        assert_eq!(
            error,
            SaveError::Io { kind: io::ErrorKind::Other, message: "unplugged".into() }
        );
    }
}
