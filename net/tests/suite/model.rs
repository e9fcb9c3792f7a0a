//! A server that does everything, behind bad links. Each guarantee is checked at each tick.

use crate::game::*;
use crate::table::*;
use ecs::prelude::*;
use ecs::{Snapshot, Unloaded};
use ecs_net::prelude::*;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

/// On a client: the replicas that have a `Health`, as its hooks tell.
#[derive(Resource, Default)]
#[resource(transient)]
struct Drawn(BTreeSet<Entity>, Vec<(Entity, Cause)>);

#[initializer(with = Health, allow = Disabled)]
fn draw(entity: Entity, mut drawn: ResMut<Drawn>, mut commands: Commands) {
    assert!(drawn.0.insert(entity));
    commands.insert(entity, Sprite(1));
}

#[finalizer(with = Health, allow = Disabled)]
fn erase(entity: Entity, cause: Cause, mut drawn: ResMut<Drawn>) {
    assert!(drawn.0.remove(&entity));
    drawn.1.push((entity, cause));
}

/// What the test knows of one connection.
#[derive(Default)]
struct Witness {
    /// What the client was to have in each tick.
    history: BTreeMap<u64, BTreeMap<Entity, Values>>,
    ticks: BTreeMap<Entity, u64>,
    /// The tick of each message to the client, and how many have arrived.
    beholds: Vec<u64>,
    beheld: usize,
    /// The client's messages: those sent, and those that have arrived.
    steps: (u64, u64),
}

struct Model {
    table: Table,
    rng: Rng,
    witnesses: Vec<Witness>,
    chunks: Vec<Unloaded>,
    snapshot: Option<Snapshot>,
    file: Option<Vec<u8>>,
    /// Every entity that has been dead.
    dead: BTreeSet<Entity>,
    known: BTreeSet<Entity>,
    /// The last tick before which the world was restored or loaded.
    rewound: u64,
}

impl Model {
    fn new(seed: u64) -> Self {
        let mut table = Table::new(3);
        table.set_links(Some(seed));
        for seat in &mut table.seats {
            seat.world.init_resource::<Drawn>();
            seat.world.add_initializer(draw);
            seat.world.add_finalizer(erase);
            seat.view = Some(Vec::new());
        }
        let (chunks, snapshot, file, dead, known, rewound) = Default::default();
        let witnesses = table.ids().map(|_| Witness::default()).collect();
        Self {
            table,
            rng: Rng::with_seed(seed),
            witnesses,
            chunks,
            snapshot,
            file,
            dead,
            known,
            rewound,
        }
    }

    fn change_an_entity(&mut self) {
        let (world, rng) = (&mut self.table.world, &mut self.rng);
        let all = Vec::from_iter(world.entities());
        let (Some(&entity), Some(&other)) = (rng.choice(&all), rng.choice(&all)) else {
            world.spawn(());
            return;
        };
        // Few values, so that they often come back.
        let (small, owner) = (rng.u8(..3), Owner(ClientId(rng.u64(..3))));
        let bag = match rng.u8(..8) {
            0 => Bag::Empty,
            1 => Bag::Coins((0..rng.u32(..1500)).collect()),
            2..5 => Bag::Coins((0..rng.u32(..50)).collect()),
            _ => {
                Bag::Note { text: "é".repeat(rng.usize(..9)), signed: rng.bool().then_some(true) }
            }
        };
        // Many are refused, such as a cycle.
        match rng.u8(..40) {
            0..3 if all.len() < 50 => _ = world.spawn((Cell(small), Health(0), Secret(1))),
            3 if all.len() < 50 => {
                _ = world.spawn_batch((0..3).map(|n| (Health(n), Purse(n), owner)))
            }
            4 if all.len() < 50 && !entity.is_transient() && !other.is_transient() => {
                _ = world.spawn_child(entity, (Health(9), Targets(other)))
            }
            5 => _ = world.spawn((Transient, Public, Health(1))),
            6 | 7 => _ = world.despawn(entity),
            8 => _ = world.insert(entity, (Cell(small), Health(small.into()))),
            9 => _ = world.remove::<Health>(entity),
            10 => _ = world.insert(entity, Burning(small)),
            11 => _ = world.remove::<Burning>(entity),
            12 | 13 => _ = world.insert(entity, bag),
            14 => _ = world.remove::<Bag>(entity),
            15 => _ = world.insert(entity, Purse(small.into())),
            16 => _ = world.remove::<Purse>(entity),
            17 => _ = world.insert(entity, owner),
            18 => _ = world.remove::<Owner>(entity),
            19 => _ = world.insert(entity, Public),
            20 | 21 => _ = world.remove::<Public>(entity),
            22 if !other.is_transient() => _ = world.insert(entity, Targets(other)),
            23 | 24 if !other.is_transient() => _ = world.set_parent(entity, other),
            25 => _ = world.detach(entity),
            26 => _ = world.disable(entity),
            27 | 28 => _ = world.enable(entity),
            29 => world.query::<&mut Health>().for_each(|health| health.0 = (health.0 + 1) % 3),
            30 => world.query::<&mut Burning>().for_each(|burning| burning.0 = small),
            31 => _ = world.get_mut::<Purse>(entity).map(|mut purse| purse.0 ^= 1),
            32 => world
                .lookup::<Cell, &mut Health>()
                .find_mut(Cell(small))
                .for_each(|health| health.0 ^= 1),
            33 => _ = world.run(move |mut commands: Commands| commands.insert(entity, Health(7))),
            34 if all.len() < 50 => {
                _ = world.scene([entity]).map(|scene| world.spawn_scene(&scene))
            }
            35 => _ = world.get_mut::<Cell>(entity).map(|mut cell| cell.0 = small),
            _ => _ = world.get_mut::<Health>(entity).map(|mut health| health.0 = small.into()),
        }
    }

    fn change_the_world(&mut self) {
        let now = self.table.server().tick() + 1;
        let (world, rng) = (&mut self.table.world, &mut self.rng);
        let any = rng.choice(Vec::from_iter(world.entities()));
        match rng.u8(..120) {
            0..6 => _ = world.insert_resource(Weather(rng.u32(..3))),
            6..12 => {
                world.resource_mut::<Weather>().into_iter().for_each(|mut weather| weather.0 += 1)
            }
            12..15 => _ = world.remove_resource::<Weather>(),
            15..19 => self.chunks.extend(world.unload(any).ok()),
            19..28 => self.chunks.pop().into_iter().for_each(|chunk| _ = world.reload(chunk)),
            28..32 if self.chunks.is_empty() => self.snapshot = world.snapshot().ok(),
            32..36 if self.chunks.is_empty() => {
                let mut file = Vec::new();
                self.file = world.save_as(Format::Binary, &mut file).ok().map(|()| file);
            }
            36 if self
                .snapshot
                .as_ref()
                .is_some_and(|snapshot| world.restore(snapshot).is_ok()) =>
            {
                self.rewound = now
            }
            37 if self
                .file
                .as_ref()
                .is_some_and(|file| world.load_as(Format::Binary, &file[..]).is_ok()) =>
            {
                self.rewound = now
            }
            38 => world.shrink_to_fit(),
            39 if rng.u8(..4) == 0 => {
                world.clear();
                self.chunks.clear();
            }
            _ => {}
        }
    }

    fn change_a_client(&mut self) {
        let (table, rng, at) = (&mut self.table, &mut self.rng, self.witnesses.len());
        let at = rng.usize(..at);
        let (id, all) = (
            ClientId(at as u64),
            Vec::from_iter(self.known.iter().copied().chain(table.world.entities())),
        );
        match rng.u8(..100) {
            0..4 => table.seats[at].view = None,
            4..14 => {
                table.seats[at].view = Some(all.into_iter().filter(|_| rng.u8(..3) == 0).collect())
            }
            14..40 => {
                table.seats[at].view.iter_mut().for_each(|view| view.extend(rng.choice(&all)))
            }
            40..60 => table.seats[at].view.iter_mut().for_each(|view| _ = view.pop()),
            60..66 => {
                table.server().set_budget(id, *rng.choice(&[150, 600, 3000, 32 << 10]).unwrap())
            }
            66 => {
                table.reconnect(id);
                // What was on its way is lost with the connection.
                (_, _) = (
                    heard::<Behold>(&table.seats[at].world),
                    heard::<Joined>(&table.seats[at].world),
                );
                self.witnesses[at] = Witness::default();
            }
            _ => {
                self.witnesses[at].steps.0 += 1;
                table.seats[at].client().send(Step(self.witnesses[at].steps.0));
            }
        }
    }

    fn tick(&mut self) {
        let now = self.table.server().tick() + 1;
        let expected = Vec::from_iter(self.table.ids().map(|id| self.table.expected(id)));
        let joined = Vec::from_iter(self.table.server().clients());
        for ((id, witness), expected) in self.table.ids().zip(&mut self.witnesses).zip(expected) {
            if self.rng.u8(..5) == 0 && joined.contains(&id) {
                self.table.server().send(
                    id,
                    Behold(witness.beholds.len() as u64, expected.keys().copied().collect()),
                );
                witness.beholds.push(now);
            }
            witness.history.insert(now, expected);
        }
        let world = &self.table.world;
        self.dead.extend(
            self.known
                .extract_if(.., |&entity| !world.contains(entity) && !world.is_unloaded(entity)),
        );
        self.known.extend(world.entities());
        self.table.play(1);
        for FromClient { client, message: Step(number) } in heard(&self.table.world) {
            self.witnesses[client.0 as usize].steps.1 += 1;
            assert_eq!(number, self.witnesses[client.0 as usize].steps.1);
        }
        (0..self.witnesses.len()).for_each(|at| self.check(at));
    }

    fn check(&mut self, at: usize) {
        let (seat, witness) = (&self.table.seats[at], &mut self.witnesses[at]);
        let (world, replicas) = (&seat.world, seat.replicas());
        assert_eq!(seat.client().error(), None);
        for (&entity, values) in &replicas {
            // Those of an earlier connection stay until the first state of this one.
            let Some(tick) = seat.client().tick_of(entity) else { continue };
            let then = witness.history[&tick].get(&entity).expect("it was in view then");
            // A link may be waiting.
            assert_eq!(
                Values { parent: values.parent.or(then.parent), ..values.clone() },
                *then,
                "{entity}"
            );
            assert!(witness.ticks.insert(entity, tick).is_none_or(|before| before <= tick));
            assert!(!world.has::<Secret>(entity) && !world.has::<Public>(entity));
        }
        for Behold(number, entities) in heard(world) {
            assert_eq!(number, witness.beheld as u64);
            let since = witness.history.range(witness.beholds[witness.beheld]..);
            let has_left =
                |entity: &Entity| since.clone().any(|(_, view)| !view.contains_key(entity));
            // A rewind takes all the replicas away for a moment.
            let is_rewound = self.rewound > witness.beholds[witness.beheld];
            assert!(
                is_rewound
                    || entities.iter().all(|entity| world.contains(*entity) || has_left(entity))
            );
            witness.beheld += 1;
        }

        let with = |has: &dyn Fn(&Values) -> bool| {
            BTreeSet::from_iter(replicas.iter().filter(|one| has(one.1)).map(|one| *one.0))
        };
        let mut drawn = world.resource_mut::<Drawn>().unwrap();
        assert_eq!(drawn.0, with(&|values| values.public.1.is_some()));
        assert!(drawn.0.iter().all(|&entity| world.has::<Sprite>(entity)));
        assert!(
            drawn
                .1
                .drain(..)
                .all(|(entity, cause)| cause != Cause::Despawned || self.dead.contains(&entity))
        );
        for cell in (0..3).map(Cell) {
            let found = BTreeSet::from_iter(world.lookup::<Cell, Entity>().find(cell));
            assert_eq!(found, with(&|values| values.public.0 == Some(cell) && !values.public.5));
        }
        for &parent in replicas.keys() {
            assert_eq!(
                BTreeSet::from_iter(world.children(parent)),
                with(&|values| values.parent == Some(parent))
            );
        }
    }

    fn settle(&mut self, seed: u64) {
        self.table.set_links(None);
        self.table.ids().for_each(|id| self.table.server().set_budget(id, 32 << 10));
        (0..45).for_each(|_| self.tick());
        self.table.ids().for_each(|id| self.table.assert_equal(id));
        assert!(
            self.witnesses.iter().all(|witness| witness.steps.0 == witness.steps.1
                && witness.beheld == witness.beholds.len())
        );
        self.table.set_links(Some(seed));
    }
}

/// `SEEDS=1000 cargo test` tries more.
#[test]
fn every_guarantee_holds_at_every_tick() {
    let mut rewinds = 0;
    for seed in 0..std::env::var("SEEDS").map_or(6, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        let mut model = Model::new(seed);
        for tick in 1..=300 {
            (0..model.rng.u8(..7)).for_each(|_| model.change_an_entity());
            model.change_the_world();
            model.change_a_client();
            model.tick();
            if tick % 100 == 0 {
                model.settle(seed + tick);
            }
        }
        rewinds += model.rewound.min(1);
    }
    assert!(rewinds > 0);
}
