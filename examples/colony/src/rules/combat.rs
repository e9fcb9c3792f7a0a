//! Finding the nearest enemy, and hurting it.

use super::economy::Depots;
use super::map::{Pos, Team};
use super::movement::Goal;
use super::status::{Burning, Effect};
use super::units::{Armies, Health};
use ecs::Tick;
use ecs::prelude::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

/// How far away an enemy is noticed.
pub const SIGHT: f32 = 12.0;

/// What a soldier or a turret fights with.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(save, clone, requires = (Target, Reload))]
pub struct Weapon {
    /// In tiles.
    pub range: f32,
    /// The health that a hit takes.
    pub damage: i32,
    /// Steps from one hit to the next.
    pub reload: u64,
    /// With one, it hits every enemy near its target.
    #[serde(default)]
    pub blast: Option<Blast>,
}

/// A weapon's area damage.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Blast {
    /// In tiles.
    pub radius: f32,
    /// On all that it hits.
    pub effect: Effect,
}

/// The step from which a weapon is ready.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
#[component(save, clone)]
pub struct Reload(pub u64);

/// The enemy that is aimed at. As a relation, it becomes `None` when that dies.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
#[component(save, clone, replicate = "owner")]
#[relation]
pub struct Target(pub Option<Entity>);

/// An event. The rules deal its damage, and the picture shows it.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Hit {
    pub step: u64,
    pub team: Team,
    pub weapon: Weapon,
    pub from: Vec2,
    pub at: Vec2,
    pub victim: Entity,
}

#[schedule]
pub(super) struct Combat;

pub(super) fn add_to(world: &mut World) {
    world.register_bundle::<(Weapon, Reload, Target)>();
    world.add_systems_to(Combat, (aim, march, attack, wound, burn, bury));
}

/// Keeps a target that is in range, and otherwise takes the nearest enemy in sight.
#[system(parallel)]
fn aim(
    pos: &Pos,
    team: &Team,
    weapon: &Weapon,
    target: &mut Target,
    armies: Lookup<Armies>,
    places: Query<&Pos>,
) {
    let place = target.0.and_then(|enemy| places.get(enemy).ok());
    if place.is_none_or(|place| place.0.distance(pos.0) > weapon.range) {
        target.0 = armies.among(team.enemy()).nearest(pos, SIGHT).next().map(|(_, enemy)| enemy);
    }
}

/// A soldier with nothing to do heads for the nearest enemy outpost.
#[system]
fn march(pos: &Pos, team: &Team, target: &Target, goal: &mut Goal, depots: Lookup<Depots, &Pos>) {
    if target.0.is_none() && goal.0.is_none() {
        let outpost = depots.among(team.enemy()).nearest(pos, f32::INFINITY).next();
        goal.0 = outpost.map(|(_, outpost)| outpost.0);
    }
}

#[derive(Row)]
struct Fighter<'a> {
    pos: &'a Pos,
    team: &'a Team,
    weapon: &'a Weapon,
    target: &'a Target,
    reload: &'a mut Reload,
    /// A turret has none.
    goal: Option<&'a mut Goal>,
}

#[system]
fn attack(
    mut fighters: Query<Fighter>,
    places: Query<&Pos>,
    clock: Res<Tick>,
    mut hits: EventWriter<Hit>,
) {
    for Fighter { pos, team, weapon, target, reload, goal } in &mut fighters {
        let Some(victim) = target.0 else { continue };
        let Ok(&Pos(at)) = places.get(victim) else { continue };
        let in_range = at.distance(pos.0) <= weapon.range;
        if let Some(goal) = goal {
            goal.0 = (!in_range).then_some(at);
        }
        if in_range && clock.0 >= reload.0 {
            reload.0 = clock.0.saturating_add(weapon.reload);
            hits.send(Hit { step: clock.0, team: *team, weapon: *weapon, from: pos.0, at, victim });
        }
    }
}

#[system]
fn wound(
    mut hits: EventReader<Hit>,
    mut armies: Lookup<Armies, (Entity, &mut Health)>,
    clock: Res<Tick>,
    mut commands: Commands,
) {
    for hit in hits.read() {
        if let Some(blast) = hit.weapon.blast {
            for (victim, health) in
                armies.among_mut(hit.team.enemy()).near_mut(hit.at, blast.radius)
            {
                health.lose(hit.weapon.damage);
                blast.effect.afflict(victim, *clock, &mut commands);
            }
        } else if let Some((_, health)) = armies.row_mut(hit.victim) {
            health.lose(hit.weapon.damage);
        }
    }
}

#[system(with = Burning)]
fn burn(health: &mut Health) {
    health.lose(1);
}

/// An outpost takes its turrets along, as they are its children.
#[system]
fn bury(unit: Entity, health: &Health, mut commands: Commands) {
    if health.0 <= 0 {
        commands.despawn(unit);
    }
}
