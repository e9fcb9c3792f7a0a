use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn walk(movers: Query<&mut Pos>) {
    for pos in &movers {
        pos.0 += 1;
    }
}

fn main() {}
