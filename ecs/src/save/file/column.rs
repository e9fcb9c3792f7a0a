//! Writes one type's values.

use super::codec;
use super::names::{Heading, Stored};
use super::trial::{Failure, Trial};
use crate::binary::Encoded;
use crate::component::{ComponentIdx, ComponentInfo};
use crate::entity::ArchetypeIdx;
use crate::save::SaveError;
use crate::save::columns::on_thread_of;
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
    fn info(self) -> Rc<ComponentInfo> {
        self.world.storage().components.info(self.component)
    }

    pub fn heading(self, stored: Stored) -> String {
        Heading::of(&self.info(), stored).to_string()
    }

    pub fn refusal(self, why: impl ToString) -> SaveError {
        SaveError::Unsavable { name: self.info().saved_name().into(), why: why.to_string() }
    }

    pub fn try_with<R: Send>(
        self,
        store: impl FnOnce(Trial<'_>) -> Result<R, Failure> + Send,
    ) -> Result<R, SaveError> {
        let Self { world, at, component } = self;
        world.read_whole(at, component, |values| {
            Trial::run(&self.info(), &world.shared.named_threads, values, store)
        })
    }

    pub fn encoded(self) -> Result<(Stored, Encoded), SaveError> {
        self.try_with(|trial| trial.try_encoded().map(|_| (Stored::Encoded, trial.whole.column)))
    }
}

/// A list of the values, as their type writes them.
impl Serialize for Column<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let info = self.info();
        let row = codec(&info).row;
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

#[cfg(any(feature = "json", feature = "ron"))]
impl super::text::Print for Column<'_> {
    fn print(&self, printer: &mut super::text::Printer<'_>) -> std::io::Result<()> {
        /// Few enough that their text stays in the cache.
        const ROWS: usize = 1024;
        let (info, threads) = (self.info(), &self.world.shared.named_threads);
        let (codec, syntax) = (codec(&info), printer.syntax);
        self.world.read_whole(self.at, self.component, |values| {
            printer.batches(*b"[]", (0..values.len()).step_by(ROWS), |printer, first, between| {
                let text = on_thread_of(&info, threads, values, |values| {
                    let mut text = Vec::new();
                    for row in values.rows(first..first + ROWS) {
                        text.extend_from_slice(if text.is_empty() { &[] } else { between });
                        syntax.spell(codec, row, &mut text).map_err(|why| why.to_string())?;
                    }
                    Ok::<_, String>(text)
                });
                std::io::Write::write_all(&mut printer.to, &text.map_err(std::io::Error::other)?)
            })
        })
    }
}
