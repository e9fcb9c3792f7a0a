//! A world's named lists of systems.

use super::system_list::{KnownItem, ListItem};
use std::any::TypeId;

/// What is known of a schedule from its type.
#[derive(Clone, Copy, Debug)]
pub struct ScheduleInfo {
    /// Its type, and for a list of `on_enter` or `on_exit`, the number of the state's value.
    pub(crate) id: (TypeId, usize),
    path: fn() -> &'static str,
    pub(crate) transient: bool,
}

/// The schedule that `add_systems` fills.
struct Tick;

impl ScheduleInfo {
    pub(crate) const TICK: Self = Self::of::<Tick>(false);

    pub(crate) const fn of<L: 'static>(transient: bool) -> Self {
        Self { id: (TypeId::of::<L>(), 0), path: std::any::type_name::<L>, transient }
    }

    /// The list of `on_enter` or `on_exit`, as `Kind` says, for the value of this number. It is
    /// named after `Name`.
    pub(crate) const fn of_state<Kind: 'static, Name>(value: usize) -> Self {
        Self {
            id: (TypeId::of::<Kind>(), value),
            path: std::any::type_name::<Name>,
            transient: false,
        }
    }

    pub(crate) fn name(&self) -> String {
        disqualified::ShortName((self.path)()).to_string()
    }
}

pub(crate) struct NamedList {
    pub info: ScheduleInfo,
    pub items: Vec<KnownItem>,
}

/// None contains itself, and none is ever taken away.
pub(crate) struct Schedules {
    /// The tick's is the first.
    pub all: Vec<NamedList>,
    by_type: foldhash::HashMap<(TypeId, usize), usize>,
}

impl Default for Schedules {
    fn default() -> Self {
        let mut schedules = Self { all: Vec::new(), by_type: Default::default() };
        schedules.position(ScheduleInfo::TICK);
        schedules
    }
}

impl Schedules {
    pub fn find(&self, info: ScheduleInfo) -> Option<usize> {
        self.by_type.get(&info.id).copied()
    }

    /// One that is new starts empty.
    pub fn position(&mut self, info: ScheduleInfo) -> usize {
        *self.by_type.entry(info.id).or_insert_with(|| {
            self.all.push(NamedList { info, items: Vec::new() });
            self.all.len() - 1
        })
    }

    /// The names from `outer` down to `inner`, if that is `outer` or stands in it at any depth.
    pub fn way_down(&self, outer: usize, inner: usize) -> Option<String> {
        let (mut reached_from, mut open) = (vec![None::<usize>; self.all.len()], vec![outer]);
        while let Some(mut next) = open.pop() {
            if next == inner {
                let mut way = self.all[inner].info.name();
                while let Some(above) = reached_from[next] {
                    (way, next) = (format!("{} > {way}", self.all[above].info.name()), above);
                }
                return Some(way);
            }
            for item in &self.all[next].items {
                if let &ListItem::Schedule(nested) = item
                    && reached_from[nested].replace(next).is_none()
                {
                    open.push(nested);
                }
            }
        }
        None
    }

    /// Visits the items in order, with each schedule's own in its place. `within` lists the
    /// schedules that an item stands in, outermost first.
    pub fn walk(
        &self,
        items: &[KnownItem],
        within: &mut Vec<usize>,
        visit: &mut dyn FnMut(KnownItem, &[usize]),
    ) {
        for &item in items {
            if let ListItem::Schedule(nested) = item {
                within.push(nested);
                self.walk(&self.all[nested].items, within, visit);
                within.pop();
            } else {
                visit(item, within);
            }
        }
    }
}
