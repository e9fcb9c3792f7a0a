use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

type Place = Pos;
type Movers<'w> = Query<'w, &'static mut Place>;

#[system]
fn chase(prey: Query<&Pos>, hunters: Movers) {}

fn main() {}
