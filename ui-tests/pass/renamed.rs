//! `crate = path` on every macro. `::ecs` is this crate, so any use of it would fail.

extern crate ecs as renamed;

mod engine {
    pub(crate) use renamed as inner;
}

use engine::inner::prelude::*;

#[derive(Key)]
#[key(crate = renamed)]
enum Side {
    Buy = 2,
    Sell = 1,
}

#[derive(Component)]
#[component(crate = engine::inner)]
#[index(unique, crate = crate::engine::inner)]
struct Order(Side);

#[derive(Resource)]
#[resource(crate = ::renamed)]
struct Seen(u8);

#[derive(Bundle)]
#[bundle(crate = renamed)]
struct Placed(Order);

#[derive(Row)]
#[row(crate = renamed)]
struct Open<'a>(&'a mut Order);

#[derive(Param)]
#[param(crate = renamed)]
struct Book<'w>(Query<'w, Open<'static>>);

#[system(crate = renamed)]
fn sell(mut book: Book) {
    book.0.for_each(|open| open.0.0 = Side::Sell);
}

#[finalizer(with = Order, crate = renamed)]
fn count(mut seen: ResMut<Seen>) {
    seen.0 += 1;
}

fn main() {
    let mut world = World::new();
    world.insert_resource(Seen(0));
    world.add_finalizer(count);
    world.spawn(Placed(Order(Side::Buy)));
    world.run(sell).unwrap();
    assert!(world.lookup::<Order, Entity>().get(Order(Side::Sell)).is_some());
    world.clear();
    assert_eq!(world.resource::<Seen>().unwrap().0, 1);
}
