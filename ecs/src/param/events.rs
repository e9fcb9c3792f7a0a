//! Events and removals, which each reader sees once.

use crate::component::ComponentIdx;
use crate::entity::Entity;
use crate::storage::{AnyLog, Backlog, EventLog, ReadPosition, Storage};
use crate::support::BitSet;
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;

struct Channel<E> {
    log: EventLog<E>,
    /// What the running system has sent. Its own readers may be borrowing the log.
    outbox: RefCell<Vec<E>>,
}

pub(crate) trait AnyChannel: Any {
    fn name(&self) -> String;
    fn log(&self) -> &dyn AnyLog;
    fn log_mut(&mut self) -> &mut dyn AnyLog;
    /// Delivers what was sent, and drops what every reader has seen.
    fn settle(&mut self, backlog: Backlog);
    /// An outbox for one piece of a `parallel` system's rows.
    fn new_outbox(&self) -> Box<dyn Any + Send>;
    /// Appends such an outbox to its own.
    fn take_in(&self, outbox: Box<dyn Any + Send>);
    fn shrink_to_fit(&mut self);
}

impl<E: Send + Sync + 'static> AnyChannel for Channel<E> {
    fn name(&self) -> String {
        disqualified::ShortName::of::<E>().to_string()
    }

    fn log(&self) -> &dyn AnyLog {
        &self.log
    }

    fn log_mut(&mut self) -> &mut dyn AnyLog {
        &mut self.log
    }

    fn settle(&mut self, backlog: Backlog) {
        self.log.extend(self.outbox.get_mut().drain(..), backlog);
        self.log.trim(backlog);
    }

    fn new_outbox(&self) -> Box<dyn Any + Send> {
        Box::<RefCell<Vec<E>>>::default()
    }

    fn take_in(&self, mut outbox: Box<dyn Any + Send>) {
        let outbox: &mut RefCell<_> = outbox.downcast_mut().expect("the channel's own type");
        self.outbox.borrow_mut().append(outbox.get_mut());
    }

    fn shrink_to_fit(&mut self) {
        self.log.shrink_to_fit();
        self.outbox.get_mut().shrink_to_fit();
    }
}

#[derive(Default)]
pub(crate) struct Events {
    by_type: foldhash::HashMap<TypeId, usize>,
    pub channels: Vec<Box<dyn AnyChannel>>,
    /// The channels whose events files may drop.
    pub transient: BitSet,
}

impl Events {
    pub fn open<E: Send + Sync + 'static>(&mut self) -> usize {
        match self.by_type.get(&TypeId::of::<E>()) {
            Some(&known) => known,
            None => {
                let (log, outbox) = Default::default();
                self.add(TypeId::of::<E>(), Box::new(Channel::<E> { log, outbox }))
            }
        }
    }

    fn add(&mut self, event: TypeId, channel: Box<dyn AnyChannel>) -> usize {
        self.by_type.insert(event, self.channels.len());
        self.channels.push(channel);
        self.channels.len() - 1
    }

    fn typed<E: Send + Sync + 'static>(&self, channel: usize) -> &Channel<E> {
        <dyn Any>::downcast_ref(&*self.channels[channel]).expect("the channel's own type")
    }

    pub fn send<E: Send + Sync + 'static>(&mut self, event: E, backlog: Backlog) {
        let channel = self.open::<E>();
        let channel: &mut Channel<E> =
            <dyn Any>::downcast_mut(&mut *self.channels[channel]).expect("the channel's own type");
        channel.log.extend(std::iter::once(event), backlog);
    }

    pub fn writer<E: Send + Sync + 'static>(&self, channel: usize) -> EventWriter<'_, E> {
        EventWriter(&self.typed(channel).outbox)
    }

    pub fn reader<'a, E: Send + Sync + 'static>(
        &'a self,
        channel: usize,
        position: &'a ReadPosition,
    ) -> EventReader<'a, E> {
        EventReader::new(&self.typed(channel).log, position)
    }
}

/// Sends events. Systems that run after this one see them at once, and the rest at their next run.
pub struct EventWriter<'w, E>(pub(crate) &'w RefCell<Vec<E>>);

impl<E> EventWriter<'_, E> {
    /// Sends one event. If nothing reads its type, it is dropped.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.borrow_mut().push(event);
    }
}

/// The events that were sent since this system was added, or first run. Each reader sees each event
/// once, in order.
///
/// In a row system every row sees all the unread events, and they count as read even if there is no
/// row.
///
/// ```
/// # use ecs::prelude::*;
/// struct Blast(u32);
/// #[derive(Component)] struct Hull(u32);
///
/// fn shake(hull: &mut Hull, mut blasts: EventReader<Blast>) {
///     hull.0 -= blasts.read().map(|blast| blast.0).sum::<u32>();
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([Hull(10), Hull(20)]);
/// world.add_systems(shake);
/// world.send(Blast(3));
/// world.tick()?;
/// assert!(world.query::<&Hull>().iter().map(|hull| hull.0).eq([7, 17]));
/// # Ok::<(), RunError>(())
/// ```
pub struct EventReader<'w, E> {
    log: &'w EventLog<E>,
    position: &'w ReadPosition,
    /// The number of the next event. Each row of a row system starts from a copy.
    next: u64,
}

impl<'w, E> EventReader<'w, E> {
    #[inline]
    fn new(log: &'w EventLog<E>, position: &'w ReadPosition) -> Self {
        Self { log, position, next: position.next() }
    }
}

impl<E: Send + Sync + 'static> EventReader<'_, E> {
    /// The unread events, in order. Those that it does not get to yield stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &E> {
        self.log.read(self.position, &mut self.next)
    }

    /// Counts all the unread events as read.
    pub fn clear(&mut self) {
        self.next = self.next.max(self.log.readers().end);
        self.position.advance_to(self.next);
    }

    /// How many are unread.
    pub fn len(&self) -> usize {
        self.log.readers().count_from(self.next)
    }

    /// Whether all are read.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// The entities that lost a `T`, by removal, despawn or `clear`, since this system was added or
/// first run.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Shield;
///
/// let mut world = World::new();
/// let knight = world.spawn(Shield);
/// world.add_systems(move |mut broken: Removed<Shield>| assert!(broken.read().eq([knight])));
/// world.remove::<Shield>(knight)?;
/// world.tick()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Removed<'w, T>(EventReader<'w, Entity>, PhantomData<fn() -> T>);

impl<'w, T> Removed<'w, T> {
    pub(crate) fn new(
        storage: &'w Storage,
        component: ComponentIdx,
        position: &'w ReadPosition,
    ) -> Self {
        let log = storage.removals(component).expect("the reader has subscribed");
        Self(EventReader::new(log, position), PhantomData)
    }

    /// The unread removals, in order. Those that it does not get to yield stay unread.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> {
        self.0.read().copied()
    }

    /// Counts all the unread removals as read.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// How many are unread.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether all are read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<E> fmt::Debug for EventWriter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventWriter").field("sent", &self.0.borrow().len()).finish()
    }
}

impl<E: Send + Sync + 'static> fmt::Debug for EventReader<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventReader").field("unread", &self.len()).finish()
    }
}

impl<T> fmt::Debug for Removed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Removed").field("unread", &self.len()).finish()
    }
}
