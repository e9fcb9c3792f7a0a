//! The stated limits: what is at one works, and what is past it is refused by name.

use crate::common::*;
use crate::world::Hinted;
use ecs::dynamic::*;
use ecs::prelude::*;

#[test]
fn a_batch_that_promises_too_many_entities_is_refused_before_it_allocates() {
    let mut world = World::new();
    for promised in [1 << 31, usize::MAX] {
        let batch = Hinted(std::iter::repeat(A(0)), (promised, None));
        assert_mentions(panic_message(|| _ = world.spawn_batch(batch)), &["2147483647 entities"]);
        assert!(world.is_empty());
    }
    world.spawn(A(1));
    assert_eq!(list(&world.query::<&A>()), [&A(1)]);
}

#[test]
fn a_key_has_at_most_twelve_parts() {
    let (mut world, [entity]) = world_of([()]);
    let parts = list((0..13).map(|number| {
        let part = world.register_dynamic(ComponentSpec::new(format!("p{number}"), Schema::U64));
        world.insert_dynamic(entity, *part.as_ref().unwrap(), Value::U64(7)).unwrap();
        part.unwrap()
    }));
    let mut declare = |count| world.declare_index(IndexSpec::new().key(parts[..count].to_vec()));
    assert_mentions(declare(13).unwrap_err(), &["more than 12 parts"]);
    let widest = declare(12).unwrap();
    let key = vec![Value::U64(7); 12];
    assert_eq!(list(world.lookup_dynamic(widest).unwrap().find(&key).unwrap()), [entity]);
}

#[test]
fn a_key_may_be_as_long_as_it_likes() {
    #[derive(Component)]
    #[index(sorted, unique)]
    struct Essay(String);

    let essay = |ending| Essay("word ".repeat(20_000) + ending);
    let (world, [second, first]) = world_of([essay("b"), essay("a")]);
    let essays = world.lookup::<Essay, Entity>();
    assert_eq!((list(essays.iter()), essays.get(essay("b"))), (vec![first, second], Some(second)));
}

#[test]
fn a_schema_nests_only_so_deep() {
    let nested = |depth| {
        let schema = (1..depth).fold(Schema::Bool, |inner, _| Schema::Tuple(vec![inner]));
        World::new().register_dynamic(ComponentSpec::new("onion", schema))
    };
    assert!(nested(Schema::MAX_DEPTH).is_ok());
    assert_mentions(nested(Schema::MAX_DEPTH + 1).unwrap_err(), &["`onion`", "32 deep"]);
}

#[test]
fn a_world_runs_on_one_to_1024_threads() {
    let mut world = World::new();
    world.set_threads(1024);
    for count in [0, 1025] {
        assert_mentions(panic_message(|| world.set_threads(count)), &["1 to 1024 threads"]);
    }
    assert_eq!(world.threads(), 1024);
}

#[test]
fn hundreds_of_components_and_indexes_do_not_disturb_each_other() {
    let (mut world, [entity]) = world_of([()]);
    let indexed = list((0..200).map(|number| {
        let part = world.register_dynamic(ComponentSpec::new(format!("c{number}"), Schema::Bool));
        let part = part.unwrap();
        let index = world.declare_index(IndexSpec::new().key([part])).unwrap();
        world.insert_dynamic(entity, part, false.into()).unwrap();
        assert_eq!(world.lookup_dynamic(index).unwrap().len(), 1);
        (part, index, number % 3 == 0)
    }));
    for &(part, _, flag) in &indexed {
        world.set_dynamic(entity, part, flag.into()).unwrap();
    }
    for (_, index, flag) in indexed {
        let lookup = world.lookup_dynamic(index).unwrap();
        assert_eq!(list(lookup.find(&[flag.into()]).unwrap()), [entity]);
    }
}
