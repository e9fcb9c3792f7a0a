use ecs::prelude::*;

#[derive(Component)]
#[relation(on_despawn = cascade)]
struct Targets(Entity);

fn find(targets: Lookup<Targets>, orc: Entity) {
    targets.find(orc);
}

fn main() {}
