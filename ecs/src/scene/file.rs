//! Scenes in files.

use super::contents::{Roster, Scene, check_handles};
use crate::component::{ComponentIdx, Parent};
use crate::entity::Entity;
use crate::save::{Format, ListedEntity, SaveError, write_scene};
use crate::storage::transfer::Owners;
use crate::storage::{Hierarchy, HomeThread};
use crate::support::{NamedThreads, Values};
use crate::world::World;
use std::collections::BTreeMap;
use std::io::{Read, Write};

impl Scene {
    /// Writes the entities one by one, numbered from `1v1`, with the components that are marked `save`.
    ///
    /// # Errors
    /// As for [`World::save_as`].
    pub fn save_as(&self, format: Format, mut writer: impl Write) -> Result<(), SaveError> {
        self.write(format, &mut writer)
    }

    fn write(&self, format: Format, to: &mut dyn Write) -> Result<(), SaveError> {
        let (contents, threads) = (self.lock(), NamedThreads::default());
        let (roster, mut lists) = (&contents.roster, contents.roster.empty_lists());
        SaveError::check_marks("save", roster.types.iter().map(|own| &own.0), |own| {
            own.codec.is_some()
        })?;
        if let Some(info) = roster.left_out.iter().find(|info| info.descriptor.codec.is_some()) {
            let why = "the scene left it out, as it is not marked `clone`: add that mark".into();
            return Err(SaveError::Unsavable { name: info.name.to_string(), why });
        }
        let ids = Vec::from_iter(
            (1..=roster.len as u64).filter_map(|index| Entity::from_bits(1 << 32 | index)),
        );
        contents.clone_into(&threads, &mut lists);
        roster.remap(&mut lists, &ids, None, &threads);
        let columns =
            roster.types.iter().zip(&lists).map(|((info, owners), list)| (info, &owners[..], list));
        write_scene(
            format,
            &ids,
            columns.filter(|own| own.0.descriptor.codec.is_some()).collect(),
            &threads,
            to,
        )
    }
}

impl World {
    /// Reads a scene, whose types must be [registered](Self::register) or in use here, and marked both
    /// `save` and `clone`. It can then be spawned in any world.
    ///
    /// # Errors
    /// If the file is bad, or has a handle of an entity that it does not list.
    pub fn load_scene(&self, format: Format, mut reader: impl Read) -> Result<Scene, SaveError> {
        self.assemble(self.read_scene(format, &mut reader)?)
    }

    fn assemble(&self, entities: Vec<ListedEntity>) -> Result<Scene, SaveError> {
        let (len, mut positions) = (entities.len(), foldhash::HashMap::default());
        for (position, id) in (0..).zip(&entities).filter_map(|(at, own)| Some((at, own.id?))) {
            if positions.insert(id, position).is_some() {
                return Err(SaveError::Invalid(format!("two entities have the id {id}")));
            }
        }
        let (mut roots, mut hierarchy) = (Vec::new(), Hierarchy::default());
        let mut columns = BTreeMap::<_, (Owners, Values)>::new();
        for (position, ListedEntity { parent, mut components, .. }) in (0..).zip(entities) {
            if let Some(parent) = parent {
                let above = *positions.get(&parent).ok_or_else(|| unlisted(parent))?;
                if hierarchy.would_cycle(position + 1, above + 1) {
                    return Err(SaveError::Invalid(format!(
                        "entity {parent} is in a cycle of parents"
                    )));
                }
                hierarchy.link(position + 1, above + 1);
                components.push((ComponentIdx::PARENT, Values::from_vec(vec![Parent(parent)])));
            }
            roots.extend(parent.is_none().then_some(position));
            for (component, value) in components {
                let (owners, values) = columns
                    .entry(component)
                    .or_insert_with(|| (Vec::new(), Values::empty(value.item())));
                owners.push(position);
                values.extend(value);
            }
        }
        let (mut types, mut lists, home) = (Vec::new(), Vec::new(), HomeThread::default());
        for (component, (owners, values)) in columns {
            let info = (*self.storage().components.info(component)).clone();
            if info.descriptor.clone.is_none() {
                return Err(SaveError::Invalid(format!(
                    "it has `{}`, which must be marked `clone` to be in a scene",
                    info.saved_name()
                )));
            }
            if info.is_local() {
                home.settle_here(&info.name);
            }
            check_handles(&info)?;
            types.push((info, owners));
            lists.push(values);
        }
        let (roster, mut stray) =
            (Roster { len, positions, roots, types, ..Roster::default() }, None);
        let positions = &roster.positions;
        roster.map(&mut lists, &self.shared.named_threads, &mut |handle| {
            let is_known = positions.contains_key(&handle) || handle == handle.foreign();
            stray = stray.or((!is_known).then_some(handle));
            handle
        });
        stray.map_or_else(|| Ok(Scene::new(roster, lists, home)), |handle| Err(unlisted(handle)))
    }
}

fn unlisted(handle: Entity) -> SaveError {
    SaveError::Invalid(format!("it points at {handle}, but none of its entities has that `id`"))
}
