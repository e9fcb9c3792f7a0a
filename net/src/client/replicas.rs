//! What a client knows of its replicas, and the records that change them.

use crate::wire::{
    Indexes, Numbered, Operation, Reader, SHAPE_BYTES, SHAPES_OF_A_TYPE, take_shape,
};
use crate::{NetError, Predicted, Protocol};
use ecs::Entity;
use ecs::mirror::{Departure, Sink};
use std::collections::BTreeMap;

/// When some values are from.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// The server's.
    pub tick: u64,
    /// How many of the client's messages they reflect.
    pub messages: u64,
}

struct Replica {
    entity: Entity,
    moment: Moment,
    is_predicted: bool,
}

/// Records come in the order of their indexes, so this misses the cache less than a hash map (`Factory`).
#[derive(Default)]
struct ByIndex {
    /// One more than each index's position in `replicas`, or zero.
    positions: Vec<u32>,
    replicas: Vec<Replica>,
}

impl ByIndex {
    #[inline]
    fn position(&self, index: u32) -> Option<usize> {
        (*self.positions.get(index as usize)? as usize).checked_sub(1)
    }

    fn get(&self, index: u32) -> Option<&Replica> {
        Some(&self.replicas[self.position(index)?])
    }

    #[inline]
    fn get_mut(&mut self, index: u32) -> Option<&mut Replica> {
        self.position(index).map(|position| &mut self.replicas[position])
    }

    /// The world has taken its id, so that is within the limit.
    fn insert(&mut self, replica: Replica) {
        let index = replica.entity.index();
        self.remove(index);
        self.replicas.push(replica);
        self.positions.resize(self.positions.len().max(index as usize + 1), 0);
        self.positions[index as usize] = self.replicas.len() as u32;
    }

    fn remove(&mut self, index: u32) {
        let (Some(position), Some(last)) = (self.position(index), self.replicas.last()) else {
            return;
        };
        self.positions[last.entity.index() as usize] = position as u32 + 1;
        self.positions[index as usize] = 0;
        self.replicas.swap_remove(position);
    }
}

/// The server's values of a predicted replica: the shape and the data of each, by type.
type Kept = BTreeMap<usize, (Box<str>, Box<[u8]>)>;

pub(super) struct Replicas {
    /// The resource entity is one.
    all: ByIndex,
    predicted: BTreeMap<u32, Kept>,
    /// By number.
    shapes: Vec<Numbered>,
    /// The most messages that the server is known to have.
    confirmed: u64,
    /// How many types the protocol has, and which of them is `Predicted`.
    types: usize,
    of_predicted: usize,
}

impl Replicas {
    pub fn new(protocol: &Protocol) -> Self {
        let (all, predicted, shapes, confirmed) = Default::default();
        let (types, of_predicted) = (protocol.types.len(), protocol.number_of::<Predicted>());
        Self { all, predicted, shapes, confirmed, types, of_predicted }
    }

    pub fn get(&self, entity: Entity) -> Option<Moment> {
        self.all
            .get(entity.index())
            .filter(|replica| replica.entity == entity)
            .map(|replica| replica.moment)
    }

    pub fn note_confirmed(&mut self, messages: u64) {
        self.confirmed = self.confirmed.max(messages);
    }

    /// How many of the client's messages no prediction needs any more.
    pub fn reflected_by_all(&self) -> u64 {
        self.predicted
            .keys()
            .filter_map(|&index| Some(self.all.get(index)?.moment.messages))
            .fold(self.confirmed, u64::min)
    }

    pub fn reset(&mut self, sink: &mut Sink<'_>) -> Result<(), NetError> {
        (self.all, self.predicted) = Default::default();
        Ok(sink.reset()?)
    }

    /// Takes in a frame of state, from its departures on.
    pub fn take_state(
        &mut self,
        mut frame: Reader<'_>,
        moment: Moment,
        sink: &mut Sink<'_>,
    ) -> Result<(), NetError> {
        self.note_confirmed(moment.messages);
        let len = frame.position(usize::MAX)?;
        let departures =
            frame.0.split_off(..len).ok_or(NetError::BadPacket("it ends too early"))?;
        self.take_departures(Reader(departures), sink)?;
        let mut indexes = Indexes::default();
        while !frame.is_empty() {
            let head = frame.number()?;
            match (head % 4, head >> 2) {
                (code, index) if code == Operation::Update as u64 => {
                    self.update(indexes.decode(index), &mut frame, moment, sink)?
                }
                (code, index) if code == Operation::Replace as u64 => {
                    let entity = frame.entity(indexes.decode(index))?;
                    self.replace(entity, &mut frame, moment, sink)?;
                }
                (code, number) if code == Operation::Define as u64 => {
                    self.define(number, &mut frame)?
                }
                _ => return Err(NetError::BadPacket("it has an unknown operation")),
            }
        }
        Ok(())
    }

    /// Takes in the records of an unreliable packet.
    pub fn take_values(
        &mut self,
        mut records: Reader<'_>,
        moment: Moment,
        sink: &mut Sink<'_>,
    ) -> Result<(), NetError> {
        self.note_confirmed(moment.messages);
        let mut indexes = Indexes::default();
        while !records.is_empty() {
            self.update(indexes.decode(records.number()?), &mut records, moment, sink)?;
        }
        Ok(())
    }

    /// Puts the server's values back on the predicted replicas.
    pub fn undo_predictions(&self, sink: &mut Sink<'_>) -> Result<(), NetError> {
        for (index, kept) in &self.predicted {
            kept.iter()
                .try_for_each(|(&of, (shape, data))| sink.read(of, shape, &mut &data[..]))?;
            sink.replace(self.all.get(*index).expect("it is a replica").entity)?;
        }
        Ok(())
    }

    fn take_departures(
        &mut self,
        mut departures: Reader<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), NetError> {
        let (mut going, mut indexes) = (Vec::new(), Indexes::default());
        while !departures.is_empty() {
            let head = departures.number()?;
            let entity = departures.entity(indexes.decode(head >> 1))?;
            // The slot's next entity may have come first, and have taken its place.
            if self.get(entity).is_some() {
                self.all.remove(entity.index());
                self.predicted.remove(&entity.index());
                going.push((
                    entity,
                    if head & 1 == 1 { Departure::Despawned } else { Departure::Hidden },
                ));
            }
        }
        if going.is_empty() { Ok(()) } else { Ok(sink.remove(&going)?) }
    }

    fn define(&mut self, number: u64, frame: &mut Reader<'_>) -> Result<(), NetError> {
        let (of, text) = (frame.position(self.types)?, frame.text()?);
        if number >= (self.types * SHAPES_OF_A_TYPE) as u64 || text.len() > SHAPE_BYTES {
            return Err(NetError::BadPacket("it numbers too many shapes, or too long a one"));
        }
        self.shapes.resize(self.shapes.len().max(number as usize + 1), None);
        self.shapes[number as usize] = Some((of, text.into()));
        Ok(())
    }

    #[inline(always)]
    fn update(
        &mut self,
        index: u32,
        record: &mut Reader<'_>,
        moment: Moment,
        sink: &mut Sink<'_>,
    ) -> Result<(), NetError> {
        // Otherwise the record is late: the entity has left, has newer values, or is the slot's next.
        let replica = self.all.get_mut(index).filter(|replica| replica.moment.tick < moment.tick);
        let mut kept = replica
            .as_ref()
            .filter(|replica| replica.is_predicted)
            .and_then(|_| self.predicted.get_mut(&index));
        read_record(record, (self.types, &self.shapes), sink, |of, shape, data| {
            if let Some(kept) = &mut kept {
                kept.insert(of, (shape.into(), data.into()));
            }
        })?;
        let Some(replica) = replica else {
            sink.skip();
            return Ok(());
        };
        replica.moment = moment;
        Ok(sink.update(replica.entity)?)
    }

    fn replace(
        &mut self,
        entity: Entity,
        record: &mut Reader<'_>,
        moment: Moment,
        sink: &mut Sink<'_>,
    ) -> Result<(), NetError> {
        let (start, mut is_predicted) = (record.0, false);
        read_record(record, (self.types, &self.shapes), sink, |of, _, _| {
            is_predicted |= of == self.of_predicted
        })?;
        sink.replace(entity)?;
        self.all.insert(Replica { entity, moment, is_predicted });
        self.predicted.remove(&entity.index());
        if is_predicted {
            let kept = self.predicted.entry(entity.index()).or_default();
            read_record(
                &mut Reader(start),
                (self.types, &self.shapes),
                sink,
                |of, shape, data| {
                    kept.insert(of, (shape.into(), data.into()));
                },
            )?;
            sink.skip();
        }
        Ok(())
    }
}

/// Gives a record's values to the sink, and shows `each` the type, the shape and the data of each.
#[inline(always)]
fn read_record(
    record: &mut Reader<'_>,
    (types, shapes): (usize, &[Numbered]),
    sink: &mut Sink<'_>,
    mut each: impl FnMut(usize, &str, &[u8]),
) -> Result<(), NetError> {
    while let Some((shape, has_more)) = take_shape(record, types, shapes)? {
        let data = record.0;
        sink.read(shape.of, shape.text, &mut record.0)?;
        each(shape.of, shape.text, &data[..data.len() - record.0.len()]);
        if !has_more {
            break;
        }
    }
    Ok(())
}
