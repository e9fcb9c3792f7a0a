//! The model's indexes, and the step that holds one of them against a scan.

use super::fields::*;
use super::naive::Record;
use super::scan::{Numbers, Scan};
use super::trial::Trial;
use ecs::Index;
use ecs::cmp::{ge, gt, le, lt, ne};
use ecs::dynamic::{ComponentId, IndexId, IndexSpec, Value};
use ecs::prelude::*;
use std::collections::BTreeMap;

pub trait Modelled: Index + Sized {
    const NAME: &str;
    const UNIQUE: bool = false;

    /// `None` for an entity that is no member.
    fn key(record: &Record) -> Option<Numbers>;

    fn ask(lookup: &Lookup<Self>, scan: &Scan, probe: Probe);
}

/// What to ask about: the keys of two members, and an entity.
#[derive(Clone, Copy)]
pub struct Probe {
    key: Numbers,
    other: Numbers,
    entity: Entity,
}

/// Few values, so its groups are large.
#[index(key = Team)]
pub struct ByTeam;

impl Modelled for ByTeam {
    const NAME: &str = "ByTeam";

    fn key(record: &Record) -> Option<Numbers> {
        Some([record.get(Kind::Team)?, 0])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, _: Probe) {
        for team in 0..Kind::Team.values() {
            scan.expect(|| lookup.find(Team::of(team)), |own| own[0] == team);
        }
    }
}

impl Modelled for Score {
    const NAME: &str = "Score";

    fn key(record: &Record) -> Option<Numbers> {
        Some([record.get(Kind::Score)?, 0])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, probe: Probe) {
        let (low, high) = (probe.key[0], probe.other[0]);
        scan.expect(|| lookup.iter(), |_| true);
        scan.expect(|| lookup.find(Self::of(low)), |[own, _]| own == low);
        scan.expect(|| lookup.find(ne(Self::of(low))), |[own, _]| own != low);
        let range = || lookup.find(Self::of(low)..Self::of(high));
        scan.expect(range, |[own, _]| (low..high).contains(&own));
        assert_eq!(lookup.rank(probe.entity), scan.rank(probe.entity));
    }
}

impl Modelled for Id {
    const NAME: &str = "Id";
    const UNIQUE: bool = true;

    fn key(record: &Record) -> Option<Numbers> {
        Some([record.get(Kind::Id)?, 0])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, Probe { key, other, .. }: Probe) {
        assert_eq!(lookup.get(Self::of(key[0])), scan.holder(key));
        scan.expect(|| lookup.find(Self::of(other[0])), |own| own == other);
        let found = lookup.get_many(scan.visible.iter().map(|member| Self::of(member.0[0])));
        assert!(found.eq(scan.visible.iter().map(|member| Some(member.1))));
    }
}

impl Modelled for Name {
    const NAME: &str = "Name";

    fn key(record: &Record) -> Option<Numbers> {
        Some([record.get(Kind::Name)?, 0])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, Probe { key, other, .. }: Probe) {
        for key in [key, other] {
            scan.expect(|| lookup.find(Self::of(key[0])), |own| own == key);
        }
    }
}

/// Filtered, with a descending part.
#[index(key = (Team, desc(Score)), sorted, with = Alive, not = Dead)]
struct Ladder;

impl Modelled for Ladder {
    const NAME: &str = "Ladder";

    fn key(record: &Record) -> Option<Numbers> {
        Living::key(record).and(Some([record.get(Kind::Team)?, -record.get(Kind::Score)?]))
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, probe: Probe) {
        let (team, low, odd) = (probe.key[0], -probe.key[1], -probe.other[1]);
        scan.expect(|| lookup.iter(), |_| true);
        scan.expect(|| lookup.find(Team::of(team)), |own| own[0] == team);
        scan.expect(|| lookup.find(..=Team::of(team)), |own| own[0] <= team);
        let above = || lookup.find((Team::of(team), gt(Score::of(low)).and(ne(Score::of(odd)))));
        scan.expect(above, |own| own[0] == team && -own[1] > low && -own[1] != odd);
        assert_eq!(lookup.rank(probe.entity), scan.rank(probe.entity));
    }
}

/// Its key is long, and so is its list of hidden members.
#[index(key = Name, sorted, unique, sum = Heat)]
struct Warmth;

impl Modelled for Warmth {
    const NAME: &str = "Warmth";
    const UNIQUE: bool = true;

    fn key(record: &Record) -> Option<Numbers> {
        record.get(Kind::Heat).and(Name::key(record))
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, _: Probe) {
        assert!(lookup.groups().flat_map(|group| group.iter()).eq(scan.entities(|_| true)));
    }
}

fn check_totals(trial: &mut Trial) {
    check_unique::<Warmth>(trial);
    let (scan, name) = (trial.scan::<Warmth>(), trial.number(Kind::Name));
    let heat =
        |entity: &Entity| (trial.naive.records[entity].get(Kind::Heat).unwrap() - 100) as f64 / 8.0;
    let total = |least| scan.entities(|key| key[0] >= least).iter().map(heat).sum::<f64>();
    let lookup = trial.world.lookup::<Warmth, Entity>();
    assert_eq!([lookup.total(Name::of(name)..), lookup.grand_total()], [total(name), total(0)]);
}

/// Nine bytes, hashed.
#[index(key = (Team, Heat))]
struct Climates;

impl Modelled for Climates {
    const NAME: &str = "Climates";

    fn key(record: &Record) -> Option<Numbers> {
        Some([record.get(Kind::Team)?, record.get(Kind::Heat)?])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, Probe { key, other, .. }: Probe) {
        for key in [key, other, [key[0], other[1]]] {
            scan.expect(|| lookup.find((Team::of(key[0]), Heat::of(key[1]))), |own| own == key);
        }
    }
}

/// Twelve bytes, sorted.
#[index(key = (desc(Heat), Score), sorted, unique)]
struct Hottest;

impl Modelled for Hottest {
    const NAME: &str = "Hottest";
    const UNIQUE: bool = true;

    fn key(record: &Record) -> Option<Numbers> {
        Some([-record.get(Kind::Heat)?, record.get(Kind::Score)?])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, Probe { key, other, entity }: Probe) {
        scan.expect(|| lookup.iter(), |_| true);
        scan.expect(|| lookup.find(Heat::of(-other[0])..), |own| own[0] <= other[0]);
        assert_eq!(lookup.get((Heat::of(-key[0]), Score::of(key[1]))), scan.holder(key));
        assert_eq!(lookup.rank(entity), scan.rank(entity));
    }
}

/// A string and more, sorted.
#[index(key = (Name, Score), sorted, unique, not = Dead)]
struct Roster;

impl Modelled for Roster {
    const NAME: &str = "Roster";
    const UNIQUE: bool = true;

    fn key(record: &Record) -> Option<Numbers> {
        (!record.has(Kind::Dead)).then_some([record.get(Kind::Name)?, record.get(Kind::Score)?])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, Probe { key, other, entity }: Probe) {
        let name = Name::of(key[0]);
        scan.expect(|| lookup.iter(), |_| true);
        scan.expect(|| lookup.find(&name), |own| own[0] == key[0]);
        let between = || lookup.find(gt(&name).and(le(Name::of(other[0]))));
        scan.expect(between, |own| key[0] < own[0] && own[0] <= other[0]);
        let below = || lookup.find((&name, lt(Score::of(other[1]))));
        scan.expect(below, |own| own[0] == key[0] && own[1] < other[1]);
        assert_eq!(lookup.get((&name, Score::of(key[1]))), scan.holder(key));
        assert_eq!(lookup.rank(entity), scan.rank(entity));
    }
}

#[index(key = Score as Band)]
struct Bands;

impl Modelled for Bands {
    const NAME: &str = "Bands";

    fn key(record: &Record) -> Option<Numbers> {
        Some([record.get(Kind::Score)? / 10, 0])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, Probe { key, .. }: Probe) {
        scan.expect(|| lookup.find(Band(key[0])), |own| own == key);
    }
}

#[index(with = Alive, not = Dead)]
pub struct Living;

impl Modelled for Living {
    const NAME: &str = "Living";

    fn key(record: &Record) -> Option<Numbers> {
        (record.has(Kind::Alive) && !record.has(Kind::Dead)).then_some([0, 0])
    }

    fn ask(lookup: &Lookup<Self>, scan: &Scan, _: Probe) {
        scan.expect(|| lookup.iter(), |_| true);
    }
}

pub struct DynamicIndexes {
    sorted: IndexId,
    unique: IndexId,
}

impl DynamicIndexes {
    const SORTED: &str = "by mana and team";
    const UNIQUE: &str = "by mana";

    pub fn declare(world: &mut World, mana: ComponentId) -> Self {
        let (team, dead) = (world.register::<Team>(), world.register::<Dead>());
        let sorted = IndexSpec::new().name(Self::SORTED).key([mana, team]).sorted();
        let unique = IndexSpec::new().name(Self::UNIQUE).key([mana]).unique().not([dead]);
        let mut declare = |spec| world.declare_index(spec).unwrap();
        Self { sorted: declare(sorted), unique: declare(unique) }
    }
}

/// For each index, how often a use patched it and how often one rebuilt it.
#[derive(Default)]
pub struct Upkeep(BTreeMap<&'static str, (u32, u32)>);

impl Upkeep {
    fn note(&mut self, index: &'static str, before: Option<IndexStats>, after: Option<IndexStats>) {
        let (patched, rebuilt) = self.0.entry(index).or_default();
        match before.zip(after) {
            Some((before, after)) if after.rebuilds > before.rebuilds => *rebuilt += 1,
            Some((before, after)) if after.entries != before.entries => *patched += 1,
            _ => {}
        }
    }

    pub fn assert_each_index_was_patched_and_rebuilt(&self) {
        assert!(
            self.0.values().all(|&(patched, rebuilt)| patched > 0 && rebuilt > 0),
            "{:?}",
            self.0
        );
    }
}

impl Trial {
    /// The scan for one use of an index.
    pub fn scan<I: Modelled>(&mut self) -> Scan {
        let scan = Scan::of(&self.naive, I::key, I::UNIQUE);
        self.duplicates.note_use(I::NAME, &scan);
        scan
    }

    fn probe(&mut self, scan: &Scan) -> Probe {
        let mut key = || self.rng.choice(&scan.visible).map_or([0, 0], |member| member.0);
        Probe { key: key(), other: key(), entity: self.entity() }
    }
}

fn check<I: Modelled>(trial: &mut Trial) {
    let (mut scan, before) = (trial.scan::<I>(), trial.world.index_stats::<I>());
    let (probe, root) = (trial.probe(&scan), trial.entity());
    let lookup = if trial.is_live(root) && trial.one_in(6) {
        scan.visible.retain(|member| trial.naive.sees(root, member.1));
        trial.world.scope(root).unwrap().lookup::<I, Entity>()
    } else {
        trial.world.lookup::<I, Entity>()
    };
    assert_eq!(lookup.len(), scan.visible.len(), "{}", I::NAME);
    assert_eq!(lookup.row(probe.entity), scan.rank(probe.entity).and(Some(probe.entity)));
    I::ask(&lookup, &scan, probe);
    trial.upkeep.note(I::NAME, before, trial.world.index_stats::<I>());
}

fn check_unique<I: Modelled + ecs::Unique>(trial: &mut Trial) {
    check::<I>(trial);
    let expected = trial.scan::<I>().duplicates();
    assert_eq!(trial.world.lookup::<I, Entity>().duplicates().collect::<Vec<_>>(), expected);
}

/// Members that do not match the row are skipped.
fn check_narrow_row(trial: &mut Trial) {
    let mut expected = trial.scan::<Score>().entities(|_| true);
    expected.retain(|entity| trial.naive.records[entity].has(Kind::Cargo));
    let lookup = trial.world.lookup::<Score, (Entity, &Cargo)>();
    let found = || lookup.iter().map(|row| row.0);
    assert_eq!(found().collect::<Vec<_>>(), expected);
    assert_eq!(lookup.iter().count(), expected.len());
    let middle = expected.len() / 2;
    assert_eq!(lookup.iter().nth(middle).map(|row| row.0), expected.get(middle).copied());
}

#[index(key = Parent)]
struct Children;

fn check_children(trial: &mut Trial) {
    let lookup = trial.world.lookup::<Children, Entity>();
    let parents: Vec<_> = trial.naive.records.values().filter_map(|record| record.parent).collect();
    assert_eq!(lookup.len(), parents.len());
    let parent = trial.rng.choice(parents).unwrap_or(trial.departed);
    assert_eq!(lookup.find(parent).collect::<Vec<_>>(), trial.naive.children(parent));
}

fn check_dynamic_sorted(trial: &mut Trial) {
    let key = |record: &Record| Some([record.get(Kind::Mana)?, record.get(Kind::Team)?]);
    let (scan, index) = (Scan::of(&trial.naive, key, false), trial.dynamic_indexes.sorted);
    let Probe { key, other, entity } = trial.probe(&scan);
    let before = trial.world.index_stats_dynamic(index);
    let lookup = trial.world.lookup_dynamic(index).unwrap();
    let whole = [mana(key[0]), Value::U64(key[1] as u64 * 85)];
    scan.expect(|| lookup.find(&[]).unwrap(), |_| true);
    scan.expect(|| lookup.find(&whole[..1]).unwrap(), |own| own[0] == key[0]);
    scan.expect(|| lookup.find(&whole).unwrap(), |own| own == key);
    let above = || lookup.find_where(&[], &[ge(mana(key[0])), ne(mana(other[0]))]).unwrap();
    scan.expect(above, |own| own[0] >= key[0] && own[0] != other[0]);
    assert_eq!(lookup.rank(entity).unwrap(), scan.rank(entity));
    trial.upkeep.note(DynamicIndexes::SORTED, before, trial.world.index_stats_dynamic(index));
}

fn check_dynamic_unique(trial: &mut Trial) {
    let key = |record: &Record| (!record.has(Kind::Dead)).then_some([record.get(Kind::Mana)?, 0]);
    let (scan, number) = (Scan::of(&trial.naive, key, true), trial.number(Kind::Mana));
    trial.duplicates.note_use(DynamicIndexes::UNIQUE, &scan);
    let lookup = trial.world.lookup_dynamic(trial.dynamic_indexes.unique).unwrap();
    assert_eq!(lookup.len(), scan.visible.len());
    assert_eq!(lookup.get(&[mana(number)]).unwrap(), scan.holder([number, 0]));
    assert_eq!(lookup.duplicates().collect::<Vec<_>>(), scan.duplicates());
}

pub fn check_an_index(trial: &mut Trial) {
    let checks: [super::Step; _] = [
        check::<ByTeam>,
        check::<Score>,
        check::<Name>,
        check::<Ladder>,
        check::<Climates>,
        check::<Bands>,
        check::<Living>,
        check_unique::<Id>,
        check_unique::<Hottest>,
        check_unique::<Roster>,
        check_totals,
        check_narrow_row,
        check_children,
        check_dynamic_sorted,
        check_dynamic_unique,
    ];
    trial.pick(&checks)(trial);
}
