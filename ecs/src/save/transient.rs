//! What files and snapshots would lose by leaving the transient entities out.

use super::{Coverage, SaveError};
use crate::world::World;

impl World {
    /// Refuses a world whose ordinary part leans on a transient entity, or in which the game's values
    /// have come to stand on one.
    #[track_caller]
    pub(crate) fn check_transient(&self, coverage: Coverage) -> Result<(), SaveError> {
        let storage = self.storage();
        if storage.entities.transient_len() == 0 {
            return Ok(());
        }
        if let Some((child, parent)) = storage.hierarchy.first_under_transient() {
            let [child, parent] = [child, parent].map(|index| storage.entities.id_at(index));
            return Err(SaveError::TransientParent { child, parent });
        }
        for at in storage.untagged_transient() {
            for component in self.covered(at, coverage) {
                let info = storage.components.info(component);
                if !info.descriptor.neutral {
                    let entity = storage.owners(at, component)[0];
                    return Err(SaveError::KeptOnTransient {
                        entity,
                        component: info.name.to_string(),
                    });
                }
            }
        }
        self.first_relation_to_transient(coverage.covers).map_or(
            Ok(()),
            |(entity, relation, target)| {
                Err(SaveError::TransientTarget { entity, relation, target })
            },
        )
    }
}
