//! The unreliable packets that are on their way to one client.

use super::view::{MemberIdx, View};
use std::collections::VecDeque;

struct Sent {
    /// Its tick, and its number in that.
    id: (u64, u64),
    /// Empty once the client has confirmed it.
    members: Vec<MemberIdx>,
}

pub(super) struct Flight {
    /// Oldest first.
    packets: VecDeque<Sent>,
    /// How many of those have been taken for lost. Their receipts still count.
    overdue: usize,
    /// In ticks. It rises at once, and sinks slowly.
    round_trip: f32,
}

impl Default for Flight {
    fn default() -> Self {
        Self { packets: VecDeque::new(), overdue: 0, round_trip: 2.0 }
    }
}

impl Flight {
    /// After so many ticks a packet is forgotten, so that a client which never answers costs bounded memory.
    const LONGEST: u64 = 128;

    pub fn add(&mut self, id: (u64, u64), members: Vec<MemberIdx>) {
        self.packets.push_back(Sent { id, members });
    }

    /// Any id will do, as receipts may be late or repeated.
    pub fn confirm(&mut self, id: (u64, u64), now: u64, view: &mut View) {
        let Ok(at) = self.packets.binary_search_by_key(&id, |sent| sent.id) else { return };
        let members = std::mem::take(&mut self.packets[at].members);
        if !members.is_empty() {
            view.confirm(&members, id.0);
            let ticks = (now - id.0) as f32;
            self.round_trip = ticks.max(0.9 * self.round_trip + 0.1 * ticks);
        }
    }

    /// Queues again what was in the packets that should have been confirmed by now.
    pub fn resend_overdue(&mut self, now: u64, view: &mut View) {
        let patience = ((1.25 * self.round_trip) as u64 + 2).min(Self::LONGEST / 2);
        for sent in
            self.packets.range(self.overdue..).take_while(|sent| sent.id.0 + patience <= now)
        {
            view.resend(&sent.members, sent.id.0);
            self.overdue += 1;
        }
        let is_over = |sent: &mut Sent| sent.members.is_empty() || sent.id.0 + Self::LONGEST < now;
        while self.packets.pop_front_if(is_over).is_some() {
            self.overdue = self.overdue.saturating_sub(1);
        }
    }
}
