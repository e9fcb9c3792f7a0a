//! Listing a world, and reading and writing Rust types by id.

use ecs::dynamic::{Reflected as R, *};
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save)]
#[index(sorted)]
struct Health(u8);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Task {
    Rest,
    Follow(Entity),
    Dig { depth: f32, tools: Vec<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Count(u32),
    Job { task: Task },
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save, sparse)]
struct Mind {
    task: Task,
    next: Option<Task>,
    grudges: BTreeMap<Entity, i128>,
    motto: String,
    loose: Loose,
}

fn mind(rival: Entity) -> Mind {
    Mind {
        task: Task::Dig { depth: 0.1, tools: vec!["pick".into()] },
        next: None,
        grudges: [(rival, i128::MIN)].into(),
        motto: rival.to_string(),
        loose: Loose::Job { task: Task::Follow(rival) },
    }
}

fn fields<const N: usize>(fields: [(&str, R); N]) -> R {
    R::Struct(fields.map(|(name, value)| (name.into(), value)).into())
}

#[test]
fn a_saved_type_is_read_with_names_handles_and_choices() {
    let mut world = World::new();
    let rival = world.spawn(());
    let ada = world.spawn(mind(rival));
    let mut read = world.reflect(ada, world.register::<Mind>()).unwrap();
    let dig = fields([("depth", 0.1.into()), ("tools", R::List(vec!["pick".into()]))]);
    let choices = ["Rest", "Follow", "Dig"].map(String::from).into();
    let task = R::Variant { name: "Dig".into(), fields: Box::new(dig), choices };
    assert_eq!(read.field_mut("task").unwrap(), &task);
    assert_eq!(read.field_mut("grudges").unwrap(), &R::Map(vec![(rival.into(), i128::MIN.into())]));
    assert_eq!(read.field_mut("motto").unwrap(), &"1v1".into(), "text stays text");

    world.set_reflected(ada, world.register::<Mind>(), read).unwrap();
    assert_eq!(*world.get::<Mind>(ada).unwrap(), mind(rival));
}

#[test]
fn a_blank_is_the_plainest_value_of_its_place() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    enum Chain {
        Link(Box<Chain>),
        End,
    }
    let mut world = World::new();
    let ada = world.spawn((mind(world.resource_entity()), Chain::End));
    let id = world.register::<Mind>();
    let mut value = world.reflect(ada, id).unwrap();
    *value.field_mut("task").unwrap() = R::variant("Dig", R::Blank);
    *value.field_mut("next").unwrap() = R::Optional(Some(Box::new(R::Blank)));
    world.set_reflected(ada, id, value).unwrap();
    let Mind { task, next, .. } = world.get::<Mind>(ada).unwrap().clone();
    assert_eq!((task, next), (Task::Dig { depth: 0.0, tools: vec![] }, Some(Task::Rest)));

    let endless = world.set_reflected(ada, world.register::<Chain>(), R::Blank).unwrap_err();
    assert!(endless.to_string().contains("no end"), "{endless}");
}

#[test]
fn a_write_reaches_indexes_and_a_wrong_one_changes_nothing() {
    let mut world = World::new();
    let boss = world.spawn(());
    let ada = world.spawn((Health(5), mind(boss)));
    world.set_parent(ada, boss).unwrap();
    let (health, mind_id) = (world.register::<Health>(), world.register::<Mind>());
    assert_eq!(world.lookup::<Health, Entity>().find(Health(5)).count(), 1);
    world.set_reflected(ada, health, 9.into()).unwrap();
    assert!(world.lookup::<Health, Entity>().find(Health(9)).eq([ada]));

    let with_task = |task| {
        let mut value = world.reflect(ada, mind_id).unwrap();
        *value.field_mut("task").unwrap() = task;
        value
    };
    let too_deep = fields([("depth", 1e300.into()), ("tools", R::Blank)]);
    for (entity, id, value, complaint) in [
        (ada, health, 300.into(), "`Health`: invalid value: integer `300`, expected u8"),
        (ada, health, "nine".into(), "expected u8"),
        (ada, health, R::Opaque, "opaque"),
        (ada, mind_id, with_task(R::variant("Fly", R::Blank)), "unknown variant `Fly`"),
        (ada, mind_id, with_task(R::variant("Dig", too_deep)), "too large for an f32"),
        (ada, world.register::<Parent>(), ada.into(), "set_parent"),
        (boss, health, 1.into(), "has no `Health`"),
        (ada, World::new().register::<Health>(), 1.into(), "not a component of this world"),
    ] {
        let error = world.set_reflected(entity, id, value).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
    assert_eq!(*world.get::<Health>(ada).unwrap(), Health(9));
    assert_eq!(*world.get::<Mind>(ada).unwrap(), mind(boss));
    assert_eq!(world.parent(ada), Some(boss));
}

#[test]
fn an_unsaved_type_shows_the_fields_that_are_key_values() {
    #[derive(Component)]
    struct Sprite {
        r#type: Option<u8>,
        _pixels: std::sync::Mutex<u8>,
    }
    #[derive(Resource)]
    enum Phase {
        Won(&'static str),
    }
    let mut world = World::new();
    let ada = world.spawn(Sprite { r#type: Some(3), _pixels: 0.into() });
    world.insert_resource(Phase::Won("red"));
    let (sprite, phase) = (world.register::<Sprite>(), world.register::<Phase>());
    let kind = R::Optional(Some(Box::new(3_u8.into())));
    let read = world.reflect(ada, sprite).unwrap();
    assert_eq!(read, fields([("type", kind), ("_pixels", R::Opaque)]));
    assert_eq!(
        world.set_reflected(ada, sprite, read),
        Err(DynamicError::ReadOnly("Sprite".into()))
    );
    assert_eq!(world.reflect(world.resource_entity(), phase), Ok(R::variant("Won", "red".into())));
    assert!(world.reflect(ada, phase).is_err());
    assert!(world.reflect(world.resource_entity(), sprite).is_err());
}

#[test]
fn a_dynamic_component_is_reflected_by_its_schema() {
    let mut world = World::new();
    let spells = [Variant::new("Fizzle", []), Variant::new("Bolt", [Schema::U8, Schema::Bool])];
    let spell =
        world.register_dynamic(ComponentSpec::new("spell", Schema::Enum(spells.into()))).unwrap();
    let ada = world.spawn(());
    world.insert_dynamic(ada, spell, Value::Variant("Fizzle".into(), vec![])).unwrap();
    world.set_reflected(ada, spell, R::variant("Bolt", R::Blank)).unwrap();
    world.set_reflected(ada, spell, world.reflect(ada, spell).unwrap()).unwrap();
    for wrong in [R::Tuple(vec![256_u32.into(), true.into()]), R::List(vec![])] {
        assert!(world.set_reflected(ada, spell, R::variant("Bolt", wrong)).is_err());
    }
    assert_eq!(world.get_dynamic(ada, spell).unwrap().to_string(), "Bolt(0, false)");
}

#[test]
fn a_value_of_a_named_thread_is_reflected_there() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save, thread = "render")]
    struct Mesh(#[serde(serialize_with = "thread_name")] String);
    fn thread_name<S: serde::Serializer>(text: &str, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&format!("{text} on {}", std::thread::current().name().unwrap()))
    }
    let mut world = World::new();
    let (ada, mesh) = (world.spawn(Mesh("cube".into())), world.register::<Mesh>());
    world.set_reflected(ada, mesh, "ball".into()).unwrap();
    assert_eq!(world.reflect(ada, mesh), Ok("ball on render".into()));
}

#[test]
#[should_panic(expected = "Health")]
fn a_write_by_id_claims() {
    let mut world = World::new();
    let ada = world.spawn(Health(5));
    let _held = world.get::<Health>(ada);
    _ = world.set_reflected(ada, world.register::<Health>(), 1.into());
}

#[test]
fn a_world_lists_its_types_entities_and_indexes() {
    let mut world = World::new();
    let all = world.spawn_batch((0..4).map(Health)).to_vec();
    world.despawn(all[1]).unwrap();
    assert!(world.entities().eq([all[0], all[2], all[3]]));
    assert!(world.entities_from(all[3].index()).eq([all[3]]));
    let types = world.types().into_iter().map(|info| (info.name, info.is_writable));
    let built_in = [("Parent", false), ("Global", true), ("Disabled", true), ("Transient", false)];
    let expected = built_in.into_iter().chain([("Health", true)]);
    assert!(types.eq(expected.map(|(name, is_writable)| (name.into(), is_writable))));

    assert!(world.indexes().is_empty());
    world.lookup::<Health, Entity>();
    let [index] = &world.indexes()[..] else { panic!("there is one index") };
    assert_eq!((&*index.name, index.sorted, index.stats.unwrap().entries), ("Health", true, 3));
    assert_eq!((&*index.parts[0].name, &index.parts[0].schema), ("Health", &Schema::U8));
    assert!(world.drop_index(index.id).is_err(), "the index of a type stays");
    assert!(world.lookup_dynamic(index.id).unwrap().find(&[Value::U64(2)]).unwrap().eq([all[2]]));
}

/// Sets one field of a saved type.
fn edit<T: Component + Bundle>(value: T, path: &[&str], to: R) -> (Result<(), DynamicError>, T) {
    let mut world = World::new();
    let (ada, id) = (world.spawn(value), world.register::<T>());
    let mut tree = world.reflect(ada, id).unwrap();
    let root = if let R::Variant { fields, .. } = &mut tree { &mut **fields } else { &mut tree };
    *path.iter().fold(root, |part, name| part.field_mut(name).unwrap()) = to;
    (world.set_reflected(ada, id, tree), world.remove::<T>(ada).unwrap())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Route {
    goal: u8,
    #[serde(skip)]
    steps: Vec<u8>,
}

#[test]
fn an_edit_keeps_what_serde_skips() {
    #[derive(Default)]
    struct Texture(u32);
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Walker {
        speed: u8,
        #[serde(skip)]
        texture: Texture,
        routes: std::collections::HashMap<u8, Route>,
    }
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save)]
    enum Mood {
        Angry {
            level: u8,
            #[serde(skip)]
            since: u32,
        },
    }
    let routes = (0..20).map(|goal| (goal, Route { goal, steps: vec![goal] }));
    let walker = Walker { speed: 1, texture: Texture(7), routes: routes.clone().collect() };
    let (result, Walker { speed, texture, routes: kept }) = edit(walker, &["speed"], 2.into());
    assert_eq!((result, speed, texture.0, kept), (Ok(()), 2, 7, routes.collect()));

    let angry = |level| Mood::Angry { level, since: 9 };
    assert_eq!(edit(angry(1), &["level"], 2.into()), (Ok(()), angry(2)));
}

#[test]
fn an_edit_that_would_reset_a_deeper_field_is_refused() {
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save)]
    struct Walker {
        route: Route,
    }
    let walker = |goal, steps| Walker { route: Route { goal, steps } };
    let redirect = |steps| edit(walker(1, steps), &["route", "goal"], 2.into());
    assert_eq!(redirect(vec![]), (Ok(()), walker(2, vec![])));
    assert_eq!(
        redirect(vec![5]),
        (Err(DynamicError::WouldReset("Walker.route")), walker(1, vec![5]))
    );
}

#[test]
fn an_edit_that_might_reset_a_deeper_field_is_refused() {
    #[derive(Serialize, Deserialize)]
    struct Mute {
        goal: u8,
        #[serde(skip)]
        steps: u8,
    }
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Brief(Route);
    impl std::fmt::Debug for Brief {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "{:?}", self.0)
        }
    }
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Walker {
        speed: u8,
        mute: Mute,
        brief: Brief,
    }
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Slot<T> {
        item: T,
    }
    let mute = || Mute { goal: 1, steps: 5 };
    let walker =
        || Walker { speed: 1, mute: mute(), brief: Brief(Route { goal: 1, steps: vec![5] }) };
    for path in [&["speed"][..], &["mute", "goal"], &["brief", "goal"]] {
        let (result, Walker { mute, brief, .. }) = edit(walker(), path, 2.into());
        assert_eq!((result.is_ok(), mute.steps, brief.0.steps), (path == ["speed"], 5, vec![5]));
    }
    let (result, slot) = edit(Slot { item: mute() }, &["item", "goal"], 2.into());
    assert_eq!((result, slot.item.steps), (Err(DynamicError::WouldReset("Slot.item")), 5));
    assert_eq!(edit(Slot { item: Some(1_u8) }, &["item"], R::Optional(None)).1.item, None);
}

#[test]
fn a_skipped_field_that_deserialize_works_out_follows_the_edit() {
    #[derive(Deserialize)]
    struct Side {
        side: u32,
    }
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    #[component(save)]
    #[serde(from = "Side")]
    struct Square {
        side: u32,
        #[serde(skip)]
        area: u32,
    }
    impl From<Side> for Square {
        fn from(Side { side }: Side) -> Self {
            Self { side, area: side * side }
        }
    }
    let edited = edit(Square { side: 2, area: 4 }, &["side"], 3.into());
    assert_eq!(edited, (Ok(()), Square { side: 3, area: 9 }));
}

#[test]
fn a_map_that_repeats_a_key_is_refused() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Bag(std::collections::HashMap<u8, u32>);

    let mut world = World::new();
    let ada = world.spawn(Bag([(0, 500)].into()));
    let purse = ComponentSpec::new("purse", Schema::map(Schema::U8, Schema::U32));
    let purse = world.register_dynamic(purse).unwrap();
    world.insert_dynamic(ada, purse, Value::Map(vec![(0_u8.into(), 500_u32.into())])).unwrap();
    for id in [purse, world.register::<Bag>()] {
        let pair = (R::from(0_u8), R::from(500_u32));
        let repeated =
            world.set_reflected(ada, id, R::Map(vec![pair.clone(), (R::Blank, R::Blank)]));
        assert!(matches!(repeated, Err(DynamicError::Refused { .. })), "{repeated:?}");
        assert_eq!(world.reflect(ada, id), Ok(R::Map(vec![pair])));
    }
}

#[test]
fn an_alias_is_no_variant() {
    #[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
    enum Metal {
        #[serde(alias = "Ferrum", alias = "Steel")]
        Iron,
        #[serde(alias = "Aurum")]
        Gold(u8),
    }
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Stock(BTreeMap<Metal, Task>);

    let mut world = World::new();
    let ada = world.spawn(Stock([(Metal::Iron, Task::Rest), (Metal::Gold(0), Task::Rest)].into()));
    let Ok(R::Map(pairs)) = world.reflect(ada, world.register::<Stock>()) else { panic!("no map") };
    for pair in pairs {
        let (R::Variant { choices: metals, .. }, R::Variant { choices: tasks, .. }) = pair else {
            panic!("no variants")
        };
        assert_eq!([metals, tasks].concat(), ["Iron", "Gold", "Rest", "Follow", "Dig"]);
    }
}

#[test]
fn a_handle_is_known_by_its_type_alone() {
    /// It is spelled as a handle is, in every format.
    #[derive(Deserialize)]
    struct Version(u32, u32);
    impl Serialize for Version {
        fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            match to.is_human_readable() {
                true => to.serialize_str(&format!("{}v{}", self.0, self.1)),
                false => (self.0, self.1).serialize(to),
            }
        }
    }
    #[derive(Component, Serialize, Deserialize)]
    #[component(save)]
    struct Build(Version, Entity);

    let mut world = World::new();
    let maker = world.spawn(());
    let build = world.spawn(Build(Version(1, 1), maker));
    assert_eq!(
        world.reflect(build, world.register::<Build>()),
        Ok(R::Tuple(vec!["1v1".into(), maker.into()]))
    );
    assert_eq!(ron::to_string(&maker).unwrap(), "\"1v1\"");
}
