use ecs::prelude::*;

#[derive(Component)]
struct P<const N: u8>(u8);

#[index(key = (P<0>, P<1>, P<2>, P<3>, P<4>, P<5>, P<6>, P<7>, P<8>, P<9>, P<10>, P<11>, P<12>))]
struct Broken;

fn main() {}
