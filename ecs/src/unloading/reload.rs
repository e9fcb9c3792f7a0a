//! Bringing a chunk's entities back.

use super::chunk::{Column, Contents, Unloaded};
use super::unload::is_dropped;
use crate::component::ComponentIdx;
use crate::entity::Entity;
use crate::hook::Aftermath;
use crate::rules::Role;
use crate::save::SaveError;
use crate::storage::change::Change;
use crate::storage::transfer::{Owners, Place, sift};
use crate::support::{Panics, Values};
use crate::world::{HookCommands, World};

/// A chunk that [`World::reload`] has refused. Nothing has changed.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
#[non_exhaustive]
pub struct ReloadError {
    /// The chunk, as it was.
    pub chunk: Unloaded,
    /// Why it was refused.
    pub cause: SaveError,
}

/// It drops the chunk.
impl From<ReloadError> for SaveError {
    fn from(error: ReloadError) -> Self {
        error.cause
    }
}

impl World {
    /// Brings back the entities that [`unload`](Self::unload) took, but for those that have been
    /// despawned since. Chunks can return in any order.
    ///
    /// A relation whose target has died meanwhile is cleaned up. The entities get the defaults of the
    /// transient components that they require, and the initializers whose `not` names a transient
    /// component are called. No other hook is.
    ///
    /// # Errors
    /// Unless the chunk is the one that last took its entities from this world. The error holds the chunk.
    #[track_caller]
    pub fn reload(&mut self, chunk: Unloaded) -> Result<(), ReloadError> {
        self.exclusive();
        let components = self.admit(&chunk.lock());
        match components {
            Ok(components) => {
                self.bring_back(&mut chunk.lock(), components);
                Ok(())
            }
            Err(cause) => Err(ReloadError { chunk, cause }),
        }
    }

    /// This world's number for each of the chunk's types, if it takes the chunk.
    #[track_caller]
    fn admit(&self, chunk: &Contents) -> Result<Vec<ComponentIdx>, SaveError> {
        let (storage, id) = (self.storage(), chunk.receipt.id);
        let is_elsewhere = |&entity: &Entity| {
            storage.entities.exists(entity)
                && storage.entities.chunk_of(entity) != Some(id.number())
        };
        if !storage.chunks.is_out(id) || chunk.entities.iter().any(is_elsewhere) {
            return Err(SaveError::WrongChunk);
        }
        for Column { info, .. } in &chunk.columns {
            chunk.home.check(info);
            storage.home.admit(info);
        }
        chunk.columns.iter().map(|column| self.adopt(&column.info)).collect()
    }

    #[track_caller]
    fn bring_back(&mut self, chunk: &mut Contents, components: Vec<ComponentIdx>) {
        let mut aftermath = Aftermath::default();
        let storage = self.exclusive();
        let (entities, owners, mut lists) =
            survivors(chunk, |entity| storage.entities.exists(entity), &mut aftermath.panics);
        let listed = Vec::from_iter(components.into_iter().zip(&owners));
        let placement = storage.plan_return(entities.len(), &listed);
        let place = Place { placement: &placement, entities: &entities, lists: &mut lists };
        place.apply(storage, &mut aftermath.panics).expect("it names no entity");
        storage.chunks.cancel(chunk.receipt.id, &mut aftermath.panics);
        entities.iter().for_each(|entity| storage.refresh_global(entity.index()));

        let places = Vec::from_iter(entities.iter().map(|entity| storage.linked(entity.index()).1));
        for (component, owners) in listed {
            let rows = Vec::from_iter(owners.iter().map(|&owner| places[owner as usize]));
            storage.supply_requirements(component, &rows, &is_dropped, &mut aftermath.panics);
        }
        self.call_transient_hooks(Role::Initializer, &places, is_dropped, &mut aftermath);
        // Their commands come first, or a value for an entity that the clean-up takes would be lost
        // without its finalizer.
        let mut clean_up = Aftermath::default();
        clean_up.panics.catch(|| self.conclude(aftermath, HookCommands::Apply));
        self.clean_up_relations(&entities, &mut clean_up);
        self.conclude(clean_up, HookCommands::Apply);
    }
}

/// Empties a chunk. It gives the entities that `exist`, with the owners and the values of each column
/// among those, and drops the others' values.
fn survivors(
    chunk: &mut Contents,
    exists: impl Fn(Entity) -> bool,
    panics: &mut Panics,
) -> (Vec<Entity>, Vec<Owners>, Vec<Values>) {
    let mut entities = Vec::new();
    let renumber = |&entity: &Entity| {
        exists(entity).then(|| {
            entities.push(entity);
            entities.len() as u32 - 1
        })
    };
    let positions = Vec::from_iter(chunk.entities.iter().map(renumber));
    let (owners, lists) = (chunk.columns.drain(..))
        .map(|Column { owners, values, .. }| {
            let kept = owners.iter().map(|&owner| positions[owner as usize]);
            (
                kept.clone().flatten().collect(),
                sift(values, &mut kept.map(|at| at.is_some()), panics),
            )
        })
        .unzip();
    (entities, owners, lists)
}
