use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn first<'w>(scope: Scope<'w>) -> Option<&'w Pos> {
    let query = scope.query::<&Pos>();
    query.iter().next()
}

fn main() {}
