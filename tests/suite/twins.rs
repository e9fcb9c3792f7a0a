//! Two worlds take the same random steps among entities that are awake, disabled and unloaded. One of them
//! also has transient entities and components. They agree with each other, and with a naive model.

use crate::common::{count_from_env, list, sorted};
use ecs::prelude::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

macro_rules! parts {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        #[component(clone, save)]
        $item
    )*};
}

parts! {
    #[index(unique)] struct Serial(u32);
    #[index(spatial)] struct Place([f32; 2]);
    #[relation] struct Aims(Entity);
    #[relation(on_despawn = despawn)] struct Rides(Entity);
}

/// What the game's hooks have counted.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[resource(clone, save)]
struct Census {
    births: u32,
    deaths: u32,
}

#[initializer]
fn born(_: &Serial, mut census: ResMut<Census>) {
    census.births += 1;
}

#[finalizer]
fn died(_: &Serial, mut census: ResMut<Census>) {
    census.deaths += 1;
}

#[derive(Component)]
#[component(transient)]
struct Sprite;

#[derive(Component)]
#[component(transient)]
#[relation(on_despawn = despawn)]
struct Haunts(Entity);

#[derive(Resource)]
#[resource(transient)]
struct Sprites(usize);

#[initializer(with = Serial, not = (Sprite, Transient))]
fn draw(entity: Entity, mut sprites: ResMut<Sprites>, mut commands: Commands) {
    sprites.0 += 1;
    commands.insert(entity, Sprite);
}

#[finalizer]
fn erase(_: &Sprite, mut sprites: ResMut<Sprites>) {
    sprites.0 -= 1;
}

#[derive(Clone, Debug)]
struct Record {
    serial: Serial,
    place: Place,
    parent: Option<Entity>,
    /// Unloaded ones too, in their order.
    children: Vec<Entity>,
    aims: Option<Entity>,
    rides: Option<Entity>,
    is_disabled: bool,
    chunk: Option<u32>,
}

#[derive(Clone, Default)]
struct Naive {
    records: BTreeMap<Entity, Record>,
    census: Census,
}

impl Naive {
    fn live(&self) -> impl Iterator<Item = (Entity, &Record)> {
        self.records
            .iter()
            .filter(|(_, one)| one.chunk.is_none())
            .map(|(&entity, one)| (entity, one))
    }

    fn record(&mut self, entity: Entity) -> &mut Record {
        self.records.get_mut(&entity).unwrap()
    }

    fn subtree(&self, root: Entity) -> Vec<Entity> {
        let below = self.records[&root].children.iter().flat_map(|&child| self.subtree(child));
        [root].into_iter().chain(below).collect()
    }

    fn cut(&mut self, child: Entity) {
        if let Some(parent) = self.record(child).parent.take() {
            self.record(parent).children.retain(|&one| one != child);
        }
    }

    fn despawn(&mut self, root: Entity) {
        self.cut(root);
        for entity in self.subtree(root) {
            self.census.deaths += u32::from(self.records.remove(&entity).unwrap().chunk.is_none());
        }
        self.clean_up();
    }

    /// The relations of the unloaded wait for their return.
    fn clean_up(&mut self) {
        let all = BTreeSet::from_iter(self.records.keys().copied());
        let is_lost = |target: Option<Entity>| target.is_some_and(|target| !all.contains(&target));
        for record in
            self.records.values_mut().filter(|one| one.chunk.is_none() && is_lost(one.aims))
        {
            record.aims = None;
        }
        let doomed = self.live().find(|(_, one)| is_lost(one.rides)).map(|(entity, _)| entity);
        doomed.inspect(|&rider| self.despawn(rider));
    }
}

enum Kept {
    /// With how many unloads and reloads there had been.
    Snapshots([Snapshot; 2], u32),
    File(Vec<u8>),
}

struct Trial {
    rng: Rng,
    /// The second has the transient entities.
    worlds: [World; 2],
    naive: Naive,
    chunks: Vec<(u32, [Unloaded; 2])>,
    streamed: u32,
    kept: Vec<(Kept, Naive)>,
    /// Transient entities that are tied to nothing, and so outlive everything.
    cameras: Vec<Entity>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut worlds = [(); 2].map(|()| World::new());
        for world in &mut worlds {
            world.insert_resource(Census::default());
            world.add_initializer(born);
            world.add_finalizer(died);
        }
        worlds[1].insert_resource(Sprites(0));
        worlds[1].add_initializer(draw);
        worlds[1].add_finalizer(erase);
        let (naive, chunks, kept, cameras) = Default::default();
        Self { rng: Rng::with_seed(seed), worlds, naive, chunks, streamed: 0, kept, cameras }
    }

    #[track_caller]
    fn both<R: PartialEq + std::fmt::Debug>(&mut self, call: impl Fn(&mut World) -> R) -> R {
        let [plain, drawn] = self.worlds.each_mut().map(call);
        assert_eq!(plain, drawn);
        plain
    }

    fn live(&mut self) -> Option<Entity> {
        self.rng.choice(list(self.naive.live().map(|(entity, _)| entity)))
    }

    fn live_or_unloaded(&mut self) -> Option<Entity> {
        self.rng.choice(self.naive.records.keys()).copied()
    }

    fn place(&mut self) -> Place {
        Place([(); 2].map(|()| self.rng.u8(..20).into()))
    }

    fn spawn(&mut self) -> Option<()> {
        let (serial, place) = (Serial(self.naive.census.births), self.place());
        let entity = self.both(|world| world.spawn((serial, place)));
        let (parent, children, aims, rides, is_disabled, chunk) = Default::default();
        let record = Record { serial, place, parent, children, aims, rides, is_disabled, chunk };
        self.naive.census.births += 1;
        assert!(self.naive.records.insert(entity, record).is_none());
        Some(())
    }

    fn despawn(&mut self) -> Option<()> {
        let entity = self.live_or_unloaded()?;
        self.both(|world| world.despawn(entity)).unwrap();
        self.naive.despawn(entity);
        Some(())
    }

    fn walk(&mut self) -> Option<()> {
        let (entity, place) = (self.live()?, self.place());
        self.both(|world| *world.get_mut::<Place>(entity).unwrap() = place);
        self.naive.record(entity).place = place;
        Some(())
    }

    fn attach(&mut self) -> Option<()> {
        let (child, parent) = (self.live()?, self.live()?);
        let is_cycle = self.naive.subtree(child).contains(&parent);
        assert_eq!(self.both(|world| world.set_parent(child, parent)).is_err(), is_cycle);
        (!is_cycle).then(|| {
            self.naive.cut(child);
            self.naive.record(child).parent = Some(parent);
            self.naive.record(parent).children.push(child);
        })
    }

    fn relate(&mut self) -> Option<()> {
        let (holder, target) = (self.live()?, self.live_or_unloaded()?);
        if self.rng.u8(..4) == 0 {
            self.both(|world| world.insert(holder, Rides(target))).unwrap();
            self.naive.record(holder).rides = Some(target);
        } else {
            self.both(|world| world.insert(holder, Aims(target))).unwrap();
            self.naive.record(holder).aims = Some(target);
        }
        self.both(|world| world.run(())).ok()
    }

    fn disable_or_enable(&mut self) -> Option<()> {
        let (root, disables) = (self.live()?, self.rng.bool());
        self.both(|world| if disables { world.disable(root) } else { world.enable(root) }).unwrap();
        for entity in self.naive.subtree(root) {
            let record = self.naive.record(entity);
            record.is_disabled = if record.chunk.is_none() { disables } else { record.is_disabled };
        }
        Some(())
    }

    fn unload(&mut self) -> Option<()> {
        let roots = [self.live()?, self.live()?];
        self.streamed += 1;
        self.chunks.push((
            self.streamed,
            self.worlds.each_mut().map(|world| world.unload(roots).unwrap()),
        ));
        for entity in roots.map(|root| self.naive.subtree(root)).concat() {
            self.naive.record(entity).chunk.get_or_insert(self.streamed);
        }
        Some(())
    }

    fn reload(&mut self) -> Option<()> {
        let (number, chunks) = self.chunks.swap_remove(self.rng.choice(0..self.chunks.len())?);
        self.streamed += 1;
        self.worlds.iter_mut().zip(chunks).for_each(|(world, chunk)| world.reload(chunk).unwrap());
        self.naive.records.values_mut().for_each(|one| _ = one.chunk.take_if(|at| *at == number));
        self.naive.clean_up();
        Some(())
    }

    fn keep(&mut self) -> Option<()> {
        let kept = if self.chunks.is_empty() && self.rng.bool() {
            let save = |world: &mut World| {
                let mut file = Vec::new();
                world.save_as(Format::Binary, &mut file).map(|()| file)
            };
            Kept::File(self.both(save).unwrap())
        } else {
            Kept::Snapshots(
                self.worlds.each_ref().map(|world| world.snapshot().unwrap()),
                self.streamed,
            )
        };
        self.kept.push((kept, self.naive.clone()));
        Some(())
    }

    fn go_back(&mut self) -> Option<()> {
        let (kept, naive) = self.rng.choice(self.kept.iter().rev().take(3))?;
        match kept {
            Kept::Snapshots(snapshots, streamed) => {
                let outcomes =
                    [0, 1].map(|twin| self.worlds[twin].restore(&snapshots[twin]).is_ok());
                assert_eq!(outcomes, [*streamed == self.streamed; 2]);
                outcomes[0].then_some(())?;
            }
            Kept::File(file) => {
                self.worlds
                    .iter_mut()
                    .for_each(|world| world.load_as(Format::Binary, &file[..]).unwrap());
                self.streamed += u32::from(!self.chunks.is_empty());
                for (world, chunk) in
                    self.chunks.drain(..).flat_map(|(_, two)| [0, 1].into_iter().zip(two))
                {
                    assert!(self.worlds[world].reload(chunk).is_err());
                }
            }
        }
        self.naive = naive.clone();
        Some(())
    }

    /// Only the second world does this.
    fn decorate(&mut self) -> Option<()> {
        let (host, place) = (self.live()?, self.place());
        let (serial, world) = (self.naive.records[&host].serial, &mut self.worlds[1]);
        let transient =
            list(world.query_filtered::<Entity, (With<Parent>, Allow<Transient>)>().iter());
        let transient =
            self.rng.choice(list(transient.into_iter().filter(|one| one.is_transient())));
        match self.rng.u8(..5) {
            0 => self.cameras.push(world.spawn((Transient, place))),
            1 => _ = world.spawn(Haunts(host)),
            2 => _ = world.spawn_child(host, (Transient, serial, place, Aims(host))).unwrap(),
            3 => _ = world.spawn_child(transient?, Haunts(host)).unwrap(),
            _ => world.despawn(transient?).unwrap(),
        }
        Some(())
    }

    fn check(&mut self) {
        self.both(|world| world.checksum()).unwrap();
        self.both(|world| list(world.query_filtered::<Entity, With<Serial>>().iter()));
        let (centre, naive) = (self.place(), &self.naive);
        let awake = || naive.live().filter(|(_, one)| !one.is_disabled);
        for world in &self.worlds {
            assert_eq!(*world.resource::<Census>().unwrap(), naive.census);
            let queried = sorted(world.query_filtered::<Entity, With<Serial>>().iter());
            assert_eq!(queried, list(awake().map(|(entity, _)| entity)));
            let is_near = |Place([x, y]): Place| (x - centre.0[0]).hypot(y - centre.0[1]) <= 6.5;
            let near = awake().filter(|(_, one)| is_near(one.place)).map(|(entity, _)| entity);
            assert_eq!(sorted(world.lookup::<Place, Entity>().near(&centre, 6.5)), list(near));
            for (&entity, record) in &naive.records {
                let is_live = record.chunk.is_none();
                assert_eq!(
                    (world.contains(entity), world.is_unloaded(entity)),
                    (is_live, !is_live)
                );
                assert_eq!(
                    world.lookup::<Serial, Entity>().get(record.serial),
                    is_live.then_some(entity)
                );
                let aiming =
                    awake().filter(|(_, one)| one.aims == Some(entity)).map(|(holder, _)| holder);
                assert_eq!(list(world.lookup::<Aims, Entity>().find(entity)), list(aiming));
            }
            for (entity, record) in naive.live() {
                let aims = world.get::<Aims>(entity).ok().map(|aims| aims.0);
                assert_eq!((aims, world.parent(entity)), (record.aims, record.parent));
                let children =
                    record.children.iter().copied().filter(|&child| world.contains(child));
                assert_eq!(
                    list(world.children(entity).filter(|child| !child.is_transient())),
                    list(children)
                );
            }
        }
        let drawn = &self.worlds[1];
        assert!(self.cameras.iter().all(|&camera| drawn.contains(camera)));
        assert!(naive.live().all(|(entity, _)| drawn.has::<Sprite>(entity)));
        assert_eq!(drawn.resource::<Sprites>().unwrap().0, naive.live().count());
        for (entity, parent) in
            &drawn.query_filtered::<(Entity, &Parent), (Allow<Transient>, Allow<Disabled>)>()
        {
            assert!(
                !entity.is_transient() || drawn.children(parent.0).any(|child| child == entity)
            );
        }
        let haunted = drawn.query_filtered::<&Haunts, Allow<Disabled>>();
        assert!(haunted.iter().all(|haunts| naive.records.contains_key(&haunts.0)));
    }
}

type Step = fn(&mut Trial) -> Option<()>;

/// Each kind of step, with its weight.
const STEPS: &[(usize, Step)] = &[
    (8, Trial::spawn),
    (2, Trial::despawn),
    (3, Trial::walk),
    (4, Trial::attach),
    (4, Trial::relate),
    (3, Trial::disable_or_enable),
    (1, Trial::unload),
    (2, Trial::reload),
    (2, Trial::keep),
    (2, Trial::go_back),
    (8, Trial::decorate),
];

#[test]
fn worlds_that_differ_in_their_transient_entities_agree_in_all_else() {
    let steps = list(STEPS.iter().flat_map(|&(weight, step)| vec![step; weight]));
    for seed in 0..count_from_env("ECS_MODEL_STEPS", 6000).div_ceil(300) {
        let mut trial = Trial::new(seed);
        for number in 0..300 {
            let chosen = trial.rng.usize(..steps.len());
            let outcome = crate::common::caught(|| {
                steps[chosen](&mut trial);
                trial.check();
            });
            assert_eq!(outcome, None, "seed {seed}, step {number}, of kind {chosen}");
        }
    }
}
