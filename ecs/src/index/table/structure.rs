//! What the three kinds of table have in common: how changes are made to them.

use super::{Hidden, Member, Mirror};
use crate::key::Packed;

/// What holds a table's visible members. A change has two steps, so that the memory of the next
/// changes is on its way while one is made.
pub(super) trait Structure<K: Packed> {
    /// How many changes are aimed before the first is made. At most 16.
    const LOOK_AHEAD: usize;
    /// What the first step found out. It stays usable whatever changes come between.
    type Aim: Copy + Default;

    /// Starts loading what a change of this entry will touch.
    fn aim(&self, key: &K, tie: u32) -> Self::Aim;

    /// The member is visible. It cannot be looked up in the mirror, which has moved on.
    fn remove(&mut self, aim: &Self::Aim, member: &Member<K>);

    fn insert(
        &mut self,
        aim: &Self::Aim,
        member: &Member<K>,
        mirror: &Mirror<K>,
        hidden: &mut Hidden<K>,
    );

    /// The mirror already shows the state after the changes.
    #[inline(never)]
    fn patch(
        &mut self,
        gone: &[Member<K>],
        arrived: &[Member<K>],
        mirror: &Mirror<K>,
        hidden: &mut Hidden<K>,
    ) {
        // Removals come first, so that two members that swap keys never meet.
        if hidden.is_empty() {
            self.each_aimed(gone, |this, aim, member| this.remove(aim, member));
        } else {
            self.remove_beside_hidden(gone, mirror, hidden);
        }
        self.each_aimed(arrived, |this, aim, member| this.insert(aim, member, mirror, hidden));
    }

    /// It gives each key that has lost its visible member to the hidden one that is next in line.
    #[cold]
    fn remove_beside_hidden(
        &mut self,
        gone: &[Member<K>],
        mirror: &Mirror<K>,
        hidden: &mut Hidden<K>,
    ) {
        for member in gone {
            if hidden.take(&member.key, member.tie).is_none() {
                self.remove(&self.aim(&member.key, member.tie), member);
            }
        }
        for member in gone {
            // If the key still has its visible member, the heir loses to it and is hidden again.
            if let Some(heir) = hidden.take_first(&member.key).map(|at| mirror.member(at)) {
                self.patch(&[], &[heir], mirror, hidden);
            }
        }
    }

    #[inline]
    fn each_aimed(
        &mut self,
        members: &[Member<K>],
        mut change: impl FnMut(&mut Self, &Self::Aim, &Member<K>),
    ) {
        let mut aims = [Self::Aim::default(); 16];
        for (aim, member) in aims[..Self::LOOK_AHEAD].iter_mut().zip(members) {
            *aim = self.aim(&member.key, member.tie);
        }
        for (at, member) in members.iter().enumerate() {
            let aim = &mut aims[at % Self::LOOK_AHEAD];
            change(self, aim, member);
            if let Some(later) = members.get(at + Self::LOOK_AHEAD) {
                *aim = self.aim(&later.key, later.tie);
            }
        }
    }

    /// [`Self::patch`] for one member, which the mirror shows with its new key.
    #[inline(never)]
    fn rekey(&mut self, old: K, new: Member<K>, mirror: &Mirror<K>, hidden: &mut Hidden<K>) {
        let old = Member { key: old, ..new };
        if !hidden.is_empty() {
            return self.patch(&[old], &[new], mirror, hidden);
        }
        let from = self.aim(&old.key, old.tie);
        let to = self.aim(&new.key, new.tie);
        self.remove(&from, &old);
        self.insert(&to, &new, mirror, hidden);
    }
}
