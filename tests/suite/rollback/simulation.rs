//! A simulation that uses everything which remembers, and writes down all that it sees.

use crate::common::list;
use crate::scheduler::spin;
use ecs::prelude::*;
use ecs::{Tick, when};
use fastrand::Rng;
use std::fmt::Debug;

/// The seed of the action that spawned it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone)]
pub struct Birth(pub u64);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone)]
pub struct Pos(pub i32, pub i32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone)]
#[index(unique)]
pub struct Name(u8);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(clone, sparse)]
pub struct Burning(pub u8);

#[derive(Component, Clone, Debug)]
#[component(clone)]
struct Titles(Vec<u8>);

#[derive(Component, Clone, Debug)]
#[component(clone)]
#[relation]
struct Follows(Entity);

#[index(key = Pos, spatial)]
struct Near;

#[index(key = each(Titles), unique)]
struct Holders;

#[index(key = Burning, sorted)]
struct Flames;

#[derive(Resource, Clone, Debug)]
#[resource(clone)]
struct Wind(i32);

#[derive(Resource, Clone, Default)]
#[resource(clone)]
struct Trace(Vec<String>);

/// How many events have been sent, in all timelines.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct Sent(pub u64);

pub struct Shout {
    pub number: u64,
    word: u32,
}

impl Sent {
    fn shout(&mut self, word: u32) -> Shout {
        self.0 += 1;
        Shout { number: self.0, word }
    }
}

impl Trace {
    fn note<T: Debug>(&mut self, what: &str, items: impl IntoIterator<Item = T>) {
        self.0.push(format!("{what} {:?}", list(items)));
    }
}

#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[resource(state, clone)]
enum Season {
    Summer,
    Storm,
    Winter,
}

#[derive(Component, Clone, Copy, Debug)]
#[component(clone)]
#[index(sorted)]
struct Fuse(Tick);

struct Blast(u8);

#[system(due = Fuse)]
fn explode(me: Entity, mut commands: Commands) {
    commands.remove::<Fuse>(me);
    commands.trigger_on(me, Blast(2));
}

/// Each blast is felt by the first child too, and so the order of children shows.
#[observer]
fn suffer(
    blast: On<Blast>,
    me: Entity,
    tree: Hierarchy,
    mut blasts: Local<u8>,
    mut commands: Commands,
) {
    *blasts = (*blasts + blast.0) % 7;
    commands.insert(me, Burning(*blasts + 1));
    tree.children(me).take(1).for_each(|child| commands.trigger_on(child, Blast(1)));
}

fn begin_storm(mut storms: Local<u64>, mut commands: Commands) {
    *storms += 1;
    commands.spawn((Birth(*storms), DespawnOnExit(Season::Winter)));
    commands.set_state(Season::Winter);
}

/// Only inner runs know it.
fn recount(mut runs: Local<u32>, mut trace: ResMut<Trace>) {
    *runs += 1;
    trace.note("inner", [*runs]);
}

#[schedule]
struct Watch;

fn listen(mut shouts: EventReader<Shout>, mut trace: ResMut<Trace>) {
    trace.note("heard", shouts.read().take(3).map(|shout| shout.word));
}

/// It falls ever further behind.
fn dawdle(mut shouts: EventReader<Shout>, mut turn: Local<usize>, mut trace: ResMut<Trace>) {
    *turn = (*turn + 1) % 3;
    trace.note("behind", [shouts.len()]);
    trace.note("overheard", shouts.read().take(*turn / 2).map(|shout| shout.word));
}

fn watch<T: Component + Clone + PartialEq>(
    added: Query<Entity, Added<T>>,
    changed: Query<Entity, Changed<T>>,
    touched: Query<Entity, Touched<T>>,
    mut removed: Removed<T>,
    mut trace: ResMut<Trace>,
) {
    trace.note("added", &added);
    trace.note("changed", &changed);
    trace.note("touched", &touched);
    trace.note("removed", removed.read());
}

fn search(
    near: Lookup<Near>,
    names: Lookup<Name>,
    holders: Lookup<Holders>,
    flames: Lookup<Flames>,
    followers: Lookup<Follows>,
    wind: Option<Res<Wind>>,
    mut trace: ResMut<Trace>,
) {
    trace.note("indexes", [near.changed(), names.changed(), holders.changed(), flames.changed()]);
    trace.note("followers", [(followers.changed(), followers.len())]);
    trace.note("near", near.near([2, 2], 2.0));
    trace.note("flames", flames.iter());
    trace.note("wind", wind.map(|wind| (wind.0, wind.is_changed(), wind.is_added())));
}

fn count(mut runs: Local<u32>, mut shouts: EventWriter<Shout>, mut sent: ResMut<Sent>) {
    *runs += 1;
    shouts.send(sent.shout(*runs));
    spin();
}

#[system(parallel)]
fn burn(me: Entity, fire: &mut Burning, birth: &Birth, mut commands: ParCommands) {
    spin();
    fire.0 = fire.0.saturating_sub(1);
    if fire.0 == 0 {
        commands.remove::<Burning>(me);
        commands.spawn((Birth(!birth.0), Pos(0, 0)));
    }
}

#[finalizer]
fn mourn(name: &Name, mut deaths: Local<u32>) -> Result<(), String> {
    *deaths += 1;
    if deaths.is_multiple_of(3) { Err(format!("{name:?} is death {}", *deaths)) } else { Ok(()) }
}

#[initializer]
fn christen(me: Entity, name: &Name, mut names: Local<u8>, mut commands: Commands) {
    *names = (*names + name.0) % 8;
    commands.insert(me, Titles(vec![*names, name.0]));
}

pub fn world(threads: usize) -> World {
    let mut world = World::new();
    world.set_threads(threads);
    world.set_backlog(200);
    world.insert_resource(Trace::default());
    world.insert_resource(Sent::default());
    world.add_finalizer(mourn);
    world.add_initializer(christen);
    let every_other = |mut runs: Local<bool>| {
        *runs ^= true;
        *runs
    };
    world.add_systems_to(Watch, (watch::<Pos>, watch::<Burning>, search));
    world.add_systems((listen, dawdle, count, burn, Watch.run_if(every_other), watch::<Name>));
    world.init_resource::<Tick>();
    world.add_observer(suffer);
    world.on_enter(Season::Storm, begin_storm);
    world.on_exit(Season::Winter, |mut commands: Commands| commands.run(recount));
    world.add_systems(((Tick::advance, dawdle).in_state(Season::Summer), explode));
    world.add_systems((|world: &mut World| world.run(recount)).run_if(when::every(2)));
    world
}

/// Does one thing, as the seed says, and gives all that can then be seen without using an index.
pub fn act(world: &mut World, seed: u64) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    let all = list(world.query::<Entity>().iter());
    let [one, other] =
        [(); 2].map(|()| rng.choice(all.iter().copied()).unwrap_or(world.resource_entity()));
    let (pos, name) = (Pos(rng.i32(0..4), rng.i32(0..2)), Name(rng.u8(0..12)));
    let outcome: &dyn Debug = match rng.u32(0..32) {
        _ if all.len() > 24 => &world.despawn(one),
        0 | 1 => &world.spawn((Birth(seed), pos)),
        2 => &world.spawn((Birth(seed), pos, name)),
        3 => &world.despawn(one),
        4 => &world.insert(one, name),
        5 => &world.insert(one, Burning(rng.u8(2..9))),
        6 => &world.remove::<Name>(one),
        7 => &world.remove::<Pos>(one).is_ok().then(|| rng.bool().then(|| world.insert(one, pos))),
        8 => &world.get_mut::<Pos>(one).map(|mut own| *own = pos),
        9 => &world.get_mut::<Pos>(one).is_ok(),
        10 => &world.query::<&mut Name>().iter_mut().count(),
        11 => &world.set_parent(one, other),
        12 => &world.insert(one, Global),
        13 => &world.insert_resource(Wind(pos.0)),
        14 => &world
            .remove_resource::<Wind>()
            .map(|wind| rng.bool().then(|| world.insert_resource(wind))),
        15 => {
            let shout = world.resource_mut::<Sent>().unwrap().shout(seed as u32);
            &world.send(shout)
        }
        16 => &(world.lookup::<Name, Entity>().len(), world.lookup::<Near, Entity>().len()),
        17 => &world.run((listen, count, watch::<Pos>)),
        18 => &world.run(Watch),
        19 => &world.insert(one, Follows(other)),
        20 => &world.set_state(Season::Summer),
        21 => &world.set_state(if rng.bool() { Season::Storm } else { Season::Summer }),
        22 => {
            let now = *world.resource::<Tick>().unwrap();
            &world.insert(one, Fuse(now + rng.u64(..3)))
        }
        23 => &world.trigger_on(one, Blast(3)),
        24 => &world.spawn_child(one, Birth(seed)),
        25 => &world.parent(one).map(|parent| world.set_parent(one, parent)),
        _ => &world.tick(),
    };
    let mut trace = std::mem::take(&mut *world.resource_mut::<Trace>().unwrap());
    trace.note("outcome", [outcome]);
    type Everything<'a> = (
        Entity,
        &'a Birth,
        Option<&'a Pos>,
        Option<&'a Name>,
        Option<&'a Burning>,
        Option<&'a Titles>,
        Option<&'a Parent>,
        Option<&'a Follows>,
    );
    trace.note("rows", &world.query::<Everything>());
    trace.note("fuses", &world.query::<(Entity, &Fuse)>());
    trace.note(
        "time",
        [(world.resource::<Tick>().as_deref(), world.resource::<Season>().as_deref())],
    );
    trace.note(
        "children",
        world.query::<Entity>().iter().map(|parent| list(world.children(parent))),
    );
    trace.note("scope", world.scope(one).map(|scope| list(&scope.query::<Entity>())));
    trace.0
}
