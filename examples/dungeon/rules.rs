//! What the hero and the monsters can do, and how the game ends.

use crate::phases::{self, Phase};
use crate::{cli::Result, model::*};
use ecs::prelude::*;

const SMELL_RANGE: i32 = 7;
const SWORD_BONUS: u8 = 3;
const POTION_HEALING: u8 = 10;

#[derive(Clone, Copy)]
pub enum Action {
    Move(i32, i32),
    PickUp,
    Drink,
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Died,
    Won,
}

/// A world with the parts that no save holds, ready to be filled or loaded into.
pub fn empty_world() -> World {
    let mut world = World::new();
    world.insert_resource(News::default());
    world.add_initializer(leave_the_floor);
    world.add_finalizer(drop_pack);
    phases::add_to(&mut world);
    world
}

/// What is carried lies nowhere.
#[initializer(with = (CarriedBy, Pos))]
fn leave_the_floor(item: Entity, mut commands: Commands) {
    commands.remove::<Pos>(item);
}

/// However a creature goes, what it carried falls where it stood.
#[finalizer(with = Creature)]
fn drop_pack(
    carrier: Entity,
    pos: &Pos,
    packs: Lookup<CarriedBy, (Entity, &Item)>,
    mut news: ResMut<News>,
    mut commands: Commands,
) {
    for (entity, item) in packs.find(carrier) {
        commands.insert(entity, *pos);
        news.0.push(format!("Its {} falls.", item.name()));
    }
}

/// The hero is spared, so that the last screen can show where the game ended.
#[system]
fn bury(entity: Entity, creature: &Creature, health: &Health, mut commands: Commands) {
    if health.0 == 0 && *creature != Creature::Hero {
        commands.despawn(entity);
    }
}

pub fn ending(world: &World) -> Option<Ending> {
    let Quest { hero, stairs, .. } = quest(world);
    if world.get::<Health>(hero).ok()?.0 == 0 {
        return Some(Ending::Died);
    }
    let home = *world.get::<Pos>(hero).ok()? == stairs;
    (home && carried(world, hero, Item::Amulet).is_some()).then_some(Ending::Won)
}

/// Plays the hero's action, and then the monsters' until it is the hero's turn again.
pub fn play(world: &mut World, action: Action) -> Result {
    if phases::phase(world) != Phase::Playing {
        return Ok(());
    }
    let hero = quest(world).hero;
    let pos = *world.get::<Pos>(hero)?;
    let took_time = match action {
        Action::Move(dx, dy) => advance(world, hero, pos.step(dx, dy))?,
        Action::PickUp => pick_up(world, hero, pos)?,
        Action::Drink => drink(world, hero)?,
        Action::Wait => true,
    };
    if !took_time {
        return Ok(());
    }
    // The hero's glyph hides whatever lies under it.
    if let Some(item) = world.lookup::<Lying, &Item>().find(*world.get::<Pos>(hero)?).next() {
        tell(world, format!("The {} lies here: g gets it.", item.name()));
    }
    end_turn(world, hero)?;
    world.run(bury)?;

    while ending(world).is_none() {
        let next = world.lookup::<Turns, Entity>().iter().next();
        let Some(monster) = next.filter(|&next| next != hero) else { break };
        hunt(world, monster, hero)?;
        end_turn(world, monster)?;
    }
    Ok(phases::judge(world)?)
}

/// A plain write is all it takes to move a creature down `Turns`.
fn end_turn(world: &World, actor: Entity) -> Result {
    world.get_mut::<NextTurn>(actor)?.0 += world.get::<Fighter>(actor)?.delay;
    Ok(())
}

/// Steps onto a tile, or hits the enemy on it. Gives false if it can do neither.
fn advance(world: &World, actor: Entity, to: Pos) -> Result<bool> {
    let hero = quest(world).hero;
    let moved = world.rekey::<Standing, Entity>().set(actor, to);
    match moved {
        Ok(()) => Ok(true),
        Err(RekeyError::Taken(other)) => {
            let enemy = world.get::<Creature>(other).is_ok() && (actor == hero || other == hero);
            if enemy {
                hit(world, actor, other)?;
            }
            Ok(enemy)
        }
        Err(error) => Err(error.into()),
    }
}

fn hunt(world: &World, monster: Entity, hero: Entity) -> Result {
    let (from, prey) = (*world.get::<Pos>(monster)?, *world.get::<Pos>(hero)?);
    if from.distance(prey) > SMELL_RANGE {
        return Ok(());
    }
    for to in [from.step(1, 0), from.step(-1, 0), from.step(0, 1), from.step(0, -1)] {
        if to.distance(prey) < from.distance(prey) && advance(world, monster, to)? {
            break;
        }
    }
    Ok(())
}

fn hit(world: &World, attacker: Entity, victim: Entity) -> Result {
    let (by, on) = (*world.get::<Creature>(attacker)?, *world.get::<Creature>(victim)?);
    let strength = world.get::<Fighter>(attacker)?.strength;
    let mut damage = world.resource_mut::<Dice>().ok_or("no dice")?.roll(strength);
    if carried(world, attacker, Item::Sword).is_some() {
        damage = damage.saturating_add(SWORD_BONUS);
    }
    let mut health = world.get_mut::<Health>(victim)?;
    health.0 = health.0.saturating_sub(damage);
    let news = match (by, health.0) {
        (Creature::Hero, 0) => format!("You kill the {}.", on.name()),
        (Creature::Hero, _) => format!("You hit the {} for {damage}.", on.name()),
        _ => format!("The {} hits you for {damage}.", by.name()),
    };
    tell(world, news);
    Ok(())
}

fn pick_up(world: &mut World, hero: Entity, pos: Pos) -> Result<bool> {
    let Some(item) = world.lookup::<Lying, Entity>().find(pos).next() else {
        tell(world, "There is nothing here.");
        return Ok(false);
    };

    world.insert(item, CarriedBy(hero))?;
    match *world.get::<Item>(item)? {
        Item::Amulet => tell(world, "You take the amulet. Now back to the stairs (<)!"),
        other => tell(world, format!("You take the {}.", other.name())),
    }
    Ok(true)
}

fn drink(world: &mut World, hero: Entity) -> Result<bool> {
    let Some(potion) = carried(world, hero, Item::Potion) else {
        tell(world, "You have no potion.");
        return Ok(false);
    };
    let healing = FULL_HEALTH.saturating_sub(world.get::<Health>(hero)?.0).min(POTION_HEALING);
    if healing == 0 {
        tell(world, "You are not hurt.");
        return Ok(false);
    }
    world.despawn(potion)?;
    world.get_mut::<Health>(hero)?.0 += healing;
    tell(world, format!("The potion heals you by {healing}."));
    Ok(true)
}

pub fn carried(world: &World, carrier: Entity, item: Item) -> Option<Entity> {
    let packs = world.lookup::<CarriedBy, (Entity, &Item)>();
    packs.find(carrier).find(|own| *own.1 == item).map(|own| own.0)
}

fn tell(world: &World, news: impl Into<String>) {
    world.resource_mut::<News>().expect("every world has news").0.push(news.into());
}
