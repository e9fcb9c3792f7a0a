use ecs::prelude::*;

#[derive(Resource)]
struct Time(f32);

fn add(world: &mut World) {
    world.add_systems((|| ()).run_if(|time: Res<Time>| time.0));
}

fn main() {}
