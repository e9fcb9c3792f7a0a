//! What an index should answer, by a plain scan and sort.

use super::naive::{Naive, Record};
use ecs::Matches;
use ecs::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// The numbers of a key's parts, negated where descending. Parts that it lacks are 0.
pub type Numbers = [i64; 2];

pub struct Scan {
    /// In key order, then entity order.
    pub visible: Vec<(Numbers, Entity)>,
    /// With the entity that is kept, and then the one that is hidden.
    hidden: Vec<(Numbers, Entity, Entity)>,
}

impl Scan {
    pub fn of(naive: &Naive, key: fn(&Record) -> Option<Numbers>, unique: bool) -> Self {
        let members = naive.records.iter().filter_map(|(&entity, own)| Some((key(own)?, entity)));
        let (mut visible, mut hidden): (Vec<_>, _) = (members.collect(), Vec::new());
        visible.sort_unstable();
        visible.dedup_by(|&mut (key, entity), &mut (earlier, kept)| {
            let hides = unique && key == earlier;
            hidden.extend(hides.then_some((key, kept, entity)));
            hides
        });
        Self { visible, hidden }
    }

    pub fn entities(&self, wanted: impl Fn(Numbers) -> bool) -> Vec<Entity> {
        self.visible.iter().filter(|member| wanted(member.0)).map(|member| member.1).collect()
    }

    pub fn holder(&self, key: Numbers) -> Option<Entity> {
        self.entities(|own| own == key).pop()
    }

    pub fn rank(&self, entity: Entity) -> Option<usize> {
        self.visible.iter().position(|member| member.1 == entity)
    }

    pub fn duplicates(&self) -> Vec<(Entity, Entity)> {
        self.hidden.iter().map(|&(_, kept, hidden)| (kept, hidden)).collect()
    }

    /// Holds one result against the scan, consumed in each way that has code of its own.
    #[track_caller]
    pub fn expect<'a>(
        &self,
        found: impl Fn() -> Matches<'a, Entity>,
        wanted: impl Fn(Numbers) -> bool,
    ) {
        let expected = self.entities(wanted);
        let (mut folded, mut rng) = (Vec::new(), fastrand::Rng::with_seed(expected.len() as u64));
        found().for_each(|entity| folded.push(entity));
        assert_eq!(folded, expected);
        assert!(found().eq(expected.iter().copied()));
        assert!(found().rev().eq(expected.iter().copied().rev()));

        let (mut found, mut expected) = (found(), expected.into_iter());
        for _ in 0..rng.u8(..5) {
            let skipped = rng.usize(..=expected.len() / 2 + 1);
            if rng.bool() {
                assert_eq!(found.nth(skipped), expected.nth(skipped));
            } else {
                assert_eq!(found.nth_back(skipped), expected.nth_back(skipped));
            }
        }
        assert_eq!(found.count(), expected.len());
    }
}

/// Which duplicates the next run should report.
#[derive(Clone, Default)]
pub struct Duplicates(BTreeMap<&'static str, OfIndex>);

#[derive(Clone, Default)]
struct OfIndex {
    /// The hidden members at its last use.
    standing: BTreeSet<(Numbers, Entity)>,
    /// The kept and the hidden entity of each, as they were found.
    due: Vec<(Entity, Entity)>,
}

impl Duplicates {
    pub fn note_use(&mut self, index: &'static str, scan: &Scan) {
        let OfIndex { standing, due } = self.0.entry(index).or_default();
        let now = scan.hidden.iter().map(|&(key, _, hidden)| (key, hidden)).collect();
        let before = std::mem::replace(standing, now);
        let new = scan.hidden.iter().filter(|&&(key, _, hidden)| !before.contains(&(key, hidden)));
        let waiting = due.len();
        due.extend(new.map(|&(_, kept, hidden)| (kept, hidden)));

        // The limit that `docs/limits.md` states.
        let members = scan.visible.len() + scan.hidden.len();
        if due.len() > waiting && due.len() > 2 * members + 40 {
            let later = due.split_off(20);
            let latest = |hidden| later.iter().rfind(|&&(_, own)| own == hidden);
            due.extend(standing.iter().filter_map(|&(_, hidden)| latest(hidden)));
        }
    }

    pub fn assert_reported(&mut self, outcome: Result<(), RunError>) {
        let duplicate = |failure: &Failure| match failure {
            Failure::Duplicate { index, kept, hidden, .. } => (index.clone(), *kept, *hidden),
            other => panic!("{other}"),
        };
        let error = outcome.err();
        let mut reported: Vec<_> =
            error.iter().flat_map(RunError::failures).map(duplicate).collect();
        reported.sort_unstable();
        let mut due = Vec::new();
        for (&index, own) in &mut self.0 {
            due.extend(own.due.drain(..).map(|(kept, hidden)| (index.to_owned(), kept, hidden)));
        }
        due.sort_unstable();
        assert_eq!(reported, due);
    }
}
