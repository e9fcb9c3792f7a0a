//! The rules: boats that sail, and tow each other. Nothing here knows of bevy.

use ecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone)]
#[index(unique)]
pub struct Boat(pub &'static str);

/// Relative to the parent, if there is one.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone)]
pub struct Pos(pub f32);

#[derive(Component, Clone, Copy)]
#[component(clone)]
struct Speed(f32);

/// What a player can do. An order that makes no sense by the time it is played does nothing.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Launch {
        boat: Boat,
        speed: f32,
    },
    Tow {
        boat: Boat,
        by: Boat,
    },
    CastOff(Boat),
    /// What it tows goes down with it.
    Sink(Boat),
}

const ROPE: f32 = 2.0;

#[system(not = Parent)]
fn sail(pos: &mut Pos, speed: &Speed) {
    pos.0 += speed.0;
}

pub fn new_world() -> World {
    let mut world = World::new();
    world.add_systems(sail);
    world
}

pub fn step(world: &mut World, orders: &[Order]) -> Result<(), RunError> {
    for &order in orders {
        obey(world, order);
    }
    world.tick()
}

/// Gives `None` for an order that makes no sense.
fn obey(world: &mut World, order: Order) -> Option<()> {
    let find = |boat| world.lookup::<Boat, Entity>().get(boat);
    match order {
        Order::Launch { boat, speed } => {
            find(boat).is_none().then(|| world.spawn((boat, Pos(0.0), Speed(speed))))?;
        }
        Order::Tow { boat, by } => {
            let (boat, by) = (find(boat)?, find(by)?);
            world.set_parent(boat, by).ok()?;
            world.insert(boat, Pos(-ROPE)).ok()?;
        }
        Order::CastOff(boat) => {
            let boat = find(boat)?;
            let train = std::iter::once(boat).chain(world.ancestors(boat));
            let at = train.filter_map(|boat| Some(world.get::<Pos>(boat).ok()?.0)).sum();
            world.detach(boat).ok()?;
            world.insert(boat, Pos(at)).ok()?;
        }
        Order::Sink(boat) => world.despawn(find(boat)?).ok()?,
    }
    Some(())
}
