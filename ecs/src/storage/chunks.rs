//! What a world knows of the chunks that are out of it.

use super::Storage;
use crate::component::ComponentIdx;
use crate::entity::Entity;
use crate::support::{Panics, Values, unique_serial};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};

/// Tells one unload from every other, in any world and any process. It is random, since two games with
/// one history would count alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ChunkId(pub u64);

impl ChunkId {
    /// What the slots of its entities hold. No two chunks that are out of a world share it.
    pub fn number(self) -> u32 {
        self.0 as u32
    }
}

/// What a world and one of its chunks share.
pub(crate) struct Receipt {
    pub id: ChunkId,
    /// Of its entities and values, once it has been written to a file.
    pub fingerprint: OnceLock<u64>,
    /// Those of its entities that would be despawned with one outside it, each with that target.
    pub dependents: Vec<(Entity, Entity)>,
}

/// Entities of a chunk that have one value of a state as their `DespawnOnExit`.
pub(crate) struct Tie {
    pub state: ComponentIdx,
    pub value: Values,
    pub entities: Vec<Entity>,
}

#[derive(Default)]
pub(crate) struct Chunks {
    /// By number.
    out: foldhash::HashMap<u32, Arc<Receipt>>,
    /// By number too. Some of the entities may have been despawned since.
    pub ties: foldhash::HashMap<u32, Vec<Tie>>,
    /// Changes whenever a chunk leaves or returns.
    pub epoch: u64,
}

impl Chunks {
    pub fn is_empty(&self) -> bool {
        self.out.is_empty()
    }

    /// For a chunk that is about to leave.
    pub fn issue(&mut self, dependents: Vec<(Entity, Entity)>) -> Arc<Receipt> {
        let mut random =
            std::iter::repeat_with(|| ChunkId(RandomState::new().hash_one(unique_serial())));
        let id = random.find(|id| !self.out.contains_key(&id.number())).expect("there is no end");
        let receipt = Arc::new(Receipt { id, fingerprint: OnceLock::new(), dependents });
        self.out.insert(id.number(), receipt.clone());
        self.epoch = unique_serial();
        receipt
    }

    pub fn is_out(&self, id: ChunkId) -> bool {
        self.out.get(&id.number()).is_some_and(|receipt| receipt.id == id)
    }

    /// Those of all the chunks, in no order. Some may have been despawned since.
    pub fn dependents(&self) -> impl Iterator<Item = (Entity, Entity)> {
        self.out.values().flat_map(|receipt| receipt.dependents.iter().copied())
    }

    /// The chunk has returned.
    pub fn cancel(&mut self, id: ChunkId, panics: &mut Panics) {
        self.out.remove(&id.number());
        self.epoch = unique_serial();
        self.ties
            .remove(&id.number())
            .into_iter()
            .flatten()
            .for_each(|mut tie| tie.value.clear(panics));
    }

    /// Takes those of a loaded world in place of its own, whose values of states it gives.
    pub(super) fn replace(&mut self, loaded: Self) -> impl Iterator<Item = Values> + use<> {
        let ties = std::mem::take(&mut self.ties);
        if !self.is_empty() || !loaded.is_empty() {
            *self = Self { epoch: unique_serial(), ..loaded };
        }
        ties.into_values().flatten().map(|tie| tie.value)
    }

    pub fn shrink_to_fit(&mut self) {
        self.out.shrink_to_fit();
        self.ties.shrink_to_fit();
    }

    /// It says whether the chunk's number is new.
    pub fn insert(&mut self, receipt: Receipt) -> bool {
        self.out.insert(receipt.id.number(), Arc::new(receipt)).is_none()
    }

    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        self.out.keys().copied()
    }

    /// Only an edited world's file leaves an entity in a chunk that is not out.
    pub fn id(&self, number: u32) -> ChunkId {
        self.out.get(&number).map_or(ChunkId(number.into()), |receipt| receipt.id)
    }

    pub fn fingerprint(&self, id: ChunkId) -> Option<u64> {
        self.out.get(&id.number()).filter(|receipt| receipt.id == id)?.fingerprint.get().copied()
    }
}

impl Storage {
    /// An unloaded entity whose chunk has never been saved.
    pub fn first_unsaved(&self) -> Option<Entity> {
        let is_unsaved = |receipt: &Arc<Receipt>| receipt.fingerprint.get().is_none();
        self.chunks.out.values().find(|receipt| is_unsaved(receipt))?;
        let mut unloaded = self.entities.unloaded();
        Some(unloaded.find(|(_, number)| self.chunks.out.get(number).is_some_and(is_unsaved))?.0)
    }
}
