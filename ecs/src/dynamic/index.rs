//! Declaring an index from ids.

use super::{ComponentId, DynamicError, IndexError};
use crate::component::{ComponentIdx, ComponentInfo, Descriptor, Kind, PartReader, Skipped};
use crate::index::{
    AnyEngine, IndexId, IndexStats, Layout, MakeEngine, MakeTotals, Membership, Source, Spec,
    SpecPart, WorldIndex, totals_maker,
};
use crate::key::{Facts, Schema};
use crate::rules::{Declaration, Mention, PartFacts, SourceFacts};
use crate::world::World;
use std::rc::Rc;

/// The options of `#[index]`, with ids for types. Each list grows with each call.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::dynamic::{IndexSpec, Value};
///
/// #[derive(Component)] struct Level(u8);
///
/// let mut world = World::new();
/// let ada = world.spawn(Level(3));
/// let level = world.register::<Level>();
/// let index = world.declare_index(IndexSpec::new().key([level]).unique())?;
/// assert_eq!(world.lookup_dynamic(index)?.get(&[Value::U64(3)])?, Some(ada));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct IndexSpec {
    name: Option<String>,
    key: Vec<KeyPart>,
    with: Vec<ComponentId>,
    not: Vec<ComponentId>,
    allow: Vec<&'static Descriptor>,
    sorted: bool,
    unique: bool,
    /// Set by `spatial`, so that only a program which calls that compiles those engines.
    spatial: Option<MakeEngine>,
    /// The same for the totals.
    sum: Option<(ComponentId, MakeTotals)>,
}

#[derive(Clone, Copy, Debug)]
struct KeyPart {
    component: ComponentId,
    descending: bool,
    each: bool,
}

impl KeyPart {
    fn plain(component: ComponentId) -> Self {
        Self { component, descending: false, each: false }
    }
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
        self.key.extend(parts.into_iter().map(KeyPart::plain));
        self
    }

    /// Appends a key part whose high values come first.
    pub fn desc(mut self, part: ComponentId) -> Self {
        self.key.push(KeyPart { descending: true, ..KeyPart::plain(part) });
        self
    }

    /// Appends a key part that lists a member once for each distinct element. A dynamic component's
    /// schema is a list or a set, or has the shape of an array or an `Option`.
    pub fn each(mut self, part: ComponentId) -> Self {
        self.key.push(KeyPart { each: true, ..KeyPart::plain(part) });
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

    /// Entities with this tag, which is `Disabled` or `Transient`, are members too.
    pub fn allow<T: Skipped>(mut self) -> Self {
        self.allow.push(Descriptor::of::<T>());
        self
    }

    /// It keeps the total of this component, which is a number, for each key.
    #[inline]
    pub fn sum(self, amount: ComponentId) -> Self {
        Self {
            sum: Some((amount, |layout| totals_maker(layout).expect("it has a sum")(layout))),
            ..self
        }
    }

    /// It keeps key order, and takes prefixes and comparisons.
    pub fn sorted(self) -> Self {
        Self { sorted: true, ..self }
    }

    /// Of members that share a key, only the first is visible, and the run fails.
    pub fn unique(self) -> Self {
        Self { unique: true, ..self }
    }

    /// The last key part is each member's place: a point, or an [`Aabb`](crate::space::Aabb).
    #[inline]
    pub fn spatial(self) -> Self {
        Self { spatial: Some(|layout| AnyEngine::maker(layout)(layout)), ..self }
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

    /// How its value is read, or with `each`, its elements. `None` if that is not data.
    fn reader(&self, each: bool) -> Option<(PartReader, Schema, Facts)> {
        let info = &self.known.as_ref()?.1;
        let Some(schema) = &info.schema else {
            let encoder = if each { info.descriptor.elements } else { info.key.get() }?;
            return Some((PartReader::Encoded(encoder), (encoder.schema)(), encoder.facts));
        };
        let (reader, schema) = if each {
            (PartReader::Values, schema.element()?)
        } else {
            (PartReader::Value, schema)
        };
        Some((reader, schema.clone(), schema.facts()))
    }

    fn facts(&self, each: bool) -> Facts {
        self.reader(each).map_or(Facts::NOT_DATA, |reader| reader.2)
    }

    fn source_facts(&self) -> [SourceFacts<'_>; 1] {
        let thread = self.known.as_ref().and_then(|known| known.1.thread.as_deref());
        [SourceFacts { component: self.mention(), facts: self.facts(false), thread }]
    }

    fn source(&self) -> Option<Source> {
        let (component, info) = self.known.as_ref()?;
        Some(Source { component: *component, item: info.descriptor.item.id })
    }
}

impl World {
    /// Declares an index, under the same rules as `#[index]`. It is built at its first lookup.
    /// Equal specs give one index, with one id.
    #[inline]
    pub fn declare_index(&mut self, spec: IndexSpec) -> Result<IndexId, IndexError> {
        // Inlined, so that only a program that calls this compiles every kind of engine.
        self.declare_with(spec, |layout| AnyEngine::maker_by_key(layout)(layout))
    }

    fn declare_with(
        &mut self,
        mut spec: IndexSpec,
        by_key: MakeEngine,
    ) -> Result<IndexId, IndexError> {
        self.exclusive();
        let key_parts = spec.key.len();
        spec.key.extend(spec.sum.map(|(amount, _)| KeyPart::plain(amount)));
        let named =
            |ids: &[ComponentId]| ids.iter().map(|&id| Named::new(self, id)).collect::<Vec<_>>();
        let key = named(&spec.key.iter().map(|part| part.component).collect::<Vec<_>>());
        let (with, not) = (named(&spec.with), named(&spec.not));
        let shown = |(named, part): (&Named, &KeyPart)| {
            if part.each { format!("each({})", named.name) } else { named.name.clone() }
        };
        let names: Vec<_> = key.iter().zip(&spec.key).map(shown).collect();
        let sources: Vec<_> = key.iter().map(Named::source_facts).collect();
        let facts = |(at, &KeyPart { each, .. }): (usize, &KeyPart)| PartFacts {
            sources: &sources[at],
            name: &names[at],
            computed: None,
            each,
            value: key[at].facts(each),
        };
        Declaration {
            key: &spec.key.iter().enumerate().map(facts).collect::<Vec<_>>(),
            with: &with.iter().map(Named::mention).collect::<Vec<_>>(),
            not: &not.iter().map(Named::mention).collect::<Vec<_>>(),
            sorted: spec.sorted,
            unique: spec.unique,
            spatial: spec.spatial.is_some(),
            sum: spec.sum.is_some(),
        }
        .check()?;

        let (mut layout, mut parts) = (Layout::new(spec.sorted, spec.unique), Vec::new());
        for (at, &KeyPart { descending, each, .. }) in spec.key.iter().enumerate() {
            let (reader, schema, facts) =
                key[at].reader(each).expect("the rules found it to be data");
            layout = if at < key_parts {
                layout.with_part(facts, descending, each)
            } else {
                layout.summing(facts)
            };
            parts.push(SpecPart { sources: at..at + 1, reader, schema, facts });
        }
        if let Some(last) = parts.last().filter(|_| spec.spatial.is_some()) {
            layout = layout.spatial(last.facts);
        }
        let parts = (parts, key.iter().filter_map(Named::source).collect());
        let name = spec.name.unwrap_or_else(|| format!("({})", names[..key_parts].join(", ")));
        let registry = &self.storage().components;
        let membership = Membership {
            with: with.iter().filter_map(Named::component).collect(),
            not: not.iter().filter_map(Named::component).collect(),
            allow: spec.allow.iter().map(|tag| registry.described(tag)).collect(),
            is_relation: false,
        };
        let declared = Spec::new(name, parts, membership, layout, registry);
        Ok(self
            .shared
            .indexes
            .declare(declared, (spec.spatial.unwrap_or(by_key), spec.sum.map(|sum| sum.1))))
    }

    /// Takes one declaration back. Once none is left, the index is freed and its id is dead.
    pub fn drop_index(&mut self, id: IndexId) -> Result<(), DynamicError> {
        self.exclusive();
        let shared = &mut *self.shared;
        let dropped = shared.indexes.undeclare(id, &mut shared.data.storage);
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
