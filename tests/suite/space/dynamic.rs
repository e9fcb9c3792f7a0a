//! Spatial indexes that are declared at run time.

use super::{Pos, at};
use crate::common::*;
use ecs::dynamic::{ComponentSpec, IndexError, IndexSpec, Schema, Value};
use ecs::prelude::*;

fn point(x: impl Into<Value>, y: impl Into<Value>) -> Value {
    Value::Tuple(vec![x.into(), y.into()])
}

#[test]
fn dynamic_points_and_boxes_are_places() {
    let mut world = World::new();
    let corner = Schema::Tuple(vec![Schema::I16; 2]);
    let tile = world.register_dynamic(ComponentSpec::new("tile", corner.clone())).unwrap();
    let area = world.register_dynamic(ComponentSpec::new("area", Schema::aabb(corner))).unwrap();
    let [tiles, areas] =
        [tile, area].map(|id| world.declare_index(IndexSpec::new().key([id]).spatial()).unwrap());
    let [one, other] = [-3, 1].map(|x| {
        let entity = world.spawn(());
        world.insert_dynamic(entity, tile, point(x, 4)).unwrap();
        world.insert_dynamic(entity, area, point(point(x, 0), point(x + 4, 1))).unwrap();
        entity
    });

    let tiles = world.lookup_dynamic(tiles).unwrap();
    assert_eq!(list(tiles.nearest(&point(1, 7), 5.0).unwrap()), [(3.0, other), (5.0, one)]);
    assert_eq!(list(tiles.near(&point(-2.5, 4.0), 0.5).unwrap()), [one]);
    let areas = world.lookup_dynamic(areas).unwrap();
    assert_eq!(list(areas.pairs(0.0).unwrap()).len(), 1);
    assert_eq!(list(areas.in_box(&point(2, 1), &point(9, 9)).unwrap()), [other]);
    assert_eq!(
        list(areas.ray(&point(7, 0), &point(-1, 0), 6.0).unwrap()),
        [(2.0, other), (6.0, one)]
    );
}

#[test]
fn a_wrong_spec_is_refused_by_name() {
    let mut world = World::new();
    let (pos, a) = (world.register::<Pos>(), world.register::<A>());
    let mut dynamic =
        |name, schema| world.register_dynamic(ComponentSpec::new(name, schema)).unwrap();
    let mixed = dynamic("mixed", Schema::Tuple(vec![Schema::F32, Schema::F64]));
    let wide = dynamic("wide", Schema::Tuple(vec![Schema::I64; 2]));
    let four = dynamic("four", Schema::Tuple(vec![Schema::F32; 4]));
    let (tags, more) =
        (dynamic("tags", Schema::list(Schema::U8)), dynamic("more", Schema::set(Schema::U8)));

    let spatial = |key: &[_]| IndexSpec::new().key(key.to_vec()).spatial();
    let refusals: [(_, fn(_) -> _, _); _] = [
        (spatial(&[pos, a]), IndexError::NotAPlace, "`A`"),
        (spatial(&[mixed]), IndexError::NotAPlace, "`mixed`"),
        (spatial(&[wide]), IndexError::NotAPlace, "`wide`"),
        (spatial(&[four]), IndexError::NotAPlace, "`four`"),
        (spatial(&[]), IndexError::NotAPlace, "empty"),
        (spatial(&[pos]).sorted(), IndexError::SpatialWith, "`sorted`"),
        (spatial(&[pos]).unique(), IndexError::SpatialWith, "`unique`"),
        (spatial(&[]).each(tags).key([pos]), IndexError::SpatialWith, "`each(tags)`"),
        (IndexSpec::new().each(tags).each(more), IndexError::EachTwice, "`each(more)`"),
        (IndexSpec::new().each(a), IndexError::NotData, "`each(A)`"),
    ];
    for (spec, cause, name) in refusals {
        let error = world.declare_index(spec).unwrap_err();
        assert_eq!(error, cause(error.to_string()));
        assert_mentions(error, &[name]);
    }
}

#[test]
fn a_wrong_call_or_value_is_an_error_that_names_it() {
    let (mut world, _) = world_of([(A(0), at(0.0, 0.0))]);
    let key = [world.register::<A>(), world.register::<Pos>()];
    let plain = world.declare_index(IndexSpec::new().key(key)).unwrap();
    let armies = world.declare_index(IndexSpec::new().name("armies").key(key).spatial()).unwrap();
    let (plain, armies) =
        (world.lookup_dynamic(plain).unwrap(), world.lookup_dynamic(armies).unwrap());
    let (side, origin) = (armies.among(&[0_u32.into()]).unwrap(), point(0, 0));

    assert_mentions(plain.near(&origin, 1.0).err().unwrap(), &["(A, Pos)", "`spatial`"]);
    assert_mentions(armies.near(&origin, 1.0).err().unwrap(), &["armies", "`among`"]);
    assert_mentions(armies.among(&["red".into()]).unwrap_err(), &["`A`", "red"]);
    assert_mentions(armies.find(&[]).unwrap_err(), &["armies", "spatial"]);
    assert_mentions(armies.get(&[]).unwrap_err(), &["armies", "spatial"]);
    assert_mentions(side.ray(&origin, &origin, 1.0).err().unwrap(), &["armies", "boxes"]);
    for wrong in [Value::F64(1.0), point(1, "up"), point(1, point(2, 3))] {
        assert_mentions(side.near(&wrong, 1.0).err().unwrap(), &["armies", "Tuple of 2 numbers"]);
    }
    assert_eq!((armies.len(), armies.duplicates().len()), (1, 0));
}
