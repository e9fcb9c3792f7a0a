//! Events that a log and its snapshots own together, so that none has to be cloned.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;

/// A sequence of events of one type, addressed from its end. Short pieces are paired, so a clone
/// costs the logarithm of its length, however many snapshots have cut it.
#[derive(Clone, Default)]
pub(super) struct SharedEvents {
    pieces: VecDeque<Piece>,
    len: usize,
}

/// The last `len` events of its node, at least one. A pair is always whole.
#[derive(Clone)]
struct Piece {
    node: Node,
    len: usize,
}

#[derive(Clone)]
enum Node {
    /// A `VecDeque`.
    Events(Arc<dyn Any + Send + Sync>),
    Pair(Arc<[Piece; 2]>),
}

impl SharedEvents {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push<T: Send + Sync + 'static>(&mut self, events: Arc<VecDeque<T>>) {
        if !events.is_empty() {
            self.push_piece(Piece { len: events.len(), node: Node::Events(events) });
        }
    }

    pub fn append(&mut self, later: Self) {
        later.pieces.into_iter().for_each(|piece| self.push_piece(piece));
    }

    fn push_piece(&mut self, mut last: Piece) {
        self.len += last.len;
        while let Some(before) = self.pieces.pop_back_if(|before| before.len <= 2 * last.len) {
            last = Piece { len: before.len + last.len, node: Node::Pair(Arc::new([before, last])) };
        }
        self.pieces.push_back(last);
    }

    /// A pair that loses some events is taken apart, or it would keep them alive, and be buried
    /// ever deeper in later pairs. It stays consistent if an event's `Drop` panics.
    #[inline]
    pub fn keep_last(&mut self, count: usize) {
        while self.len > count
            && let Some(first) = self.pieces.pop_front()
        {
            let surplus = self.len - count;
            match first.node {
                _ if first.len <= surplus => self.len -= first.len,
                Node::Pair(pair) => {
                    pair.iter().rev().for_each(|half| self.pieces.push_front(half.clone()))
                }
                node @ Node::Events(_) => {
                    self.len = count;
                    self.pieces.push_front(Piece { node, len: first.len - surplus });
                }
            }
        }
    }

    /// Some of the last `count` events, from the first of them on.
    pub fn start_of_last<T: 'static>(&self, mut count: usize) -> &[T] {
        let mut pieces = self.pieces.iter().rev();
        let mut piece = pieces.next().expect("it has so many");
        while count > piece.len {
            count -= piece.len;
            piece = pieces.next().expect("it has so many");
        }
        loop {
            match &piece.node {
                Node::Pair(pair) if count <= pair[1].len => piece = &pair[1],
                Node::Pair(pair) => (count, piece) = (count - pair[1].len, &pair[0]),
                Node::Events(events) => {
                    return start_of_last(events.downcast_ref().expect("its own type"), count);
                }
            }
        }
    }
}

/// Some of the last `count` events, from the first of them on.
#[inline]
pub(super) fn start_of_last<T>(events: &VecDeque<T>, count: usize) -> &[T] {
    let (front, back) = events.as_slices();
    match count.checked_sub(back.len()) {
        None | Some(0) => &back[back.len() - count..],
        Some(count) => &front[front.len() - count..],
    }
}
