//! Saving a world.

use super::checks::Checks;
use super::codec;
use super::document::Node;
use super::format::{Format, write_binary};
use super::ids::Unsaid;
use super::names::{Heading, SavedTypes, Stored};
use super::trial::{Failure, Trial};
use crate::binary::Encoded;
use crate::component::{ComponentIdx, ComponentInfo};
use crate::entity::ArchetypeIdx;
use crate::save::columns::on_thread_of;
use crate::save::{Coverage, SaveError};
use crate::support::Values;
use crate::world::World;
use serde::ser::{Error, Serialize, Serializer};
use std::cell::Cell;
use std::io::Write;

impl World {
    /// Writes the entities, the hierarchy, and the components and resources marked `save`. The same
    /// world gives the same bytes. The writer needs no buffer, and is flushed.
    ///
    /// To be sure that the file will load, this reads some of the values back.
    ///
    /// # Errors
    /// Before anything is written: if the world holds a type that is marked neither `save` nor
    /// `transient`, has waiting commands or two saved types of one name, or has a value that would
    /// not load as it is. Afterwards, if the writer fails.
    ///
    /// # Panics
    /// If a holder is writing one of the saved types.
    pub fn save_as(&self, format: Format, mut writer: impl Write) -> Result<(), SaveError> {
        self.write_file(format, &mut writer)
    }

    fn write_file(&self, format: Format, to: &mut dyn Write) -> Result<(), SaveError> {
        #[cfg(any(feature = "json", feature = "ron"))]
        if let Some(syntax) = format.syntax() {
            let world = self.document(|column| {
                column
                    .try_with(|trial| syntax.try_text(&trial))
                    .map(|()| (Stored::Natively, column))
            })?;
            return syntax.write(&Node::file([("world", world)]), to).map_err(SaveError::io);
        }
        debug_assert_eq!(format, Format::Binary);
        write_binary(&self.encoded_file()?, to).map_err(SaveError::io)
    }

    /// [`save_as`](Self::save_as) in any other serde format. A human-readable one gets the values
    /// as their types write them, except for those that such formats are known to spoil. These,
    /// and in other formats all values, are written as in [`Format::Binary`].
    pub fn save<S: Serializer>(&self, serializer: S) -> Result<S::Ok, SaveError> {
        let failed = Cell::new(None);
        self.serialize_file(serializer, &failed)?.map_err(|error| match failed.get() {
            Some(column) => column.refusal(error),
            None => SaveError::Format(error.to_string()),
        })
    }

    /// What [`save`](Self::save) writes, as a value: for calls such as `serde_json::to_string`, or
    /// as a field of a larger file.
    pub fn savable(&self) -> Result<impl Serialize, SaveError> {
        // Refusals come now, as some formats drop the text of an error.
        self.document(|column| column.encoded().map(|(stored, _)| (stored, ())))?;
        Ok(Savable(self))
    }

    fn encoded_file(&self) -> Result<Node<Encoded>, SaveError> {
        Ok(Node::file([("world", self.document(Column::encoded)?)]))
    }

    /// `failed` is told which column the serializer fails in. Its error is passed on untouched, as
    /// some serializers steer by their errors.
    fn serialize_file<'w, S: Serializer>(
        &'w self,
        serializer: S,
        failed: &Cell<Option<Column<'w>>>,
    ) -> Result<Result<S::Ok, S::Error>, SaveError> {
        if !serializer.is_human_readable() {
            return Ok(self.encoded_file()?.serialize(serializer));
        }
        let mut checks = Checks::new();
        let world = self.document(|column| {
            let (probes, summary, encoded) = column.try_with(|trial| {
                Ok((trial.try_encoded()?, trial.whole.column.summary()?, trial.whole.column))
            })?;
            let heading = Heading::of(&column.info(), Stored::Natively).to_string();
            Ok(match !probes && checks.admit(heading, summary) {
                true => (Stored::Natively, Readable::Native(column, failed)),
                false => (Stored::Encoded, Readable::Encoded(encoded)),
            })
        })?;
        let checks = Node::Values(Readable::Checks(checks));
        Ok(Node::file([("world", world), ("checks", checks)]).serialize(serializer))
    }

    /// The layout of a world, with each column as `store` gives it.
    fn document<'w, V>(
        &'w self,
        mut store: impl FnMut(Column<'w>) -> Result<(Stored, V), SaveError>,
    ) -> Result<Node<V>, SaveError> {
        self.check_coverage(Coverage::FILE)?;
        SavedTypes::of(self)?;
        let mut columns = |at| {
            let columns = self.covered(at, Coverage::FILE).into_iter().map(|component| {
                let column = Column { world: self, at, component };
                let (stored, values) = store(column)?;
                Ok((Heading::of(&column.info(), stored).to_string().into(), Node::Values(values)))
            });
            columns.collect::<Result<_, SaveError>>().map(Node::Map)
        };
        let (storage, mut unsaid) = (self.storage(), Unsaid::new());
        let (free, retired) = storage.entities.vacancies();
        let ids = storage.entities.len() + free.len() + retired.len();
        let (free, retired) = (unsaid.runs(free), unsaid.runs(retired));
        let resources = columns(ArchetypeIdx::RESOURCES)?;
        let tables = storage.occupied().into_iter().map(|at| {
            let entities = unsaid.runs(storage.archetype(at).entities().iter().copied());
            Ok(Node::map([("entities", Node::Ids(entities)), ("values", columns(at)?)]))
        });
        let tables = tables.collect::<Result<_, SaveError>>()?;
        Ok(Node::map([
            ("resources", resources),
            ("tables", Node::List(tables)),
            ("free", Node::Ids(free)),
            ("retired", Node::Ids(retired)),
            ("ids", Node::Number(ids as u32)),
        ]))
    }
}

struct Savable<'w>(&'w World);

impl Serialize for Savable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize_file(serializer, &Cell::new(None)).map_err(Error::custom)?
    }
}

/// What a human-readable serializer is given.
enum Readable<'a, 'w> {
    Native(Column<'w>, &'a Cell<Option<Column<'w>>>),
    Encoded(Encoded),
    Checks(Checks),
}

impl Serialize for Readable<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Native(column, failed) => {
                let written = column.serialize(serializer);
                failed.set(written.is_err().then_some(*column));
                written
            }
            Self::Encoded(encoded) => encoded.serialize(serializer),
            Self::Checks(checks) => checks.serialize(serializer),
        }
    }
}

/// One type's values in one archetype, or a resource.
#[derive(Clone, Copy)]
struct Column<'w> {
    world: &'w World,
    at: ArchetypeIdx,
    component: ComponentIdx,
}

impl Column<'_> {
    fn info(self) -> std::rc::Rc<ComponentInfo> {
        self.world.storage().components.info(self.component)
    }

    fn try_with<R: Send>(
        self,
        store: impl FnOnce(Trial<'_>) -> Result<R, Failure> + Send,
    ) -> Result<R, SaveError> {
        let Self { world, at, component } = self;
        let (info, threads) = (self.info(), &world.shared.named_threads);
        let codec = codec(&info);
        let store = |values: &Values| {
            Trial::new(codec, values).and_then(store).map_err(|why| why.to_string())
        };
        let stored =
            world.read_column(at, component, |values| on_thread_of(&info, threads, values, store));
        stored.map_err(|why| self.refusal(why))
    }

    fn refusal(self, why: impl ToString) -> SaveError {
        SaveError::Unsavable { name: self.info().saved_name().into(), why: why.to_string() }
    }

    fn encoded(self) -> Result<(Stored, Encoded), SaveError> {
        self.try_with(|trial| trial.try_encoded().map(|_| (Stored::Encoded, trial.whole.column)))
    }
}

/// A list of the values, as their type writes them.
impl Serialize for Column<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let info = self.info();
        let row = codec(&info).row;
        self.world.read_column(self.at, self.component, |values| {
            if info.named_thread().is_none() {
                return serializer.collect_seq((0..values.len()).map(|at| row(values, at)));
            }
            // The serializer cannot go to the named thread, so its calls are recorded there.
            let record = |values: &Values| {
                let rows = Vec::from_iter((0..values.len()).map(|at| row(values, at)));
                serde_content::Serializer::new().human_readable().serialize(rows)
            };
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
        let (info, threads, syntax) =
            (self.info(), &self.world.shared.named_threads, printer.syntax);
        let codec = codec(&info);
        self.world.read_column(self.at, self.component, |values| {
            printer.batches(*b"[]", (0..values.len()).step_by(ROWS), |printer, first, between| {
                let text = on_thread_of(&info, threads, values, |values| {
                    let mut text = Vec::new();
                    for row in first..values.len().min(first + ROWS) {
                        text.extend_from_slice(if row > first { between } else { &[] });
                        syntax
                            .spell(codec, values, row, &mut text)
                            .map_err(|why| why.to_string())?;
                    }
                    Ok::<_, String>(text)
                });
                printer.to.write_all(&text.map_err(std::io::Error::other)?)
            })
        })
    }
}
