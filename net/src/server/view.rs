//! What one client has and is owed.
//!
//! Whatever may concern the client puts an entity in one queue, and what to send is only worked out when its
//! turn comes. So what has waited longest goes first, and nothing that is sent is stale.

use super::cache::{Cache, CachedIdx, Fate, Group, Reading};
use super::writer::{Way, Writer};
use crate::ClientId;
use ecs::Entity;
use std::collections::VecDeque;

/// A position among a view's members.
pub(super) type MemberIdx = u32;

/// An entity that the client has, or is to get.
#[derive(Clone, Copy, Default)]
struct Member {
    cached: CachedIdx,
    is_queued: bool,
    has_arrived: bool,
    /// Whether the client has it as its owner.
    is_owned: bool,
    /// The last tick in which it was shown.
    shown: u64,
    /// The client has its values of this tick or a later one, or will before any that are sent now.
    confirmed: u64,
    /// The last tick in which it was in an unreliable packet.
    sent: u64,
    /// The client is to get its values of this tick or a later one, changed or not.
    owed: u64,
}

#[derive(Default)]
pub(super) struct View {
    /// What the game has asked for in this tick.
    pub shown: Vec<Entity>,
    pub shows_all: bool,
    /// Whether it did for the last update.
    sees_all: bool,
    /// Whether it has the entities that need no showing.
    has_begun: bool,
    members: Vec<Member>,
    free: Vec<MemberIdx>,
    positions: foldhash::HashMap<CachedIdx, MemberIdx>,
    /// Those that were shown for the last update, and room for the next such list.
    last_shown: [Vec<MemberIdx>; 2],
    queue: VecDeque<MemberIdx>,
    /// How many have had their turn, and after how many the last newcomer has had its.
    pub served: u64,
    pub all_arrived_after: u64,
}

impl View {
    /// Forgets all but what the game has asked for.
    pub fn clear(&mut self, cache: &mut Cache) {
        self.positions.keys().for_each(|&cached| cache.release(cached));
        *self = Self {
            shown: std::mem::take(&mut self.shown),
            shows_all: self.shows_all,
            ..Self::default()
        };
    }

    /// Queues all that this tick may have changed for the client. With `confirms`, a message of its has been
    /// taken in.
    pub fn update(&mut self, id: ClientId, confirms: bool, reading: &mut Reading<'_>) {
        let (cache, groups) = (&mut *reading.cache, [Group::Public, Group::OwnedBy(id)]);
        if !std::mem::replace(&mut self.has_begun, true) {
            self.admit_all(
                Vec::from_iter(groups.into_iter().flat_map(|group| cache.group(group))),
                cache,
            );
        }
        let sees_all = std::mem::take(&mut self.shows_all);
        match (std::mem::replace(&mut self.sees_all, sees_all), sees_all) {
            (true, true) => self.follow(None, id, cache),
            (false, true) => {
                self.queue_members();
                self.admit_all(cache.alive().collect(), cache);
            }
            (was_all, false) => {
                was_all.then(|| self.queue_members());
                groups.into_iter().for_each(|group| self.follow(Some(group), id, cache));
            }
        }
        if confirms {
            for cached in Vec::from_iter(cache.group(Group::PredictedBy(id))) {
                let member = self.admit(cached, cache);
                self.members[member as usize].owed = cache.now;
                self.enqueue(member);
            }
        }
        self.follow_shown(reading);
    }

    fn follow_shown(&mut self, reading: &mut Reading<'_>) {
        let (now, mut shown) = (reading.cache.now, std::mem::take(&mut self.shown));
        let [last, mut next] = std::mem::take(&mut self.last_shown);
        next.clear();
        for entity in shown.drain(..) {
            let Some((cached, has_changed)) = reading.find(entity) else { continue };
            let member = self.admit(cached, reading.cache);
            let before = std::mem::replace(&mut self.members[member as usize].shown, now);
            if before != now {
                next.push(member);
            }
            // One that has changed while it was not shown is waiting already, since it stopped being so.
            if has_changed {
                self.enqueue(member);
            }
        }
        for &member in &last {
            if self.members[member as usize].shown != now {
                self.enqueue(member);
            }
        }
        (self.shown, self.last_shown) = (shown, [next, last]);
    }

    /// Queues the changed entities of a group, or without one, all.
    fn follow(&mut self, group: Option<Group>, id: ClientId, cache: &mut Cache) {
        for position in 0..cache.changed(group).len() {
            let cached = cache.changed(group)[position];
            match self.member(cached) {
                Some(member) => self.enqueue(member),
                None if self.sees_unshown(id, cached, cache) => _ = self.add(cached, cache),
                None => {}
            }
        }
    }

    /// A view of everything has its members in the cache's order, which spares it the map (`Factory`).
    #[inline]
    fn member(&self, cached: CachedIdx) -> Option<MemberIdx> {
        match self.members.get(cached as usize) {
            Some(member) if member.cached == cached && member.has_arrived => Some(cached),
            _ => self.positions.get(&cached).copied(),
        }
    }

    #[inline]
    fn sees_unshown(&self, id: ClientId, cached: CachedIdx, cache: &Cache) -> bool {
        let audience = cache[cached].audience;
        cache[cached].fate == Fate::Alive
            && (self.sees_all || audience.is_public || audience.owner == Some(id))
    }

    fn queue_members(&mut self) {
        let mut members = Vec::from_iter(self.positions.values().copied());
        members.sort_unstable();
        members.into_iter().for_each(|member| self.enqueue(member));
    }

    fn admit_all(&mut self, all: Vec<CachedIdx>, cache: &mut Cache) {
        all.into_iter().for_each(|cached| _ = self.admit(cached, cache));
    }

    #[inline]
    fn admit(&mut self, cached: CachedIdx, cache: &mut Cache) -> MemberIdx {
        self.positions.get(&cached).copied().unwrap_or_else(|| self.add(cached, cache))
    }

    #[inline(never)]
    fn add(&mut self, cached: CachedIdx, cache: &mut Cache) -> MemberIdx {
        let member = self.free.pop().unwrap_or_else(|| {
            self.members.push(Member::default());
            self.members.len() as MemberIdx - 1
        });
        self.members[member as usize] = Member { cached, ..Member::default() };
        self.positions.insert(cached, member);
        cache.watch(cached);
        self.enqueue(member);
        self.all_arrived_after = self.served + self.queue.len() as u64;
        member
    }

    #[inline]
    fn enqueue(&mut self, member: MemberIdx) {
        if !std::mem::replace(&mut self.members[member as usize].is_queued, true) {
            self.queue.push_back(member);
        }
    }

    /// The client has a packet of this tick, with these members. Any may have given its place to a newer one
    /// since, which is confirmed for a later tick when it arrives.
    pub fn confirm(&mut self, members: &[MemberIdx], tick: u64) {
        for &member in members {
            let confirmed = &mut self.members[member as usize].confirmed;
            *confirmed = tick.max(*confirmed);
        }
    }

    /// Such a packet seems to be lost.
    pub fn resend(&mut self, members: &[MemberIdx], tick: u64) {
        for &member in members {
            let Member { has_arrived, sent, confirmed, .. } = self.members[member as usize];
            if has_arrived && sent == tick && confirmed < tick {
                self.enqueue(member);
            }
        }
    }

    /// Serves the queue, as far as the writer has room.
    pub fn write(&mut self, id: ClientId, cache: &mut Cache, writer: &mut Writer<'_>) {
        while let Some(&at) = self.queue.front() {
            let position = self.members[at as usize].cached;
            let is_seen = self.members[at as usize].shown == cache.now
                || self.sees_unshown(id, position, cache);
            let (member, cached) = (&mut self.members[at as usize], &cache[position]);
            if is_seen {
                let is_owned = cached.audience.owner == Some(id);
                let is_whole = !member.has_arrived
                    || member.is_owned != is_owned
                    || cached.reshaped[usize::from(is_owned)] > member.confirmed;
                let since = if is_whole { 0 } else { member.confirmed };
                let values = cached
                    .values
                    .iter()
                    .filter(|value| value.changed > since && (is_owned || !value.is_private));
                if !is_whole && writer.append((cached.entity, at), values.clone()) {
                    member.sent = cache.now;
                } else if is_whole || member.owed > since || values.clone().next().is_some() {
                    match writer.record((cached.entity, at), is_whole, values, &cache.shapes) {
                        None => return,
                        Some(Way::Unreliable) => member.sent = cache.now,
                        Some(Way::Reliable) => {
                            (member.has_arrived, member.is_owned, member.confirmed) =
                                (true, is_owned, cache.now);
                        }
                    }
                }
                member.is_queued = false;
            } else if member.has_arrived
                && !writer.departure(cached.entity, cached.fate == Fate::Dead)
            {
                return;
            } else {
                *member = Member::default();
                self.positions.remove(&position);
                self.free.push(at);
                cache.release(position);
            }
            self.queue.pop_front();
            self.served += 1;
        }
    }
}
