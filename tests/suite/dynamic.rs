//! Components and indexes that are registered at run time.

use crate::common::*;
use ecs::cmp::{ge, lt, ne};
use ecs::dynamic::*;
use ecs::prelude::*;

fn register(world: &mut World, name: &str, schema: Schema) -> ComponentId {
    world.register_dynamic(ComponentSpec::new(name, schema)).unwrap()
}

fn spawn_with(world: &mut World, id: ComponentId, value: Value) -> Entity {
    let entity = world.spawn(());
    world.insert_dynamic(entity, id, value).unwrap();
    entity
}

/// Three wizards with 3, 1 and 2 mana.
fn wizards() -> (World, ComponentId, [Entity; 3]) {
    let mut world = World::new();
    let mana = register(&mut world, "mana", Schema::F64);
    let entities = [3.0, 1.0, 2.0].map(|level| spawn_with(&mut world, mana, Value::F64(level)));
    (world, mana, entities)
}

fn find(world: &World, index: IndexId, prefix: &[Value]) -> Vec<Entity> {
    list(world.lookup_dynamic(index).unwrap().find(prefix).unwrap())
}

#[test]
fn a_component_is_found_by_name_read_written_and_removed() {
    let (mut world, mana, [wizard, ..]) = wizards();
    assert_eq!((world.component_id("mana"), world.component_id("rage")), (Some(mana), None));
    assert_eq!(world.components_of(wizard), Ok(vec![mana]));
    assert_eq!(world.set_dynamic(wizard, mana, Value::F64(4.0)), Ok(Value::F64(3.0)));
    world.insert(wizard, Tag).unwrap();
    assert_eq!(world.get_dynamic(wizard, mana), Ok(Value::F64(4.0)));
    assert_eq!(world.remove_dynamic(wizard, mana), Ok(Value::F64(4.0)));
    assert_mentions(world.get_dynamic(wizard, mana).unwrap_err(), &["has no `mana`"]);
    assert_mentions(world.remove_dynamic(wizard, mana).unwrap_err(), &["has no `mana`"]);
}

#[test]
fn a_name_is_registered_once() {
    let (mut world, ..) = wizards();
    let typed = world.register::<A>();
    assert_eq!((world.register::<A>(), world.component_id("A")), (typed, Some(typed)));
    for name in ["mana", "A"] {
        let again = world.register_dynamic(ComponentSpec::new(name, Schema::Bool));
        assert_eq!(again, Err(DynamicError::NameTaken(name.into())));
    }
}

#[test]
fn an_index_mixes_dynamic_and_rust_parts_and_filters() -> Result<(), Box<dyn std::error::Error>> {
    let (mut world, mana, all @ [three, one, two]) = wizards();
    let (level, alive) = (world.register::<A>(), world.register::<Tag>());
    let dead = register(&mut world, "dead", Schema::Tuple(vec![]));
    let spec = IndexSpec::new().key([mana, level]).sorted().unique().with([alive]).not([dead]);
    let index = world.declare_index(spec)?;
    assert!(world.index_stats_dynamic(index).is_none());
    for wizard in all {
        world.insert(wizard, (A(7), Tag))?;
    }
    assert_eq!(find(&world, index, &[Value::F64(3.0)]), [three]);

    world.get_mut::<A>(two)?.0 = 6;
    world.set_dynamic(two, mana, Value::F64(3.0))?;
    world.insert_dynamic(one, dead, Value::Tuple(vec![]))?;
    assert_eq!(find(&world, index, &[]), [two, three]);
    let lookup = world.lookup_dynamic(index)?;
    assert_eq!(lookup.get(&[Value::F64(3.0), Value::U64(6)])?, Some(two));
    assert_eq!((lookup.len(), lookup.rank(three)?), (2, Some(1)));
    Ok(())
}

#[test]
fn a_lookup_takes_comparisons_on_a_descending_part() {
    let (mut world, mana, [three, one, two]) = wizards();
    let index = world.declare_index(IndexSpec::new().desc(mana).sorted()).unwrap();
    let lookup = world.lookup_dynamic(index).unwrap();
    let passing = |comparisons: &[_]| list(lookup.find_where(&[], comparisons).unwrap());
    assert_eq!(passing(&[ge(Value::F64(2.0))]), [three, two]);
    assert_eq!(passing(&[lt(Value::F64(9.0)), ne(Value::F64(2.0))]), [three, one]);
}

#[test]
fn a_duplicate_fails_the_next_run_under_the_index_name() {
    let (mut world, mana, [kept, ..]) = wizards();
    let hidden = spawn_with(&mut world, mana, Value::F64(3.0));
    let index = world.declare_index(IndexSpec::new().name("wells").key([mana]).unique()).unwrap();
    assert_eq!(list(world.lookup_dynamic(index).unwrap().duplicates()), [(kept, hidden)]);
    let expected = Failure::Duplicate { index: "wells".into(), key: "3.0".into(), kept, hidden };
    assert_eq!(failures(world.tick()), [expected]);
}

#[test]
fn values_of_each_schema_order_as_their_rust_types_do() {
    let second = std::time::Duration::from_secs(1);
    let variant = |name: &str, fields: &[Value]| Value::Variant(name.into(), fields.into());
    let pair = |text: &str, flag: bool| Value::Tuple(vec![text.into(), flag.into()]);
    let option =
        Schema::Enum(vec![Variant::new("Without", []), Variant::new("Just", [Schema::I8])]);
    let ascending: [(Schema, [Value; 2]); 11] = [
        (Schema::Bool, [false.into(), true.into()]),
        (Schema::I8, [(-128).into(), 127.into()]),
        (Schema::U64, [255u64.into(), u64::MAX.into()]),
        (Schema::I128, [i128::MIN.into(), 0i128.into()]),
        (Schema::F32, [f32::INFINITY.into(), f32::NAN.into()]),
        (Schema::F64, [(-1.0).into(), (-0.0).into()]),
        (Schema::Char, ['z'.into(), 'é'.into()]),
        (Schema::Duration, [(second / 2).into(), second.into()]),
        (Schema::String, ["a".into(), "a\0".into()]),
        (Schema::Tuple(vec![Schema::String, Schema::Bool]), [pair("a", true), pair("ab", false)]),
        (option, [variant("Without", &[]), variant("Just", &[(-1).into()])]),
    ];
    for (schema, [low, high]) in ascending {
        let mut world = World::new();
        let part = register(&mut world, "part", schema);
        let [last, first] = [&high, &low].map(|value| spawn_with(&mut world, part, value.clone()));
        let index = world.declare_index(IndexSpec::new().key([part]).sorted()).unwrap();
        assert_eq!(find(&world, index, &[]), [first, last], "{low} < {high}");
        assert_eq!(find(&world, index, &[high]), [last]);
    }
}

#[test]
fn a_rust_component_is_looked_up_by_a_value_of_its_shape() {
    #[derive(Component)]
    struct Cargo(Entity, Option<i16>, Vec<String>);

    let (mut world, [owner]) = world_of([()]);
    let ship = world.spawn(Cargo(owner, Some(-2), vec!["tea".into()]));
    let index = world.declare_index(IndexSpec::new().key([world.register::<Cargo>()])).unwrap();
    let weight = Value::Variant("Some".into(), vec![Value::I64(-2)]);
    let key = [Value::Tuple(vec![owner.into(), weight, Value::List(vec!["tea".into()])])];
    assert_eq!(find(&world, index, &key), [ship]);
    world.despawn(owner).unwrap();
    assert_eq!(find(&world, index, &key), []);
}

#[test]
fn a_wrong_value_is_an_error_that_changes_nothing() {
    let (mut world, mana, [wizard, ..]) = wizards();
    let index = world.declare_index(IndexSpec::new().key([mana]).sorted().unique()).unwrap();
    let text = || Value::String("plenty".into());
    let inserted = world.insert_dynamic(wizard, mana, text()).err();
    let written = world.set_dynamic(wizard, mana, text()).err();
    let lookup = world.lookup_dynamic(index).unwrap();
    let errors = [
        inserted,
        written,
        lookup.get(&[text()]).err(),
        lookup.find(&[text()]).err(),
        lookup.find_where(&[], &[ge(text())]).err(),
    ];
    for error in errors {
        assert_mentions(error.unwrap(), &["`mana`", "F64", "plenty"]);
    }
    assert_eq!(world.get_dynamic(wizard, mana), Ok(Value::F64(3.0)));
}

#[test]
fn a_value_is_checked_all_the_way_down() {
    let misfits = [
        (Schema::U8, Value::U64(256)),
        (Schema::I8, Value::I64(-129)),
        (Schema::Tuple(vec![Schema::Bool; 2]), Value::Tuple(vec![true.into()])),
        (Schema::list(Schema::Bool), Value::List(vec![true.into(), 1.into()])),
        (Schema::set(Schema::Bool), Value::Set(vec![1.into()])),
        (Schema::map(Schema::Bool, Schema::Bool), Value::Map(vec![(true.into(), 1.into())])),
        (Schema::Enum(vec![Variant::new("On", [])]), Value::Variant("Off".into(), vec![])),
    ];
    for (schema, value) in misfits {
        assert!(schema.check(&value).is_err(), "{value} passed as {schema:?}");
    }
}

#[test]
fn a_call_that_the_index_cannot_answer_names_what_is_missing() {
    let (mut world, mana, [wizard, ..]) = wizards();
    let index = world.declare_index(IndexSpec::new().key([mana])).unwrap();
    let (lookup, key) = (world.lookup_dynamic(index).unwrap(), Value::F64(1.0));
    assert_mentions(lookup.find(&[key.clone(), key.clone()]).unwrap_err(), &["2 were given"]);
    assert_mentions(lookup.find_where(&[], &[ge(key.clone())]).unwrap_err(), &["`sorted`"]);
    assert_mentions(lookup.rank(wizard).unwrap_err(), &["`sorted`"]);
    assert_mentions(lookup.get(&[key]).unwrap_err(), &["`unique`"]);
}

#[test]
fn ids_of_another_world_or_of_a_rust_type_are_errors() {
    let ((mut home, foreign, _), (mut world, _, [wizard, ..])) = (wizards(), wizards());
    let spec = IndexSpec::new().key([foreign]);
    assert!(matches!(world.declare_index(spec.clone()), Err(IndexError::Unregistered(_))));
    let index = home.declare_index(spec).unwrap();
    assert_eq!(world.lookup_dynamic(index).err(), Some(DynamicError::ForeignIndex(index)));

    let refusals = [
        (foreign, DynamicError::ForeignComponent(foreign)),
        (world.register::<A>(), DynamicError::NotDynamic("A".into())),
    ];
    for (id, expected) in refusals {
        let errors = [
            world.insert_dynamic(wizard, id, Value::F64(0.0)).err(),
            world.set_dynamic(wizard, id, Value::F64(0.0)).err(),
            world.get_dynamic(wizard, id).err(),
            world.remove_dynamic(wizard, id).err(),
            world.plan().write_dynamic(id).err(),
        ];
        assert_eq!(list(errors), vec![Some(expected); 5]);
    }
}

#[test]
fn a_query_reads_writes_and_filters_under_the_ledger() -> Result<(), DynamicError> {
    let (mut world, mana, [three, one, two]) = wizards();
    let index = world.declare_index(IndexSpec::new().key([mana]).sorted()).unwrap();
    world.insert(one, A(8))?;
    world.insert(two, (A(9), Tag))?;
    assert_eq!(find(&world, index, &[]), [one, two, three]);

    let mut plan = world.plan();
    let (gain, level) = (plan.ask::<&A>(), plan.write_dynamic(mana)?);
    plan.without(world.register::<Tag>())?;
    let mut rows = plan.claim();
    for mut row in rows.iter_mut() {
        assert_eq!(row.value(level.read()), &Value::F64(1.0));
        assert!(row.set(&level, Value::Bool(true)).is_err());
        row.set(&level, f64::from(row.get(gain).0).into())?;
    }
    assert_mentions(panic_message(|| _ = world.get_dynamic(one, mana)), &["`mana`", file!()]);
    assert_mentions(panic_message(|| _ = world.lookup_dynamic(index)), &["`mana`", file!()]);
    drop(rows);
    assert_eq!(find(&world, index, &[]), [two, three, one]);
    Ok(())
}

/// A world with a component for each reason to refuse an index.
fn suspects() -> World {
    #[derive(Component)]
    struct Atomic(std::sync::atomic::AtomicU8);
    #[derive(Component)]
    struct Clock(std::time::Instant);
    #[derive(Component)]
    struct ClockAndSet(std::time::Instant, std::collections::HashSet<u8>);

    let mut world = World::new();
    let _ = (world.register::<A>(), world.register::<B>(), world.register::<Tag>());
    let _ = (world.register::<Atomic>(), world.register::<Clock>(), world.register::<Total>());
    world.register::<ClockAndSet>();
    register(&mut world, "set", Schema::set(Schema::U8));
    register(&mut world, "map", Schema::map(Schema::U8, Schema::U8));
    register(&mut world, "list", Schema::list(Schema::U8));
    register(&mut world, "text", Schema::String);
    for thread in ["render", "audio", "world"] {
        world.register_dynamic(ComponentSpec::new(thread, Schema::U8).thread(thread)).unwrap();
    }
    world
}

/// Declares a sorted, unique index whose lists are given as names. A refusal comes as its variant
/// and the first line of its message.
fn declare(key: &str, with: &str, not: &str) -> Result<IndexId, (String, String)> {
    let mut world = suspects();
    let ids =
        |names: &str| list(names.split_whitespace().map(|it| world.component_id(it).unwrap()));
    let spec = IndexSpec::new().key(ids(key)).with(ids(with)).not(ids(not)).sorted().unique();
    world.declare_index(spec).map_err(|error| {
        let before = |text: String, end| text.split(end).next().unwrap().to_owned();
        (before(format!("{error:?}"), '('), before(error.to_string(), '\n'))
    })
}

#[test]
fn each_refusal_names_the_part_and_the_cause() {
    let refusals = [
        (["Total", "", ""], "Unregistered", "`Total` is not a component"),
        (["A", "Total", ""], "Unregistered", "`with = Total` is not a component"),
        (["A", "", "Total"], "Unregistered", "`not = Total` is not a component"),
        (["Tag", "", ""], "NotData", "`Tag` is not data"),
        (["Clock", "", ""], "NotData", "`Clock` is not data"),
        (["A B A", "", ""], "Duplicate", "`A` is listed twice"),
        (["set", "", ""], "SetOrMap", "`set` holds a set or map"),
        (["map", "", ""], "SetOrMap", "`map` holds a set or map"),
        (["Atomic", "", ""], "Shared", "`Atomic` holds a shared value"),
        (["list", "", ""], "Unordered", "`list` has no order"),
        (["render audio", "", ""], "ThreadsDiffer", "`render` and `audio` live on two different"),
        (["world audio", "", ""], "ThreadsDiffer", "`world` and `audio` live on two different"),
        (["render text", "", ""], "StringOffThread", "`text` holds a string"),
        (["", "", ""], "UniqueWithoutKey", "the key is empty"),
        (["A", "", "A"], "NotIsKeyPart", "`not = A` names a key part"),
        (["A", "B", "B"], "NotIsWith", "`not = B` names something in `with`"),
    ];
    for ([key, with, not], expected, words) in refusals {
        let (variant, first_line) = declare(key, with, not).unwrap_err();
        assert_eq!(variant, expected);
        assert_mentions(first_line, &[words]);
    }
    for allowed in ["render A", "world text"] {
        declare(allowed, "audio", "Tag").unwrap();
    }
}

#[test]
fn of_several_refusals_the_first_listed_wins() {
    let winners = [
        (["Tag", "", "Total"], "Unregistered"),
        (["A A Tag", "", ""], "NotData"),
        (["set set", "", ""], "Duplicate"),
        (["Atomic set", "", ""], "SetOrMap"),
        (["list Atomic", "", ""], "Shared"),
        (["render audio list", "", ""], "Unordered"),
        (["text render audio", "", ""], "ThreadsDiffer"),
        (["text render", "", "text"], "StringOffThread"),
        (["", "B", "B"], "UniqueWithoutKey"),
        (["A", "B", "B A"], "NotIsKeyPart"),
        // The exception: these two are more exact than `NotData`.
        (["ClockAndSet", "", ""], "SetOrMap"),
        (["Tag Atomic", "", ""], "Shared"),
    ];
    for ([key, with, not], expected) in winners {
        assert_eq!(declare(key, with, not).unwrap_err().0, expected, "key = ({key})");
    }
}
