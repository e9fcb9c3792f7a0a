//! Listing the timers that have run out, for `#[system(due = ..)]`.

use super::any_engine::{Keyed, wrong_engine};
use super::{AnyEngine, Declared, Layout};
use crate::entity::Location;
use crate::key::{Bytes, Packed};

impl Declared {
    /// Why `due` cannot follow this index.
    pub(crate) const fn refusal_of_due(&self) -> Option<&'static str> {
        let layout = self.layout();
        Some(match self.key.first() {
            // The declaration has an error of its own.
            Some(super::Part { reader: None, .. }) => return None,
            Some(super::Part { reader: Some(reader), descending: false, .. })
                if reader.facts.starts_with_tick =>
            {
                if self.sorted && !self.spatial && layout.each.is_none() {
                    return None;
                }
                "`due` needs a `sorted` index with one key for each member\n\
                 add `sorted` to its `#[index(..)]`, and take out `spatial` or `each(..)`"
            }
            _ => {
                "`due` needs an index whose key starts with a `Tick`\nput a component such as \
                 `struct Alarm(Tick)` first in its `key`, without `desc(..)`"
            }
        })
    }
}

impl AnyEngine {
    /// The members whose keys start with a tick of at most `now`, in order.
    pub fn due(&self, layout: Layout, now: u64, each: &mut dyn FnMut(&[Location])) {
        match (layout.fits(8), layout.fits(16)) {
            (true, _) => list(self.keyed::<u64>(false, wrong_engine), now, each),
            (_, true) => list(self.keyed::<u128>(false, wrong_engine), now, each),
            _ => list(self.keyed::<Bytes>(false, wrong_engine), now, each),
        }
    }
}

fn list<K: Packed>(index: Keyed<'_, K>, now: u64, each: &mut dyn FnMut(&[Location])) {
    let is_due = |&at: &Location| index.mirror[at].key.digits(0) <= Some(now);
    let mut members = index.table.everything();
    while let Some(stretch) = members.next_stretch() {
        if !stretch.last().is_none_or(is_due) {
            return each(&stretch[..stretch.partition_point(is_due)]);
        }
        each(stretch);
    }
}
