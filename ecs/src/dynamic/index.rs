//! Declaring an index from ids.

use super::{ComponentId, DynamicError, IndexError};
use crate::component::{ComponentIdx, ComponentInfo, Kind, PartReader};
use crate::index::{IndexId, IndexStats, Layout, Spec, SpecPart, WorldIndex};
use crate::key::Facts;
use crate::rules::{Declaration, Mention, PartFacts};
use crate::world::World;
use std::rc::Rc;

/// The options of `#[index]`, with ids for types. Each list grows with each call.
#[derive(Clone, Debug, Default)]
pub struct IndexSpec {
    name: Option<String>,
    /// Each with whether it descends.
    key: Vec<(ComponentId, bool)>,
    with: Vec<ComponentId>,
    not: Vec<ComponentId>,
    sorted: bool,
    unique: bool,
}

impl IndexSpec {
    /// An empty key and no filter.
    pub fn new() -> Self {
        Self::default()
    }

    /// What errors call it. The default lists the key parts.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Appends key parts.
    pub fn key(mut self, parts: impl IntoIterator<Item = ComponentId>) -> Self {
        self.key.extend(parts.into_iter().map(|part| (part, false)));
        self
    }

    /// Appends a key part whose high values come first.
    pub fn desc(mut self, part: ComponentId) -> Self {
        self.key.push((part, true));
        self
    }

    /// Members have these too.
    pub fn with(mut self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.with.extend(components);
        self
    }

    /// Members have none of these.
    pub fn not(mut self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.not.extend(components);
        self
    }

    /// It keeps key order, and takes prefixes and comparisons.
    pub fn sorted(self) -> Self {
        Self { sorted: true, ..self }
    }

    /// Of members that share a key, only the first is visible, and the run fails.
    pub fn unique(self) -> Self {
        Self { unique: true, ..self }
    }
}

/// An id in a spec, as this world sees it.
struct Named {
    name: String,
    known: Option<(ComponentIdx, Rc<ComponentInfo>)>,
}

impl Named {
    fn new(world: &World, id: ComponentId) -> Self {
        let known = world.shared.data.resolve(id).ok();
        let name =
            known.as_ref().map_or_else(|| format!("{id:?}"), |known| known.1.name.to_string());
        Self { name, known: known.filter(|known| known.1.descriptor.kind == Kind::Component) }
    }

    fn mention(&self) -> Mention<'_> {
        Mention { name: &self.name, id: self.component().map(ComponentIdx::get) }
    }

    fn component(&self) -> Option<ComponentIdx> {
        self.known.as_ref().map(|known| known.0)
    }

    fn part(&self) -> Option<SpecPart> {
        let (component, info) = self.known.as_ref()?;
        let (source, schema, facts) = match (&info.schema, info.key.get()) {
            (Some(schema), _) => {
                (PartReader::Dynamic(schema.clone()), schema.clone(), schema.facts())
            }
            (None, encoder) => {
                (PartReader::Registered(encoder?), (encoder?.schema)(), encoder?.facts)
            }
        };
        Some(SpecPart {
            component: *component,
            item: info.descriptor.item.id,
            source,
            schema,
            facts,
        })
    }

    fn facts(&self) -> PartFacts<'_> {
        let facts = self.part().map_or(Facts::NOT_DATA, |part| part.facts);
        let thread = self.known.as_ref().and_then(|known| known.1.thread.as_deref());
        PartFacts {
            component: self.mention(),
            name: &self.name,
            computed: None,
            value: facts,
            source: facts,
            thread,
        }
    }
}

impl World {
    /// Declares an index, under the same rules as `#[index]`. It is built at its first lookup.
    /// Equal specs give one index, with one id.
    pub fn declare_index(&mut self, spec: IndexSpec) -> Result<IndexId, IndexError> {
        self.exclusive();
        let named =
            |ids: &[ComponentId]| ids.iter().map(|&id| Named::new(self, id)).collect::<Vec<_>>();
        let key = named(&spec.key.iter().map(|part| part.0).collect::<Vec<_>>());
        let (with, not) = (named(&spec.with), named(&spec.not));
        Declaration {
            key: &key.iter().map(Named::facts).collect::<Vec<_>>(),
            with: &with.iter().map(Named::mention).collect::<Vec<_>>(),
            not: &not.iter().map(Named::mention).collect::<Vec<_>>(),
            sorted: spec.sorted,
            unique: spec.unique,
        }
        .check()?;

        let parts: Vec<_> = key.iter().filter_map(Named::part).collect();
        let add_part = |layout: Layout, (part, given): (&SpecPart, &(_, bool))| {
            layout.with_part(part.facts, given.1)
        };
        let layout =
            parts.iter().zip(&spec.key).fold(Layout::new(spec.sorted, spec.unique), add_part);
        let names: Vec<_> = key.iter().map(|part| part.name.as_str()).collect();
        let name = spec.name.unwrap_or_else(|| format!("({})", names.join(", ")));
        let with = with.iter().filter_map(Named::component);
        let not = not.iter().filter_map(Named::component);
        Ok(self.shared.indexes.declare(Spec::new(name, parts, with, not, layout)))
    }

    /// Takes one declaration back. Once none is left, the index is freed and its id is dead.
    pub fn drop_index(&mut self, id: IndexId) -> Result<(), DynamicError> {
        self.exclusive();
        let dropped = self.shared.indexes.undeclare(id, &mut self.shared.data.storage);
        dropped.ok_or(DynamicError::ForeignIndex(id))
    }

    /// [`index_stats`](Self::index_stats) for an index that was declared at run time.
    pub fn index_stats_dynamic(&self, id: IndexId) -> Option<IndexStats> {
        self.declared(id).ok()?.stats()
    }

    #[inline]
    pub(super) fn declared(&self, id: IndexId) -> Result<&WorldIndex, DynamicError> {
        self.shared.indexes.declared(id).ok_or(DynamicError::ForeignIndex(id))
    }
}
