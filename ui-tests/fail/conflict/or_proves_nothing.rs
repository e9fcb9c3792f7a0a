use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);
#[derive(Component)]
struct Alive;
#[derive(Component)]
struct Dead;

#[system]
fn chase(a: Query<&mut Pos, Without<Alive>>, b: Query<&mut Pos, Or<(With<Alive>, With<Dead>)>>) {}

fn main() {}
