//! Our world, as bevy's.

use crate::state::{Aim, Census, Effects, Of, Prefab, Prefabs, Shared, Tiles, Work};
use crate::trees::Trees;
use bevy_ecs::prelude::*;
use colony::Result;
use colony::rules::combat::{Reload, Target, Weapon};
use colony::rules::economy::{Cargo, Deposit, Depot, Errand, Stock};
use colony::rules::map::{Footprint, Kind, Pos, Team};
use colony::rules::movement::{Goal, Push, Speed};
use colony::rules::status::{Burning, Chilled};
use colony::rules::units::Health;
use ecs::Tick;
use std::collections::HashMap;

fn value<T: ecs::Component + Copy>(ours: &ecs::World, entity: ecs::Entity) -> Option<T> {
    ours.get::<T>(entity).ok().map(|value| *value)
}

pub fn world(ours: &ecs::World) -> Result<World> {
    let mut world = World::new();
    world.insert_resource(Shared(*ours.resource::<Tick>().ok_or("no clock")?));
    world.insert_resource(Shared(*ours.resource::<Stock>().ok_or("no stock")?));
    world.insert_resource(prefabs()?);
    world.init_resource::<Trees>();
    let (mut census, mut tiles) = (Census::default(), Tiles::default());
    let twins: HashMap<_, _> = ours.entities().map(|own| (own, world.spawn_empty().id())).collect();
    for own in ours.entities() {
        let mut twin = world.entity_mut(twins[&own]);
        macro_rules! copy {
            ($($type:ty),*) => {$(value::<$type>(ours, own).map(|value| twin.insert(Of(value)));)*};
        }
        copy!(
            Pos, Team, Kind, Health, Speed, Goal, Push, Weapon, Reload, Cargo, Deposit, Depot,
            Footprint
        );
        value::<Target>(ours, own).map(|target| twin.insert(Aim(target.0.map(|own| twins[&own]))));
        value::<Errand>(ours, own).map(|errand| twin.insert(Work(errand.0.map(|own| twins[&own]))));
        ours.parent(own).map(|parent| twin.insert(ChildOf(twins[&parent])));
        value::<Footprint>(ours, own).inspect(|footprint| tiles.set(footprint, true));
        if let (Some(team), Some(kind), true) =
            (value(ours, own), value(ours, own), ours.has::<Health>(own))
        {
            *census.of(team, kind) += 1;
            let burns_until = value::<Burning>(ours, own).map(|effect| effect.until.0);
            let chilled_until = value::<Chilled>(ours, own).map(|effect| effect.until.0);
            twin.insert(Effects { burns_until, chilled_until });
        }
    }
    world.insert_resource(census);
    world.insert_resource(tiles);
    Ok(world)
}

/// The numbers of `prefabs.ron`, in the order of the kinds.
fn prefabs() -> Result<Prefabs> {
    let mut ours = colony::rules::empty_world()?;
    let scenes = ours.resource::<colony::rules::prefabs::Prefabs>().ok_or("no prefabs")?.clone();
    let kinds =
        [Kind::Worker, Kind::Spearman, Kind::Archer, Kind::Bomber, Kind::Frostmage, Kind::Outpost];
    let prefab = |kind| {
        ours.clear();
        scenes.order(kind, Team::Amber, glam::Vec2::ZERO)(&mut ours);
        let root = ours.entities().find(|&own| ours.parent(own).is_none())?;
        let turrets = ours.children(root).map(|own| value(&ours, own).zip(value(&ours, own)));
        Some(Prefab {
            health: value(&ours, root)?,
            speed: value(&ours, root),
            weapon: value(&ours, root),
            turrets: turrets.collect::<Option<_>>()?,
        })
    };
    Ok(Prefabs(
        kinds.into_iter().map(prefab).collect::<Option<_>>().ok_or("a prefab is incomplete")?,
    ))
}
