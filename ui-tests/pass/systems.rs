//! Every form of system, and parameters that are proved apart.

use ecs::prelude::*;
use std::num::ParseIntError;

#[derive(Component)]
#[index(sorted)]
struct Pos(i32);
#[derive(Component)]
struct Red;
#[derive(Component)]
struct Blue;
#[derive(Resource)]
struct Step(i32);

#[index(key = Pos, with = Red)]
struct Reds;

type Fallible = Result<(), Box<dyn std::error::Error>>;

#[system(with = Red)]
fn early_return(Pos(x): &mut Pos) {
    if *x > 100 {
        return;
    }
    *x += 1;
}

#[system(not = Blue, order = Pos)]
fn fallible(pos: &mut Pos, step: Res<Step>) -> Result<(), ParseIntError> {
    pos.0 += "1".parse::<i32>()? * step.0;
    Ok(())
}

#[system(parallel)]
fn aliased<'a>(pos: &'a mut Pos, _: Option<&Red>, _: Option<Res<'a, Step>>) -> Fallible {
    pos.0 = u8::try_from(pos.0)?.into();
    Ok(())
}

#[system]
fn opaque_error(_: Entity) -> Result<(), impl std::fmt::Display> {
    Ok::<(), String>(())
}

#[system(with = Red)]
fn inner_attribute(mut pos: &Pos, #[cfg(any())] gone: Missing) {
    #![allow(unused_assignments, unused_variables)]
    pos = &Pos(0);
}

#[system(with = Blue, not = Red)]
fn diverges(_: Entity) -> ! {
    unreachable!()
}

#[system]
fn apart(
    _: Query<&mut Pos, (Without<Red>, Without<Blue>)>,
    _: Query<&Pos, Or<(With<Red>, With<Blue>)>>,
    _: Lookup<Reds>,
    _: Query<Has<Pos>, With<Pos>>,
) {
}

#[system(not = Red)]
fn row_apart(_: &mut Pos, _: Rekey<Reds>) {}

#[system]
fn exclusive(world: &mut World) {
    world.spawn(Pos(0));
}

#[system]
fn has_step(step: Option<Res<Step>>) -> bool {
    step.is_some()
}

type Answer = bool;

#[system]
fn aliased_condition() -> Answer {
    true
}

struct Game;

impl Game {
    #[system(with = Red)]
    fn associated(_: &Pos) {}
}

#[finalizer(with = Red)]
fn fallible_finalizer(_: &Pos, _: Cause, _: Commands) -> Fallible {
    Ok(())
}

fn main() {
    let mut world = World::new();
    world.insert_resource(Step(10));
    world.add_finalizer(fallible_finalizer);
    let red = world.spawn((Pos(0), Red));
    let by = 100;
    world.add_systems((early_return, fallible.run_if(has_step), aliased, opaque_error));
    world.add_systems((inner_attribute, diverges, apart, row_apart, Game::associated));
    world.add_systems((move |pos: &mut Pos| pos.0 += by, exclusive.run_if(aliased_condition)));
    world.tick().unwrap();
    assert_eq!(world.get::<Pos>(red).unwrap().0, 111);

    let mut pos = Pos(0);
    early_return(&mut pos);
    assert!(aliased(&mut pos, None, None).is_ok() && pos.0 == 1);
    exclusive(&mut world);
}
