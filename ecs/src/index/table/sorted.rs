//! A sorted table: the tree, and in a unique index the rule of who is visible.

use super::tree::{Path, Tree};
use super::{Hidden, Member, Mirror, Structure};
use crate::key::Packed;

pub(super) struct Sorted<K> {
    pub tree: Tree<K>,
    pub unique: bool,
}

impl<K: Packed> Structure<K> for Sorted<K> {
    const LOOK_AHEAD: usize = 4;
    type Aim = Path;

    #[inline]
    fn aim(&self, key: &K, tie: u32) -> Path {
        self.tree.path(key, tie)
    }

    #[inline]
    fn remove(&mut self, path: &Path, member: &Member<K>) {
        self.tree.remove(path, &member.key, member.tie);
    }

    #[inline]
    fn insert(
        &mut self,
        path: &Path,
        member: &Member<K>,
        mirror: &Mirror<K>,
        hidden: &mut Hidden<K>,
    ) {
        match self.unique.then(|| self.tree.first(&member.key)).flatten() {
            None => self.tree.insert(path, member.clone()),
            Some((tie, at)) => {
                self.tree.remove(&Path::default(), &member.key, tie);
                self.tree
                    .insert(&Path::default(), hidden.contest(member.clone(), mirror.member(at)));
            }
        }
    }
}

impl<K: Packed> Sorted<K> {
    /// `members` are in order.
    pub fn rebuild(&mut self, members: &mut Vec<Member<K>>, hidden: &mut Hidden<K>) {
        if self.unique {
            members.dedup_by(|next, first| {
                let duplicate = next.key == first.key;
                if duplicate {
                    hidden.insert(next);
                }
                duplicate
            });
        }
        self.tree.rebuild(members.len(), |rank| members[rank].take());
    }
}
