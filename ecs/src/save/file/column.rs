//! Writes one type's values.

use super::collector::codec;
use super::trial::{Failure, Trial};
use crate::component::{ComponentIdx, ComponentInfo, on_thread_of};
use crate::entity::ArchetypeIdx;
use crate::save::SaveError;
use crate::support::Slices;
use crate::world::World;
use serde::ser::{Error, Serialize, Serializer};
use std::rc::Rc;

/// One type's values in one archetype, or a resource.
#[derive(Clone, Copy)]
pub(super) struct Column<'w> {
    pub world: &'w World,
    pub at: ArchetypeIdx,
    pub component: ComponentIdx,
}

impl Column<'_> {
    pub fn info(self) -> Rc<ComponentInfo> {
        self.world.storage().components.info(self.component)
    }

    pub fn try_with<R: Send>(
        self,
        store: impl FnOnce(Trial<'_>) -> Result<R, Failure> + Send,
    ) -> Result<R, SaveError> {
        let Self { world, at, component, .. } = self;
        world.read_whole(at, component, |values| {
            Trial::run(&self.info(), &world.shared.named_threads, values, store)
        })
    }
}

/// A list of the values, as their type writes them.
impl Serialize for Column<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let info = self.info();
        let row = codec(&info.descriptor).row;
        self.world.read_whole(self.at, self.component, |values| {
            let rows = |values| {
                Vec::from_iter(
                    Slices::rows(values, 0..values.len()).map(|(slice, at)| row(slice, at)),
                )
            };
            if info.named_thread().is_none() {
                return rows(values).serialize(serializer);
            }
            // The serializer cannot go to the named thread, so its calls are recorded there.
            let record =
                |values| serde_content::Serializer::new().human_readable().serialize(rows(values));
            let recorded = on_thread_of(&info, &self.world.shared.named_threads, values, record);
            recorded.map_err(Error::custom)?.serialize(serializer)
        })
    }
}
