//! The layout of a chunk's file, and of what a world's file says of the chunks that are out.

use super::document::Node;
use super::format::Format;
use super::ids::{Unsaid, count};
use super::layout::Part;
use super::names::sort_by_name;
use super::reading::{Entry, Fields, FileKind, Reading, required};
use super::trial::Trial;
use crate::binary::Encoded;
use crate::component::{ComponentIdx, ComponentInfo};
use crate::entity::{Entity, IdRun};
use crate::save::SaveError;
use crate::storage::{ChunkId, Receipt, Tie};
use crate::support::{NamedThreads, Slices, Values};
use crate::world::World;
use serde::de::MapAccess;
use std::io::{Read, Write};

/// A type, the positions of the entities that have it, and their values.
pub(crate) type ColumnRef<'a> = (&'a ComponentInfo, &'a [u32], &'a Values);

/// The low half of a saved chunk's fingerprint, by which its world knows that a file has just these
/// entities. The high half is of its values. It tells two chunks apart where their ids do not, as the
/// standard library has no random numbers on the web.
fn checksum_of(entities: &[Entity]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    entities.iter().for_each(|entity| checksum.update(&entity.to_bits().to_le_bytes()));
    checksum.finalize()
}

/// The checksum that a text states on a line of its own, and the one that it has. That leaves out this
/// line, the line ends and the indentation, which an editor may change.
fn checksums(text: &str) -> (Option<u32>, u32) {
    let (mut stated, mut actual) = (None, crc32fast::Hasher::new());
    for line in text.split(['\n', '\r']).map(str::trim_ascii) {
        match line.strip_prefix("\"checksum\": ").filter(|_| stated.is_none()) {
            Some(number) => stated = number.trim_end_matches(',').parse().ok(),
            None => actual.update(line.as_bytes()),
        }
    }
    (stated, actual.finalize())
}

/// It is a text, as not every format has 64 bits to a number.
pub(super) fn id_node<'a>(id: ChunkId, fingerprint: u64) -> Node<'a> {
    Node::Name(format!("{:016x}-{fingerprint:016x}", id.0))
}

pub(crate) struct ChunkOutline<'a> {
    pub receipt: &'a Receipt,
    pub entities: &'a [Entity],
    pub columns: Vec<ColumnRef<'a>>,
}

impl ChunkOutline<'_> {
    pub fn write(mut self, format: Format, to: &mut dyn Write) -> Result<(), SaveError> {
        sort_by_name(&mut self.columns)?;
        let (threads, mut unsaid, mut columns) =
            (NamedThreads::default(), Unsaid::new(), Vec::new());
        let entities = Node::Ids(unsaid.runs(self.entities.iter().copied()));
        let mut of_values = crc32fast::Hasher::new();
        for &(info, owners, values) in &self.columns {
            let owners = unsaid.runs(owners.iter().map(|&owner| self.entities[owner as usize]));
            let stored = Trial::run(info, &threads, &Slices::of(values), |trial| {
                let Encoded { shapes, rows, data } = &trial.encoded;
                let parts = shapes.iter().map(String::as_bytes).chain([&rows[..], data]);
                parts.for_each(|part| of_values.update(part));
                format.store(trial, 6)
            })?;
            columns.push(Node::table(owners, vec![Node::Stored(stored).headed(info)]));
        }
        let fingerprint =
            u64::from(of_values.finalize()) << 32 | u64::from(checksum_of(self.entities));
        let fingerprint = self.receipt.fingerprint.get().copied().unwrap_or(fingerprint);
        let fields = [
            ("id", id_node(self.receipt.id, fingerprint)),
            ("entities", entities),
            ("columns", Node::List(columns)),
        ];
        match ("chunk", Node::map(fields)) {
            chunk if format == Format::Binary => format.write(&Node::file([chunk]), to)?,
            chunk => write_sealed(format, chunk, to)?,
        }
        self.receipt.fingerprint.get_or_init(|| fingerprint);
        Ok(())
    }
}

/// Writes a text that must not be edited.
fn write_sealed(
    format: Format,
    body: (&'static str, Node<'_>),
    to: &mut dyn Write,
) -> Result<(), SaveError> {
    let mut text = Vec::new();
    format.write(&Node::file([("checksum", Node::Number(0)), body]), &mut text)?;
    let text = String::from_utf8_lossy(&text);
    let sealed =
        text.replacen("\"checksum\": 0", &format!("\"checksum\": {}", checksums(&text).1), 1);
    to.write_all(sealed.as_bytes()).and_then(|()| to.flush()).map_err(SaveError::io)
}

/// A chunk's file, whose links are yet to be checked.
pub(crate) struct ListedChunk {
    pub id: ChunkId,
    pub entities: Vec<Entity>,
    /// Each with the positions of its owners, which ascend.
    pub columns: Vec<(ComponentIdx, Vec<u32>, Values)>,
}

impl ListedChunk {
    pub fn read(world: &World, format: Format, from: &mut dyn Read) -> Result<Self, SaveError> {
        let mut file = format.open(from)?;
        let changed = || {
            let why = "its `checksum` does not match, so it was cut short or changed: to edit a chunk, \
                       reload the original and change the world";
            Err(SaveError::Invalid(why.into()))
        };
        let (stated, actual) = checksums(file.text());
        if stated.is_some_and(|stated| stated != actual) {
            return changed();
        }
        let FileChunk { id, entities, columns: parts, .. } =
            required(file.parse(Reading::new(world, FileKind::Chunk)?)?.chunk, "chunk")?;
        if stated.is_none() && !file.text().is_empty() {
            return changed();
        }
        let ((id, fingerprint), mut unsaid) = (required(id, "id")?, Unsaid::new());
        let entities = unsaid.ids(&entities)?;
        let positions = foldhash::HashMap::from_iter(entities.iter().copied().zip(0..));
        let is_whole = fingerprint as u32 == checksum_of(&entities);
        if !is_whole || positions.len() < entities.len() {
            return Err(SaveError::Invalid(
                "its `entities` are not those that were unloaded".into(),
            ));
        }
        let mut columns = Vec::<(ComponentIdx, _, _)>::new();
        for mut part in parts {
            let (owners, lists) = part.take_columns(&mut unsaid)?;
            let owners = owners.iter().map(|owner| positions.get(owner).copied());
            let owners = owners.collect::<Option<Vec<u32>>>();
            let owners = owners.filter(|all| all.is_sorted_by(|one, next| one < next));
            for (component, values) in lists {
                let is_new = columns.iter().all(|column| column.0 != component);
                let Some(owners) = owners.clone().filter(|_| is_new) else {
                    return Err(SaveError::Invalid(format!(
                        "`{}` is there twice, or on others than its `entities` in their order",
                        world.storage().components.info(component).saved_name()
                    )));
                };
                columns.push((component, owners, values));
            }
        }
        Ok(Self { id, entities, columns })
    }
}

/// A chunk's own file has `columns`. A world's has the links that lead out of its entities instead.
#[derive(Default)]
pub(super) struct FileChunk {
    id: Option<(ChunkId, u64)>,
    entities: Vec<IdRun>,
    columns: Vec<Part>,
    children: Vec<IdRun>,
    parents: Vec<IdRun>,
    dependents: Vec<IdRun>,
    targets: Vec<IdRun>,
    tied: Tied,
}

/// States, each with the entities that end with its value in the file.
#[derive(Default)]
struct Tied(Vec<(ComponentIdx, Vec<IdRun>)>);

impl Fields for Tied {
    const WHAT: &str = "a map from states' names to entities";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        let state =
            entry.reading.types.find(entry.key).map_err(|error| entry.reading.fail(error))?;
        self.0.extend(state.zip(Some(entry.map.next_value()?)));
        Ok(())
    }
}

impl Fields for FileChunk {
    const WHAT: &str = "a chunk";

    fn read<'de, A: MapAccess<'de>>(&mut self, entry: Entry<'_, A>) -> Result<(), A::Error> {
        let reading = entry.reading;
        match (entry.key, reading.expected) {
            ("id", kind) => {
                let text: String = entry.map.next_value()?;
                let id = text.split_once('-').and_then(|(id, fingerprint)| {
                    let id = ChunkId(u64::from_str_radix(id, 16).ok()?);
                    Some((id, u64::from_str_radix(fingerprint, 16).ok()?))
                });
                let id =
                    id.ok_or_else(|| reading.invalid(format!("`{text}` is no chunk's `id`")))?;
                // At once, as the types of another game would be a misleading error.
                if kind == FileKind::Chunk
                    && reading.world.storage().chunks.fingerprint(id.0) != Some(id.1)
                {
                    return Err(reading.fail(SaveError::WrongChunk));
                }
                self.id = Some(id);
            }
            ("entities", _) => self.entities = entry.map.next_value()?,
            ("columns", FileKind::Chunk) => self.columns = entry.list()?,
            ("children", FileKind::World) => self.children = entry.map.next_value()?,
            ("parents", FileKind::World) => self.parents = entry.map.next_value()?,
            ("dependents", FileKind::World) => self.dependents = entry.map.next_value()?,
            ("targets", FileKind::World) => self.targets = entry.map.next_value()?,
            ("tied", FileKind::World) => self.tied = entry.fields(Tied::default())?,
            _ => return Err(entry.unknown::<Self>()),
        }
        Ok(())
    }

    fn check(&mut self, _: &Reading<'_>) -> Result<(), SaveError> {
        if count(&self.children) != count(&self.parents)
            || count(&self.dependents) != count(&self.targets)
        {
            let why =
                "a chunk needs as many `parents` as `children`, and `targets` as `dependents`";
            return Err(SaveError::Invalid(why.into()));
        }
        Ok(())
    }
}

/// A chunk that is out of a saved world.
pub(super) struct AbsentChunk {
    pub receipt: Receipt,
    pub entities: Vec<Entity>,
    /// Children, each with its parent.
    pub links: Vec<(Entity, Entity)>,
    pub ties: Vec<Tie>,
}

impl FileChunk {
    pub fn rows(&self) -> u64 {
        count(&self.entities)
    }

    pub fn into_absent(
        self,
        world: &World,
        resources: &[(ComponentIdx, Values)],
        unsaid: &mut Unsaid,
    ) -> Result<AbsentChunk, SaveError> {
        let ((id, fingerprint), entities) = (required(self.id, "id")?, unsaid.ids(&self.entities)?);
        let mut pairs = |first: &[IdRun], second: &[IdRun]| {
            Ok::<_, SaveError>(unsaid.ids(first)?.into_iter().zip(unsaid.ids(second)?).collect())
        };
        let links = pairs(&self.children, &self.parents)?;
        let dependents = pairs(&self.dependents, &self.targets)?;
        let receipt = Receipt { id, fingerprint: fingerprint.into(), dependents };
        let mut ties = Vec::new();
        for (state, ids) in self.tied.0 {
            let (entities, value) =
                (unsaid.ids(&ids)?, resources.iter().find(|saved| saved.0 == state));
            let both = world.storage().state_info(state).zip(value);
            ties.extend(both.map(|(info, value)| Tie {
                state,
                value: value.1.cloned(info.clone),
                entities,
            }));
        }
        Ok(AbsentChunk { receipt, entities, links, ties })
    }
}
