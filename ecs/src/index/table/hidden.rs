//! The members of a unique index that share their key with one of a lower entity index.

use super::tree::{Path, Tree};
use super::{Found, Member, Mirror};
use crate::entity::{Entity, Location};
use crate::key::{Bytes, Packed};
use crate::support::sort_seldom;

/// Every form of key is held as [`Bytes`] here, so that the map and the sort are compiled once.
type KeyAndTie = (Bytes, u32);

pub(crate) type Reported = foldhash::HashMap<KeyAndTie, Entity>;

#[derive(Default)]
pub(super) struct Hidden<K> {
    /// `None` while there are none.
    members: Option<Box<Tree<K>>>,
    /// Those whose duplicate was reported, and still stands.
    pub reported: Reported,
    /// Those that were hidden or revealed since the last report. A row that moves is both.
    news: Vec<KeyAndTie>,
}

impl<K: Packed> Hidden<K> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.members.is_none()
    }

    pub fn bytes(&self) -> usize {
        let reported = self.reported.len() * size_of::<(KeyAndTie, Entity)>();
        self.members.as_deref().map_or(0, Tree::bytes) + reported
    }

    #[inline]
    pub fn get(&self, key: &K, tie: u32) -> Option<Location> {
        self.members.as_ref()?.get(key, tie)
    }

    /// In key order.
    pub fn all(&self) -> Found<'_> {
        self.members.as_deref().map(Tree::all).unwrap_or_default()
    }

    #[cold]
    pub fn insert(&mut self, member: &Member<K>) {
        self.news.push((Bytes::of(&member.key), member.tie));
        let members = self.members.get_or_insert_with(|| Box::new(Tree::new()));
        members.insert(&members.path(&member.key, member.tie), member.clone());
    }

    /// Hides one of two members with the same key, and gives back the other.
    pub fn contest(&mut self, one: Member<K>, other: Member<K>) -> Member<K> {
        let (kept, hidden) = if one.tie < other.tie { (one, other) } else { (other, one) };
        self.insert(&hidden);
        kept
    }

    /// The member that is next in line for this key.
    pub fn take_first(&mut self, key: &K) -> Option<Location> {
        let (tie, _) = self.members.as_ref()?.first(key)?;
        self.take(key, tie)
    }

    #[cold]
    pub fn take(&mut self, key: &K, tie: u32) -> Option<Location> {
        let members = self.members.as_mut()?;
        let at = members.get(key, tie)?;
        members.remove(&Path::default(), key, tie);
        self.members.take_if(|members| members.len() == 0);
        self.news.push((Bytes::of(key), tie));
        Some(at)
    }

    fn note_all(&mut self) {
        let Some(members) = &self.members else { return };
        for rank in 0..members.len() {
            let Member { key, tie, .. } = members.member(rank);
            self.news.push((Bytes::of(&key), tie));
        }
    }

    pub fn clear(&mut self) {
        self.note_all();
        self.members = None;
    }

    /// For a rewind. The next report looks at every member again.
    pub fn set_reported(&mut self, reported: Reported) {
        self.news.clear();
        self.note_all();
        for member in reported.keys() {
            self.news.push(member.clone());
        }
        self.reported = reported;
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    /// The members that are hidden and not yet reported, in key order.
    pub fn take_news(&mut self, mirror: &Mirror<K>) -> Vec<Location> {
        let mut news = std::mem::take(&mut self.news);
        let mut unreported = Vec::new();
        sort_seldom(&mut news, Ord::cmp);
        for member in news {
            let Some(at) = self.get(&K::of(&member.0), member.1) else {
                self.reported.remove(&member);
                continue;
            };
            let entity = mirror[at].entity;
            if self.reported.insert(member, entity) != Some(entity) {
                unreported.push(at);
            }
        }
        unreported
    }
}
