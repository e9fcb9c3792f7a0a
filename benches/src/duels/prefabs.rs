//! Copies of a prefab, against bevy's cloning.

use super::Duel;
use bevy_ecs::entity::{EntityCloner, EntityHashMap};
use bevy_ecs::hierarchy::ChildOf;
use ecs::prelude::*;
use peers::{Step, filling};

const COPIES: usize = 5_000;

macro_rules! parts {
    ($($item:item)*) => {
        mod ours {
            use ecs::prelude::*;
            $(#[derive(Component, Clone, Copy)] #[component(clone)] $item)*
            #[derive(Component, Clone, Copy)] #[component(clone)] pub struct Guards(pub Entity);
        }

        mod theirs {
            use bevy_ecs::prelude::*;
            $(#[derive(Component, Clone, Copy)] $item)*
            #[derive(Component, Clone, Copy)] pub struct Guards(#[entities] pub Entity);
        }
    };
}
parts! {
    #[allow(dead_code)] pub struct Transform(pub [f32; 16]);
    #[allow(dead_code)] pub struct Velocity(pub [f32; 3]);
    pub struct Health(pub u32);
}

/// The checksum is the health of all hulls, and how many turrets guard their own.
fn ours(turrets: usize) -> Step {
    use ours::*;
    let fill = move |world: &mut World| {
        let hull = world.spawn((Transform([1.0; 16]), Velocity([1.0; 3]), Health(7)));
        for _ in 0..turrets {
            let turret = world.spawn((Transform([1.0; 16]), Guards(hull)));
            world.set_parent(turret, hull).unwrap();
        }
        let prefab = world.scene([hull]).unwrap();
        (0..COPIES).for_each(|_| drop(world.spawn_scene(&prefab)));
    };
    filling(World::new, fill, |world| {
        let health: u32 = world.query::<&Health>().iter().map(|health| health.0).sum();
        let guards = world.query::<(&Guards, &Parent)>();
        u64::from(health) + guards.iter().filter(|row| row.0.0 == row.1.0).count() as u64
    })
}

/// One cloner and one map serve every copy.
fn theirs(turrets: usize) -> Step {
    use bevy_ecs::world::World;
    use theirs::*;
    let fill = move |world: &mut World| {
        let hull = world.spawn((Transform([1.0; 16]), Velocity([1.0; 3]), Health(7))).id();
        for _ in 0..turrets {
            world.spawn((Transform([1.0; 16]), Guards(hull), ChildOf(hull)));
        }
        let mut builder = EntityCloner::build_opt_out(world);
        builder.linked_cloning(turrets > 0);
        let (mut cloner, mut map) = (builder.finish(), EntityHashMap::new());
        for _ in 0..COPIES {
            map.clear();
            map.insert(hull, world.spawn_empty().id());
            cloner.clone_entity_mapped(world, hull, &mut map);
        }
    };
    filling(World::new, fill, |world| {
        let health: u32 = world.query::<&Health>().iter(world).map(|health| health.0).sum();
        let mut guards = world.query::<(&Guards, &ChildOf)>();
        u64::from(health) + guards.iter(world).filter(|row| row.0.0 == row.1.0).count() as u64
    })
}

pub fn features() -> Vec<Duel> {
    let duel = |(size, turrets)| {
        let name = format!("5,000 copies of a prefab of {size}");
        Duel::new(name, "bevy's `EntityCloner`", move || [ours(turrets), theirs(turrets)])
    };
    [("one entity", 0), ("five entities", 4)].map(duel).into()
}
