//! Where two worlds differ.

use super::terms::sort_maps;
use super::{Coverage, SaveError, incomparable};
use crate::binary::{Encoded, Encoder, Tree, tag};
use crate::entity::{ArchetypeIdx, Entity};
use crate::world::World;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// One thing in which two worlds differ, from [`World::diff`]. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Difference {
    /// For a resource and for the future ids, it is the resource entity.
    pub entity: Entity,
    /// A type's saved name, or else `id`, `parent`, `children` or `future ids`.
    pub name: String,
    /// The way to the part that differs, such as `.stops[2].x`. It is empty for the whole.
    pub field: String,
    /// The value in the world that was asked, or `nothing`.
    pub ours: String,
    /// That in the other.
    pub theirs: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, name, field, ours, theirs } = self;
        if *entity != Entity::RESOURCES {
            write!(f, "entity {entity}, ")?;
        }
        write!(f, "{name}{field}: {ours} against {theirs}")
    }
}

/// By saved name: some entities, their values, and whether those are dynamic.
type Columns = BTreeMap<String, Vec<(Vec<Entity>, Encoded, bool)>>;

/// The differences so far, and what is being compared.
struct Report<'a> {
    all: &'a mut Vec<Difference>,
    entity: Entity,
    name: &'a str,
}

impl Report<'_> {
    fn add(&mut self, field: &str, both: [Option<impl ToString>; 2]) {
        let [ours, theirs] = both.map(|one| one.map_or("nothing".into(), |one| one.to_string()));
        let (entity, name, field) = (self.entity, self.name.into(), field.into());
        self.all.push(Difference { entity, name, field, ours, theirs });
    }

    /// The first place at which two lists differ.
    fn lists(&mut self, [ours, theirs]: [Vec<Entity>; 2]) {
        let mut places = 0..ours.len().max(theirs.len());
        if let Some(at) = places.find(|&at| ours.get(at) != theirs.get(at)) {
            self.add(&format!("[{at}]"), [ours.get(at), theirs.get(at)]);
        }
    }

    fn values(&mut self, field: &str, both: [Option<&Tree<'_>>; 2]) {
        let [Some(ours), Some(theirs)] = both else { return self.add(field, both) };
        if ours == theirs {
            return;
        }
        let (known, is_alike) =
            (self.all.len(), (ours.tag, ours.bytes) == (theirs.tag, theirs.bytes));
        let (ours, theirs) = (parts(ours), parts(theirs));
        for key in BTreeSet::from_iter(ours.keys().chain(theirs.keys()).filter(|_| is_alike)) {
            let both = [ours.get(key).copied(), theirs.get(key).copied()];
            self.values(&format!("{field}{}", key.1), both);
        }
        if self.all.len() == known {
            self.add(field, both);
        }
    }
}

/// By position if that counts, and by how a path spells the step to each.
fn parts<'t>(value: &'t Tree<'t>) -> BTreeMap<(usize, String), &'t Tree<'t>> {
    let part = |(at, member): (usize, &'t Tree<'t>)| match (value.tag, member.tag) {
        (_, tag::FIELD) => ((0, format!(".{}", member.name())), &member.members[0]),
        (_, tag::ENTRY) => ((0, format!("[{}]", member.members[0])), &member.members[1]),
        (tag::SEQ, _) => ((at, format!("[{at}]")), member),
        (tag::TUPLE, _) => ((at, format!(".{at}")), member),
        _ => ((at, String::new()), member),
    };
    value.members.iter().enumerate().map(part).collect()
}

impl World {
    /// Where this world differs from another, in entity order. It is empty just where all that a
    /// [`checksum`](Self::checksum) covers is equal, and that has an example. It reads both worlds whole.
    ///
    /// # Errors
    /// If either world has no checksum.
    #[track_caller]
    pub fn diff(&self, other: &Self) -> Result<Vec<Difference>, SaveError> {
        let (worlds, mut all) = ([self, other], Vec::new());
        let columns = [self.encoded_columns()?, other.encoded_columns()?];
        let future = worlds.map(|world| world.storage().entities.future_ids().collect());
        Report { all: &mut all, entity: Entity::RESOURCES, name: "future ids" }.lists(future);

        let entities = BTreeSet::from_iter(worlds.iter().flat_map(|world| {
            let table = &world.storage().entities;
            (1..table.ordinary_slots() as u32)
                .map(|at| table.id_at(at))
                .filter(|&id| table.exists(id))
        }));
        for entity in entities {
            let states = worlds.map(|world| {
                let table = &world.storage().entities;
                table
                    .exists(entity)
                    .then(|| if table.contains(entity) { "alive" } else { "unloaded" })
            });
            if states[0] != states[1] {
                Report { all: &mut all, entity, name: "id" }.add("", states);
                continue;
            }
            let [ours, theirs] = worlds.map(|world| world.family(entity));
            if ours.0 != theirs.0 {
                Report { all: &mut all, entity, name: "parent" }.add("", [ours.0, theirs.0]);
            }
            Report { all: &mut all, entity, name: "children" }.lists([ours.1, theirs.1]);
        }

        for name in BTreeSet::from_iter(columns.iter().flat_map(Columns::keys)) {
            let [ours, theirs] =
                columns.each_ref().map(|all| all.get(name).map_or(&[][..], Vec::as_slice));
            if ours == theirs {
                continue;
            }
            let (ours, theirs) = (trees(ours, name)?, trees(theirs, name)?);
            for &entity in BTreeSet::from_iter(ours.keys().chain(theirs.keys())) {
                if self.storage().entities.contains(entity)
                    && other.storage().entities.contains(entity)
                {
                    let both = [ours.get(&entity), theirs.get(&entity)];
                    Report { all: &mut all, entity, name }.values("", both);
                }
            }
        }
        all.sort_by_key(|difference| difference.entity);
        Ok(all)
    }

    /// An entity's parent and its ordinary children, unloaded or not.
    fn family(&self, entity: Entity) -> (Option<Entity>, Vec<Entity>) {
        let (hierarchy, id) = (&self.storage().hierarchy, |at| self.storage().entities.id_at(at));
        let children = hierarchy.children(entity.index()).map(id).filter(|id| !id.is_transient());
        (hierarchy.parent(entity.index()).map(id), children.collect())
    }

    #[track_caller]
    fn encoded_columns(&self) -> Result<Columns, SaveError> {
        self.check_comparable()?;
        let (storage, mut columns) = (self.storage(), Columns::new());
        for at in storage.occupied_ordinary().into_iter().chain([ArchetypeIdx::RESOURCES]) {
            for component in self.covered(at, Coverage::FILE) {
                let (info, mut values) =
                    (storage.components.info(component), Encoder::for_comparison());
                let owners =
                    self.encode_rows(at, component, 0..storage.archetype(at).len(), &mut values)?;
                let column = (owners.into_owned(), values.finish(), info.descriptor.is_dynamic());
                columns.entry(info.saved_name().into()).or_default().push(column);
            }
        }
        Ok(columns)
    }
}

fn trees<'a>(
    columns: &'a [(Vec<Entity>, Encoded, bool)],
    name: &str,
) -> Result<BTreeMap<Entity, Tree<'a>>, SaveError> {
    let mut trees = BTreeMap::new();
    for (owners, values, is_dynamic) in columns {
        for (&owner, tree) in owners.iter().zip(values.trees()) {
            let mut tree = tree.map_err(|why| incomparable(name, why))?;
            sort_maps(&mut tree, *is_dynamic);
            trees.insert(owner, tree);
        }
    }
    Ok(trees)
}
