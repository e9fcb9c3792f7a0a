//! The members of a unique index that share their key with one of a lower entity index.

use super::{Member, Mirror};
use crate::entity::{Entity, Location};
use crate::key::Packed;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Hidden<K> {
    members: BTreeMap<(K, u32), Location>,
    /// Those whose duplicate was reported, and still stands.
    reported: BTreeMap<(K, u32), Entity>,
    /// Those that were hidden or revealed since the last report. A row that moves is both.
    news: Vec<(K, u32)>,
}

impl<K: Packed> Hidden<K> {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn bytes(&self) -> usize {
        (self.members.len() + self.reported.len()) * size_of::<Member<K>>()
    }

    pub fn contains(&self, key: &K, tie: u32) -> bool {
        self.members.contains_key(&(key.clone(), tie))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, Location)> {
        self.members.iter().map(|((key, _), &at)| (key, at))
    }

    pub fn insert(&mut self, member: Member<K>) {
        self.news.push((member.key.clone(), member.tie));
        self.members.insert((member.key, member.tie), member.at);
    }

    /// Hides one of two members with the same key, and gives back the other.
    #[cold]
    pub fn contest(&mut self, one: Member<K>, other: Member<K>) -> Member<K> {
        let (kept, hidden) = if one.tie < other.tie { (one, other) } else { (other, one) };
        self.insert(hidden);
        kept
    }

    #[inline(always)]
    pub fn remove(&mut self, key: &K, tie: u32) -> bool {
        !self.is_empty() && self.take((key.clone(), tie)).is_some()
    }

    /// The member that is next in line for this key.
    #[inline(always)]
    pub fn take_first(&mut self, key: &K) -> Option<Member<K>> {
        if self.is_empty() {
            return None;
        }
        let (first, _) = self.members.range((key.clone(), 0)..=(key.clone(), u32::MAX)).next()?;
        self.take(first.clone())
    }

    #[cold]
    fn take(&mut self, entry: (K, u32)) -> Option<Member<K>> {
        let at = self.members.remove(&entry)?;
        self.news.push(entry.clone());
        Some(Member { key: entry.0, tie: entry.1, at })
    }

    pub fn clear(&mut self) {
        self.news.extend(std::mem::take(&mut self.members).into_keys());
    }

    #[inline(always)]
    pub fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    /// The members that are hidden and not yet reported, in key order.
    pub fn take_news(&mut self, mirror: &Mirror<K>) -> Vec<(K, Entity)> {
        let mut news = std::mem::take(&mut self.news);
        news.sort_unstable();
        let unreported = |entry: (K, u32)| {
            let Some(&at) = self.members.get(&entry) else {
                self.reported.remove(&entry);
                return None;
            };
            let entity = mirror[at].entity;
            (self.reported.insert(entry.clone(), entity) != Some(entity))
                .then_some((entry.0, entity))
        };
        news.into_iter().filter_map(unreported).collect()
    }
}
