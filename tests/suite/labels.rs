//! Labels beside the ids in messages.

use crate::common::*;
use ecs::dynamic::{ComponentSpec, Schema, Value};
use ecs::prelude::*;
use std::fmt;

#[derive(Component)]
#[component(label)]
struct Name(String);

/// Its `Display` goes before its field's.
#[derive(Component)]
#[component(label, sparse)]
struct Badge(u8);

impl fmt::Display for Badge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no. {}", self.0)
    }
}

#[derive(Component)]
#[index(unique)]
struct Seat(u8);

#[test]
fn a_label_is_a_display_a_string_or_a_dynamic_value() {
    let (mut world, [ada]) = world_of([Name("Ada".into())]);
    assert_eq!(world.label(ada).unwrap(), "Ada");
    world.insert(ada, Badge(7)).unwrap();
    assert_eq!(world.label(ada).unwrap(), "no. 7");
    let alias =
        world.register_dynamic(ComponentSpec::new("Alias", Schema::String).label()).unwrap();
    world.insert_dynamic(ada, alias, Value::from("the Countess")).unwrap();
    assert_eq!(world.labelled("(1v1), 1v2, x1v1, 9v1"), r#"(1v1 "the Countess"), 1v2, x1v1, 9v1"#);
    world.despawn(ada).unwrap();
    assert_eq!([world.label(ada), world.label(world.resource_entity())], [None, None]);
}

#[test]
fn errors_and_printouts_show_labels() {
    let (mut world, [ada, _]) = world_of(["Ada", "Bob"].map(|name| (Name(name.into()), Seat(1))));
    let error = world.run(|_: Lookup<Seat, Entity>| ()).unwrap_err().to_string();
    assert!(error.contains(r#"entity 1v1 "Ada" is kept, and entity 2v1 "Bob" is"#), "{error}");

    let _seat = world.get_mut::<Seat>(ada).unwrap();
    assert!(world.claims().to_string().contains(r#"entity 1v1 "Ada""#));
    assert!(panic_message(|| drop(world.get::<Seat>(ada))).contains(r#"entity 1v1 "Ada""#));
    let _name = world.get_mut::<Name>(ada).unwrap();
    assert_eq!(world.label(ada), None);
    assert!(panic_message(|| drop(world.get::<Name>(ada))).contains("entity 1v1, at"));
}
