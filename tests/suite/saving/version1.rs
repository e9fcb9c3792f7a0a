//! Bad files of format version 1.

use super::bad_files::refusal;
use super::format::Format;
use super::sample::*;
use crate::common::assert_mentions;
use ecs::prelude::*;
use serde_json::{Value, json};

const POSTCARD: &[u8] = include_bytes!("../../fixtures/v1/sample.postcard");

/// Two heroes, the first a child of the second, and one free slot.
fn valid() -> Value {
    json!({
        "version": 1,
        "tables": [
            {"entities": [[1, 1]], "values": {"Hero": [null], "ecs::Parent": [[2, 1]]}},
            {"entities": [[2, 1]], "values": {"Hero": [null]}},
        ],
        "resources": {"Turn": [1]},
        "free": [[3, 2]],
        "retired": [],
        "delicate": 0,
    })
}

/// Replaces the value at a JSON pointer in the valid file.
#[track_caller]
fn assert_edit_is_refused(pointer: &str, value: Value, words: &[&str]) {
    let mut file = valid();
    *file.pointer_mut(pointer).unwrap() = value;
    assert_mentions(refusal(Format::Json, file.to_string().as_bytes()), words);
}

#[test]
fn the_file_that_the_others_spoil_loads() {
    let mut world = sample();
    world.load(valid()).unwrap();
    assert_eq!(world.query::<&Hero>().len(), 2);
    assert_eq!(world.spawn(()).to_string(), "3v2");
}

#[test]
fn a_file_cut_short_anywhere() {
    for length in 0..POSTCARD.len() {
        assert!(matches!(refusal(Format::Postcard, &POSTCARD[..length]), SaveError::Format(_)));
    }
}

#[test]
fn a_value_that_the_format_turned_into_null() {
    assert_edit_is_refused("/delicate", json!(1), &["NaN", "postcard"]);
}

#[test]
fn a_missing_field() {
    for object in ["", "/tables/0"] {
        for field in valid().pointer(object).unwrap().as_object().unwrap().keys() {
            let mut spoiled = valid().pointer(object).unwrap().clone();
            spoiled.as_object_mut().unwrap().remove(field);
            assert_edit_is_refused(object, spoiled, &[field, "missing"]);
        }
    }
    assert_edit_is_refused("/tables/1/values", json!({"Pos": [{"x": 1}]}), &["Pos", "`y`"]);
}

#[test]
fn a_field_or_a_type_given_twice() {
    for (once, name) in [(r#""retired":[]"#, "retired"), (r#""Hero":[null]"#, "Hero")] {
        let file = valid().to_string().replacen(once, &format!("{once},{once}"), 1);
        assert_mentions(refusal(Format::Json, file.as_bytes()), &[name, "twice"]);
    }
}

#[test]
fn an_unknown_type() {
    assert_edit_is_refused("/tables/1/values", json!({"Ghost": [1]}), &["unknown type `Ghost`"]);
}

#[test]
fn a_resource_in_the_place_of_a_component_or_the_reverse() {
    assert_edit_is_refused("/tables/1/values", json!({"Turn": [1]}), &["Turn", "Resource"]);
    assert_edit_is_refused("/resources", json!({"Hero": [null]}), &["Hero", "Component"]);
}

#[test]
fn a_repeated_entity() {
    assert_edit_is_refused("/tables/1/entities/0", json!([1, 1]), &["1v1", "repeated"]);
    assert_edit_is_refused("/tables/1/entities/0", json!([1, 5]), &["1v5", "repeated"]);
    assert_edit_is_refused("/free/0", json!([2, 2]), &["2v2", "repeated"]);
}

#[test]
fn an_entity_far_beyond_the_others_or_in_the_resource_slot() {
    assert_edit_is_refused("/free/0", json!([4_000_000_000_u32, 1]), &["4000000000v1", "outside"]);
    assert_edit_is_refused("/tables/0/entities/0", json!([0, 1]), &["0v1", "outside"]);
}

#[test]
fn a_cycle_of_parents() {
    assert_edit_is_refused("/tables/0/values/ecs::Parent/0", json!([1, 1]), &["1v1", "cycle"]);
    let closing = json!({"ecs::Parent": [[1, 1]]});
    assert_edit_is_refused("/tables/1/values", closing, &["1v1", "2v1", "cycle"]);
}

#[test]
fn a_parent_that_is_not_there() {
    for parent in [[2, 2], [3, 2], [0, 1], [99, 1]] {
        assert_edit_is_refused("/tables/0/values/ecs::Parent/0", json!(parent), &["parent", "1v1"]);
    }
}

#[test]
fn too_few_or_too_many_values() {
    assert_edit_is_refused("/tables/1/values/Hero", json!([]), &["Hero", "0 values"]);
    assert_edit_is_refused("/tables/1/values/Hero", json!([null, null]), &["Hero", "more values"]);
    assert_edit_is_refused("/resources/Turn", json!([]), &["Turn", "0 values"]);
}

#[test]
fn a_dynamic_value_that_does_not_fit_its_schema() {
    let values = json!({"spells": [{"Tuple": [{"U64": 256}, {"List": []}]}]});
    assert_edit_is_refused("/tables/1/values", values, &["spells", "U8", "256"]);
}

/// The sample's file up to the first `key`, and then `rest`.
fn postcard_ending(key: &str, rest: &[u8]) -> Vec<u8> {
    let file = POSTCARD;
    let start = file.windows(key.len()).position(|bytes| bytes == key.as_bytes()).unwrap();
    [&file[..start + key.len()], rest].concat()
}

#[test]
fn an_absurd_length() {
    let absurd = postcard::to_stdvec(&(1_u64 << 60)).unwrap();
    for list in ["tables", "entities", "values", "Name", "free", "retired"] {
        let error = refusal(Format::Postcard, &postcard_ending(list, &absurd));
        assert!(matches!(error, SaveError::Format(_)), "{error}");
    }
    // A tag takes no bytes, so the end of the file cannot stop this list.
    let tags = refusal(Format::Postcard, &postcard_ending("Hero", &absurd));
    assert_mentions(tags, &["Hero"]);
}

#[test]
fn a_dynamic_value_nested_without_end() {
    let level = postcard::to_stdvec(&ecs::dynamic::Value::List(vec![true.into()])).unwrap();
    let column = [&[1], &*level[..2].repeat(1_000_000)].concat();
    assert_mentions(refusal(Format::Postcard, &postcard_ending("spells", &column)), &["spells"]);
}
