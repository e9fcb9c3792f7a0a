//! Scenes in files.

use super::contents::{Roster, Scene, check_handles};
use crate::component::{ComponentIdx, Parent};
use crate::entity::Entity;
use crate::save::{Format, ListedEntity, ListedScene, SaveError, SceneOutline};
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
        let transient =
            roster.positions.iter().filter(|(_, at)| roster.transient.binary_search(at).is_ok());
        transient
            .map(|entry| *entry.0)
            .min()
            .map_or(Ok(()), |first| Err(SaveError::Transient(first)))?;
        SaveError::check_marks("save", roster.types.iter().map(|(info, _)| info), |saved| {
            saved.codec.is_some()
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
        let columns = columns.filter(|column| column.0.descriptor.codec.is_some()).collect();
        let (ranks, without) = (&ranks(roster, &lists), &roster.without);
        SceneOutline { ids: &ids, ranks, columns, without, threads: &threads }.write(format, to)
    }
}

/// Each entity's place among its siblings, or among the roots. It is empty if all come as listed.
fn ranks(roster: &Roster, lists: &[Values]) -> Vec<u32> {
    let mut ranks = roster.elders.clone();
    ranks.resize(roster.len, 0);
    (0..).zip(&roster.roots).for_each(|(rank, &root)| ranks[root as usize] = rank);
    let mut last_ranks = foldhash::HashMap::default();
    let mut is_as_listed = roster.roots.is_sorted();
    for ((_, children), list) in roster.types.iter().zip(lists) {
        if list.item().id == std::any::TypeId::of::<Parent>() {
            for (&child, parent) in children.iter().zip(list.as_slice::<Parent>()) {
                let rank = ranks[child as usize];
                is_as_listed &= last_ranks.insert(parent, rank) <= Some(rank);
            }
        }
    }
    if is_as_listed { Vec::new() } else { ranks }
}

impl World {
    /// Reads a scene, whose types must be marked both `save` and `clone`. It can then be spawned in any
    /// world.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[cfg(feature = "json")] {
    /// let file = r#"{"version": 3, "scene": [{"id": "hull"}, {"parent": "hull"}]}"#;
    /// let mut world = World::new();
    /// let tank = world.load_scene(Format::Json, file.as_bytes()).unwrap();
    /// let hull = world.spawn_scene(&tank)[0];
    /// assert_eq!(world.children(hull).count(), 1);
    /// # }
    /// ```
    ///
    /// # Errors
    /// If the file is bad, has a field that its type lacks, or has a handle of an entity that it does
    /// not list.
    pub fn load_scene(&self, format: Format, mut reader: impl Read) -> Result<Scene, SaveError> {
        self.assemble(ListedScene::read(self, format, &mut reader)?)
    }

    fn assemble(&self, mut file: ListedScene) -> Result<Scene, SaveError> {
        let (entities, mut positions) =
            (std::mem::take(&mut file.entities), foldhash::HashMap::default());
        let unlisted = |handle| {
            file.invalid(handle, |id| {
                format!("none of its entities has the `id` {id}, which it points at")
            })
        };
        for (position, id) in (0..).zip(&entities).filter_map(|(at, entity)| Some((at, entity.id?)))
        {
            if positions.insert(id, position).is_some() {
                return Err(
                    file.invalid(id, |id| format!("two entities have the id {id}, first seen"))
                );
            }
        }
        let (len, elders) =
            (entities.len(), Vec::from_iter(entities.iter().map(|entity| entity.rank)));
        let (mut roots, mut hierarchy) = (Vec::new(), Hierarchy::default());
        let mut columns = BTreeMap::<_, (Owners, Values)>::new();
        let mut lacking = BTreeMap::<_, Owners>::new();
        for (position, ListedEntity { parent, mut components, without, .. }) in (0..).zip(entities)
        {
            if let Some(parent) = parent {
                let above = *positions.get(&parent).ok_or_else(|| unlisted(parent))?;
                if hierarchy.would_cycle(position + 1, above + 1) {
                    return Err(
                        file.invalid(parent, |id| format!("entity {id} is in a cycle of parents"))
                    );
                }
                hierarchy.link(position + 1, above + 1);
                components.push((ComponentIdx::PARENT, Values::from_vec(vec![Parent(parent)])));
            }
            roots.extend(parent.is_none().then_some(position));
            without
                .into_iter()
                .for_each(|required| lacking.entry(required).or_default().push(position));
            for (component, value) in components {
                let (owners, values) = columns
                    .entry(component)
                    .or_insert_with(|| (Vec::new(), Values::empty(value.item())));
                owners.push(position);
                values.extend(value);
            }
        }
        roots.sort_by_key(|&root| elders[root as usize]);
        let info_of = |component| (*self.storage().components.info(component)).clone();
        let without = lacking.into_iter().map(|(required, all)| (info_of(required), all)).collect();
        let (mut types, mut lists, home) = (Vec::new(), Vec::new(), HomeThread::default());
        for (component, (owners, values)) in columns {
            let info = info_of(component);
            home.admit(&info);
            check_handles(&info)?;
            types.push((info, owners));
            lists.push(values);
        }
        let (roster, mut stray) =
            (Roster { len, positions, roots, elders, types, without, ..Roster::default() }, None);
        let positions = &roster.positions;
        roster.map(&mut lists, &self.shared.named_threads, &mut |handle| {
            let is_known = positions.contains_key(&handle) || handle == handle.foreign();
            stray = stray.or((!is_known).then_some(handle));
            handle
        });
        stray.map_or_else(|| Ok(Scene::new(roster, lists, home)), |handle| Err(unlisted(handle)))
    }
}
