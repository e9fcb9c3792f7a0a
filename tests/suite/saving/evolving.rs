//! Files that outlive the types that wrote them.

use super::format::{BINARY, Format, JSON, RON};
use crate::common::{assert_mentions, panic_message};
use ecs::dynamic::{ComponentSpec, Schema};
use ecs::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::borrow::Cow;
use std::fmt::Debug;

macro_rules! types {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

types! {
    #[derive(Component)] #[component(save, name = "Troop")] struct Unit<T> { stats: Vec<T> }
    struct Stats { hp: u32, gold: u32 }
    #[derive(Component)] #[component(save)] struct Morale(u8);
    #[derive(Component)] #[component(save)] struct Slot<T>(T);
}

trait Data: Debug + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}
impl<T: Debug + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data
    for T
{
}

/// What a file of the old value gives a program that has the new type.
fn reloaded<New: Data>(format: Format, old: impl Data) -> Result<New, SaveError> {
    let (mut before, mut after) = (World::new(), World::new());
    let entity = before.spawn(Unit { stats: vec![old] });
    after.register::<Unit<New>>();
    format.load(&mut after, &format.save(&before).unwrap())?;
    Ok(after.get::<Unit<New>>(entity).unwrap().stats[0].clone())
}

/// Only a format that is not known to go by names may refuse.
#[track_caller]
fn assert_becomes<New: Data>(old: impl Data, new: New) {
    for format in Format::every() {
        match reloaded::<New>(format, old.clone()) {
            Err(error) if !format.is_faithful() => {
                assert_mentions(error, &["`Troop`"]);
            }
            loaded => assert_eq!(loaded, Ok(new.clone()), "{format:?}"),
        }
    }
}

#[track_caller]
fn assert_refused<New: Data>(old: impl Data) {
    for format in Format::every() {
        assert_mentions(reloaded::<New>(format, old.clone()).unwrap_err(), &["`Troop`"]);
    }
}

const STATS: Stats = Stats { hp: 100, gold: 7 };

#[test]
fn fields_follow_their_names() {
    types! {
        struct Swapped { gold: u32, hp: u32 }
        struct Fewer { gold: u32 }
        struct More { #[serde(default)] mana: u32, hp: u32, gold: u32, pet: Option<Entity> }
        struct Renamed { #[serde(alias = "hp")] health: u32, gold: u32 }
        struct Demanding { hp: u32, gold: u32, mana: u32 }
    }
    assert_becomes(STATS, Swapped { gold: 7, hp: 100 });
    assert_becomes(STATS, Fewer { gold: 7 });
    assert_becomes(STATS, More { mana: 0, hp: 100, gold: 7, pet: None });
    assert_becomes(STATS, Renamed { health: 100, gold: 7 });
    assert_refused::<Demanding>(STATS);
}

#[test]
fn a_retyped_field_keeps_its_value_or_is_refused() {
    types! {
        struct Signed { hp: i32, gold: i64 }
        struct Worded { hp: String, gold: u32 }
    }
    assert_becomes(STATS, Signed { hp: 100, gold: 7 });
    assert_refused::<Signed>(Stats { hp: u32::MAX, gold: 7 });
    assert_refused::<Worded>(STATS);
    assert_refused::<u32>(-1);
    assert_refused::<u32>(1.5_f32);
    assert_refused::<(u8, u8)>((1_u8, 2_u8, 3_u8));
    assert_refused::<(u8, u8, u8)>((1_u8, 2_u8));
}

#[test]
fn variants_follow_their_names() {
    types! {
        enum Before { Rest, Walk(u8), Fly }
        enum After { Swim(u8), Walk(u8), Rest }
    }
    assert_becomes((Before::Rest, Before::Walk(2)), (After::Rest, After::Walk(2)));
    assert_refused::<After>(Before::Fly);
}

mod first {
    use super::*;
    types! { #[derive(Component)] #[component(save)] pub struct Health(pub u8); }
}

mod second {
    use super::*;
    types! {
        #[derive(Component)] #[component(save, was = first::Health)] pub struct Health(pub u16);
    }

    impl From<first::Health> for Health {
        fn from(old: first::Health) -> Self {
            Self(u16::from(old.0) * 10)
        }
    }
}

types! {
    #[derive(Component)] #[component(save, was = (first::Health, second::Health))]
    struct Health { now: u16, most: u16 }
}

impl From<second::Health> for Health {
    fn from(old: second::Health) -> Self {
        Self { now: old.0, most: 1000 }
    }
}

fn world_of<B: Bundle>(bundles: impl IntoIterator<Item = B>) -> World {
    let mut world = World::new();
    world.spawn_batch(bundles);
    world
}

fn healths(format: Format, file: &[u8]) -> Vec<u16> {
    let mut world = World::new();
    world.register::<Health>();
    format.load(&mut world, file).unwrap();
    world.query::<&Health>().iter().map(|health| health.now).collect()
}

#[test]
fn each_earlier_form_is_upgraded_through_the_later_ones() {
    let worlds = [
        world_of([1, 2].map(first::Health)),
        world_of([10, 20].map(second::Health)),
        world_of([10, 20].map(|now| Health { now, most: 1000 })),
    ];
    for world in worlds {
        for format in Format::every().filter(|format| format.is_faithful()) {
            assert_eq!(healths(format, &format.save(&world).unwrap()), [10, 20], "{format:?}");
        }
    }
}

#[test]
fn a_dynamic_component_has_earlier_forms_too() {
    let (mut old, mut new) = (World::new(), World::new());
    let mana = old.register_dynamic(ComponentSpec::new("mana", Schema::U8).save()).unwrap();
    let entity = old.spawn(());
    old.insert_dynamic(entity, mana, 3_u8.into()).unwrap();
    let spec = ComponentSpec::new("mana", Schema::String).save();
    let mana = new.register_dynamic(spec.was(Schema::U8, |old| format!("{old}!").into())).unwrap();
    let mut file = BINARY.save(&old).unwrap();
    for _ in 0..2 {
        BINARY.load(&mut new, &file).unwrap();
        assert_eq!(new.get_dynamic(entity, mana).unwrap(), "3!".into());
        file = BINARY.save(&new).unwrap();
    }
}

fn version_one(name: &str, values: &str) -> Vec<u8> {
    let table = format!(r#"{{"entities":[[1,1]],"values":{{"{name}":{values}}}}}"#);
    format!(
        r#"{{"version":1,"tables":[{table}],"resources":{{}},"free":[],"retired":[],"delicate":0}}"#
    )
    .into()
}

#[test]
fn version_one_holds_the_first_form() {
    assert_eq!(healths(Format::Json, &version_one("Health", "[3]")), [30]);
}

#[test]
fn a_form_from_a_newer_program_is_refused() {
    let file = BINARY.save(&world_of([Health { now: 1, most: 1 }])).unwrap();
    let error = BINARY.load(&mut world_of([second::Health(1)]), &file).unwrap_err();
    assert_mentions(error, &["`Health`", "form 3", "newer"]);
}

#[test]
fn a_type_that_no_longer_exists_can_be_skipped() {
    let old = world_of([(Morale(1), Unit { stats: vec![STATS] }, first::Health(2))]);
    for format in Format::every() {
        let (file, mut new) = (format.save(&old).unwrap(), world_of([Morale(0)]));
        new.ignore_saved("Health");
        assert_mentions(format.load(&mut new, &file).unwrap_err(), &["`Troop`", "ignore_saved"]);
        new.ignore_saved("Troop");
        // A type that the world has is never lost.
        new.ignore_saved("Morale");
        format.load(&mut new, &file).unwrap();
        assert_eq!(new.query::<&Morale>().single().unwrap(), &Morale(1));
    }
}

#[test]
fn an_instance_of_a_generic_type_can_be_named() {
    let old = world_of([(Slot(1_u8), Slot(2_u16))]);
    let under_its_former_name = RON.save(&old).unwrap();
    let id = old.register_as::<Slot<u8>>("Ammo#2");
    assert_eq!((old.component_id("Ammo#2"), old.component_id("Slot<u8>")), (Some(id), None));
    let file = RON.save(&old).unwrap();
    assert_mentions(String::from_utf8_lossy(&file), &["Ammo", "Slot<u16>"]);
    RON.load(&mut World::new(), &file).unwrap_err();

    for file in [file, under_its_former_name] {
        let mut new = World::new();
        new.register_as::<Slot<u8>>("Ammo#2");
        new.register::<Slot<u16>>();
        RON.load(&mut new, &file).unwrap();
        assert_eq!(new.query::<(&Slot<u8>, &Slot<u16>)>().single().unwrap(), (&Slot(1), &Slot(2)));
    }
    assert_mentions(panic_message(|| _ = old.register_as::<Slot<u8>>("Other")), &["Ammo", "Other"]);
}

#[test]
fn a_generic_name_loads_with_or_without_its_lifetimes() {
    for name in ["Slot<Cow<str>>", "Slot<Cow<'_, str>>"] {
        let mut world = world_of([Slot(Cow::from("before"))]);
        JSON.load(&mut world, &version_one(name, r#"["moo"]"#)).unwrap();
        assert_eq!(world.query::<&Slot<Cow<'static, str>>>().single().unwrap().0, "moo");
    }
}

#[test]
fn a_field_that_is_written_but_not_read_is_the_types_own_choice() {
    types! { struct Cached { id: u8, #[serde(skip_deserializing)] hits: u8 } }
    assert_becomes(Cached { id: 1, hits: 9 }, Cached { id: 1, hits: 0 });
}
