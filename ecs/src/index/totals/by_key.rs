//! The total of each key, and how it follows the two mirrors.

use super::Amounts;
use super::sum::{AmountKind, Sum, Tally};
use super::tally_tree::TallyTree;
use crate::component::Readable;
use crate::entity::Location;
use crate::index::Layout;
use crate::index::any_engine::{AnyEngine, Keyed, wrong_engine};
use crate::index::each::{EachTable, Keys};
use crate::index::table::{Found, Mirror, Mirrored, Table};
use crate::key::Bytes;
use std::any::Any;

/// The totals of an index, whatever the form of its keys. The calls are given its engine and that of its
/// amounts.
pub(crate) trait Totals: Any {
    /// After the keys' upkeep. It is false if their changes were too many to list.
    fn follow_keys(&mut self, keys: &AnyEngine, amounts: &AnyEngine) -> bool;
    /// The same after the amounts' upkeep.
    fn follow_amounts(&mut self, keys: &AnyEngine, amounts: &AnyEngine) -> bool;
    /// Both are up to date.
    fn count_anew(&mut self, keys: &AnyEngine, amounts: &AnyEngine);

    fn grand(&self) -> Sum;
    /// Of all that a search has found, of which nothing was taken.
    fn of(&self, keys: &AnyEngine, found: Found<'_>) -> Sum;
    /// Of some rows, one by one.
    fn of_rows(&self, amounts: &AnyEngine, rows: &mut dyn Iterator<Item = Location>) -> Sum;
    fn bytes(&self) -> usize;
    fn clear(&mut self);
}

/// Gives the engine of the amounts, and the totals.
pub(crate) type MakeTotals = fn(Layout) -> (AnyEngine, Box<dyn Totals>);

/// In a constant, it has a program compile only the totals that it needs.
#[inline]
pub(crate) const fn maker(layout: Layout) -> Option<MakeTotals> {
    fn make<K: Readable>(layout: Layout) -> (AnyEngine, Box<dyn Totals>) {
        let kind = AmountKind::of(layout.sum.expect("it is of a sum"));
        let (hashed, sorted, grand) = Default::default();
        (
            AnyEngine::new::<Amounts>(layout),
            Box::new(KeyTotals::<K> { layout, kind, hashed, sorted, grand }),
        )
    }
    match layout.sum {
        None => None,
        _ if layout.fits(8) => Some(make::<u64>),
        _ if layout.fits(16) => Some(make::<u128>),
        _ => Some(make::<Bytes>),
    }
}

pub(super) struct KeyTotals<K> {
    layout: Layout,
    kind: AmountKind,
    /// One of the two is used, as the layout says.
    pub hashed: foldhash::HashMap<K, Tally>,
    sorted: TallyTree<K>,
    grand: Tally,
}

/// Evaluates `$body` with `$engine` bound to the keys' engine, and `$keys` to a function that lists the
/// keys in its mirror's copy of a row.
macro_rules! with_keys {
    ($self:ident, $any:ident, |$engine:ident, $keys:ident| $body:expr) => {
        if $self.layout.each.is_some() {
            let ($engine, $keys) = ($any.of::<EachTable<K>>(), Keys::as_slice);
            $body
        } else {
            let ($engine, $keys) = ($any.of::<Table<K>>(), std::slice::from_ref);
            $body
        }
    };
}

fn mirror(amounts: &AnyEngine) -> &Mirror<u64> {
    &amounts.of::<Amounts>().mirror
}

/// A row that has none yet counts as zero.
#[inline]
fn amount(amounts: &Mirror<u64>, at: Location) -> u64 {
    amounts.get(at).map_or(0, |seen| seen.key)
}

impl<K: Readable> KeyTotals<K> {
    fn keyed<'a>(&self, keys: &'a AnyEngine) -> Keyed<'a, K> {
        keys.keyed(self.layout.each.is_some(), wrong_engine)
    }

    #[inline(always)]
    fn tally(&self, count: i32, amount: u64, times: i64) -> Tally {
        let mut tally = Tally { count: count.cast_unsigned(), sum: Sum::default() };
        tally.sum.add_amount(self.kind, amount, times);
        tally
    }

    #[inline(always)]
    fn add(&mut self, key: &K, change: &Tally) {
        self.grand.add(change, 1);
        if self.layout.sorted {
            return self.sorted.add(key, change);
        }
        let Some(tally) = self.hashed.get_mut(key) else { return self.insert(key, change) };
        tally.add(change, 1);
        if tally.count == 0 {
            self.remove(key);
        }
    }

    #[inline(never)]
    fn insert(&mut self, key: &K, tally: &Tally) {
        self.hashed.extend((tally.count != 0).then(|| (key.clone(), tally.clone())));
    }

    #[inline(never)]
    fn remove(&mut self, key: &K) {
        self.hashed.remove(key);
        if self.hashed.len() + 16 < self.hashed.capacity() / 8 {
            self.hashed.shrink_to_fit();
        }
    }

    /// Into `hashed`, hidden entries too. It is inlined for each kind, which its loop then need not test.
    #[inline(always)]
    fn count_all<S: Mirrored>(
        &mut self,
        kind: AmountKind,
        keys: &Mirror<S>,
        keys_of: impl Fn(&S) -> &[K],
        amounts: &Mirror<u64>,
    ) {
        for stretch in keys.stretches() {
            let amounts = amounts.alongside(stretch);
            for (seen, amount) in stretch.seen.iter().zip(amounts.iter()) {
                for key in keys_of(&seen.key) {
                    match self.hashed.get_mut(key) {
                        Some(tally) => tally.count_in(kind, amount.key),
                        None => self.insert(key, &self.tally(1, amount.key, 1)),
                    }
                }
            }
        }
    }

    /// In a unique index: makes a key's tally that of the member that is visible now.
    fn count_visible(&mut self, key: &K, keys: &AnyEngine, amounts: &Mirror<u64>) {
        let rows = keys.entry_rows();
        let visible = self.keyed(keys).find_unique(self.layout, key);
        let mut change = visible
            .map_or_else(Tally::default, |entry| self.tally(1, amount(amounts, rows.of(entry)), 1));
        self.hashed.get(key).or(self.sorted.get(key)).inspect(|old| change.add(old, -1));
        self.add(key, &change);
    }
}

impl<K: Readable> Totals for KeyTotals<K> {
    fn follow_keys(&mut self, keys: &AnyEngine, amounts: &AnyEngine) -> bool {
        let amounts = mirror(amounts);
        with_keys!(self, keys, |engine, keys_of| {
            let Some([gone, arrived]) = engine.changes.lists() else { return false };
            for (members, times) in [(gone, -1), (arrived, 1)] {
                for member in members {
                    for key in keys_of(&member.key) {
                        match self.layout.unique {
                            true => self.count_visible(key, keys, amounts),
                            false => self.add(
                                key,
                                &self.tally(times, amount(amounts, member.at), times.into()),
                            ),
                        }
                    }
                }
            }
        });
        true
    }

    fn follow_amounts(&mut self, keys: &AnyEngine, amounts: &AnyEngine) -> bool {
        let amounts = amounts.of::<Amounts>();
        let Some([gone, arrived]) = amounts.changes.lists() else { return false };
        with_keys!(self, keys, |engine, keys_of| {
            const AHEAD: usize = 16;
            let (mut gone, mut arrived) = (gone, arrived);
            // A row that was written is in both lists, and nearly always at the same position.
            while let Some(at) = gone.first().or(arrived.first()).map(|member| member.at) {
                arrived.get(AHEAD).inspect(|later| engine.mirror.prefetch(later.at));
                let mut change = Tally::default();
                for (members, times) in [(&mut gone, -1), (&mut arrived, 1)] {
                    if let [member, later @ ..] = *members
                        && member.at == at
                    {
                        change.sum.add_amount(self.kind, member.key, times);
                        *members = later;
                    }
                }
                for key in engine.mirror.get(at).map_or(&[][..], |seen| keys_of(&seen.key)) {
                    match self.layout.unique {
                        true => self.count_visible(key, keys, &amounts.mirror),
                        false => self.add(key, &change),
                    }
                }
            }
        });
        true
    }

    fn count_anew(&mut self, keys: &AnyEngine, amounts: &AnyEngine) {
        let (keyed, amounts, kind) = (self.keyed(keys), mirror(amounts), self.kind);
        let mut grand = Tally::default();
        if self.layout.sorted {
            let rows = keys.entry_rows();
            let mut entries = keyed.table.everything().peekable();
            self.sorted = TallyTree::new(std::iter::from_fn(|| {
                let (key, mut tally) = (&keyed.seen(*entries.peek()?).key, Tally::default());
                while let Some(entry) = entries.next_if(|&entry| keyed.seen(entry).key == *key) {
                    tally.count_in(kind, amount(amounts, rows.of(entry)));
                }
                grand.add(&tally, 1);
                Some((key.clone(), tally))
            }));
        } else {
            let had = self.hashed.len();
            self.hashed.clear();
            self.hashed.shrink_to(2 * had);
            with_keys!(self, keys, |engine, keys_of| match kind {
                AmountKind::Float =>
                    self.count_all(AmountKind::Float, &engine.mirror, keys_of, amounts),
                AmountKind::Signed =>
                    self.count_all(AmountKind::Signed, &engine.mirror, keys_of, amounts),
                AmountKind::Unsigned =>
                    self.count_all(AmountKind::Unsigned, &engine.mirror, keys_of, amounts),
            });
            self.hashed.values().for_each(|tally| grand.add(tally, 1));
        }
        self.grand = grand;
        if !self.layout.sorted {
            for entry in keyed.table.hidden_entries() {
                self.count_visible(&keyed.seen(entry).key, keys, amounts);
            }
        }
    }

    fn grand(&self) -> Sum {
        self.grand.sum.clone()
    }

    fn of(&self, keys: &AnyEngine, mut found: Found<'_>) -> Sum {
        let mut total = Sum::default();
        if self.layout.sorted {
            found.ranks().for_each(|ranks| self.sorted.sum_into(ranks, &mut total));
        } else if let Some(entry) = found.next() {
            self.hashed
                .get(&self.keyed(keys).seen(entry).key)
                .inspect(|tally| total.add(&tally.sum, 1));
        }
        total
    }

    fn of_rows(&self, amounts: &AnyEngine, rows: &mut dyn Iterator<Item = Location>) -> Sum {
        let (amounts, mut total) = (mirror(amounts), Sum::default());
        rows.for_each(|at| total.add_amount(self.kind, amount(amounts, at), 1));
        total
    }

    fn bytes(&self) -> usize {
        self.hashed.capacity() * size_of::<(K, Tally)>() + self.sorted.bytes()
    }

    fn clear(&mut self) {
        (self.hashed, self.sorted, self.grand) = Default::default();
    }
}
