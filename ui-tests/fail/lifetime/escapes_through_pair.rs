use ecs::prelude::*;

#[derive(Component)]
struct Team(u8);

#[derive(Component)]
struct Pos(f32, f32);

#[index(key = Pos, spatial)]
struct Near;

fn main() {
    let world = World::new();
    let mut kept = Vec::new();
    world.lookup::<Near, &mut Team>().for_each_pair_mut(1.0, |one, _| kept.push(one));
}
