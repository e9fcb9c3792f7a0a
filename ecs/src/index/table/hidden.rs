//! The members of a unique index that share their key with one of a lower entity index.
//!
//! They are rare, so every form of key is held as [`Bytes`], and the maps are compiled once.

use super::{Member, Mirror};
use crate::entity::{Entity, Location};
use crate::key::{Bytes, Packed};
use crate::support::sort_seldom;
use std::collections::BTreeMap;

type KeyAndTie = (Bytes, u32);

pub(crate) type Reported = foldhash::HashMap<KeyAndTie, Entity>;

#[derive(Default)]
pub(crate) struct Hidden {
    members: BTreeMap<KeyAndTie, Location>,
    /// Those whose duplicate was reported, and still stands.
    reported: Reported,
    /// Those that were hidden or revealed since the last report. A row that moves is both.
    news: Vec<KeyAndTie>,
}

impl Hidden {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn bytes(&self) -> usize {
        (self.members.len() + self.reported.len()) * size_of::<(KeyAndTie, Location)>()
    }

    pub fn contains(&self, key: &impl Packed, tie: u32) -> bool {
        self.members.contains_key(&(Bytes::of(key), tie))
    }

    /// In key order.
    pub fn rows(&self) -> impl Iterator<Item = Location> {
        self.members.values().copied()
    }

    #[cold]
    pub fn insert(&mut self, member: &Member<impl Packed>) {
        let hidden = (Bytes::of(&member.key), member.tie);
        self.news.push(hidden.clone());
        self.members.insert(hidden, member.at);
    }

    /// Hides one of two members with the same key, and gives back the other.
    pub fn contest<K: Packed>(&mut self, one: Member<K>, other: Member<K>) -> Member<K> {
        let (kept, hidden) = if one.tie < other.tie { (one, other) } else { (other, one) };
        self.insert(&hidden);
        kept
    }

    #[inline]
    pub fn remove(&mut self, member: &Member<impl Packed>) -> bool {
        !self.is_empty() && self.take((Bytes::of(&member.key), member.tie)).is_some()
    }

    /// The member that is next in line for this key.
    pub fn take_first(&mut self, key: Bytes) -> Option<Location> {
        let (first, _) = self.members.range((key.clone(), 0)..=(key, u32::MAX)).next()?;
        self.take(first.clone())
    }

    #[cold]
    fn take(&mut self, member: KeyAndTie) -> Option<Location> {
        self.members.remove(&member).inspect(|_| self.news.push(member))
    }

    pub fn clear(&mut self) {
        self.news.extend(std::mem::take(&mut self.members).into_keys());
    }

    pub fn reported(&self) -> Reported {
        self.reported.clone()
    }

    /// For a rewind. The next report looks at every member again.
    pub fn set_reported(&mut self, reported: Reported) {
        self.news = self.members.keys().chain(reported.keys()).cloned().collect();
        self.reported = reported;
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    /// The members that are hidden and not yet reported, in key order.
    pub fn take_news(&mut self, mirror: &Mirror<impl Packed>) -> Vec<Location> {
        let mut news = std::mem::take(&mut self.news);
        let mut unreported = Vec::new();
        sort_seldom(&mut news, Ord::cmp);
        for member in news {
            match self.members.get(&member) {
                None => _ = self.reported.remove(&member),
                Some(&at) => {
                    let entity = mirror[at].entity;
                    unreported.extend(
                        (self.reported.insert(member, entity) != Some(entity)).then_some(at),
                    );
                }
            }
        }
        unreported
    }
}
