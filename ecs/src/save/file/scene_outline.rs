//! Writes the layout of a scene.

use super::chunk::ColumnRef;
use super::document::Node;
use super::format::{Format, write_binary};
use super::names::{Heading, Stored, sort_by_name};
use super::trial::{Failure, Trial, encode};
use crate::component::{ComponentInfo, Parent};
use crate::entity::Entity;
use crate::save::SaveError;
use crate::support::{NamedThreads, Slices};
use std::io::Write;

pub(crate) struct SceneOutline<'a> {
    pub ids: &'a [Entity],
    /// Each entity's place among its siblings, or none where they come as listed.
    pub ranks: &'a [u32],
    pub columns: Vec<ColumnRef<'a>>,
    pub without: &'a [(ComponentInfo, Vec<u32>)],
    pub threads: &'a NamedThreads,
}

/// Gives each of a column's values.
type Store<'a, V> = &'a (dyn Fn(Trial<'_>) -> Result<Vec<V>, Failure> + Sync);

impl SceneOutline<'_> {
    pub fn write(mut self, format: Format, to: &mut dyn Write) -> Result<(), SaveError> {
        sort_by_name(&mut self.columns)?;
        #[cfg(any(feature = "json", feature = "ron"))]
        if let Some(syntax) = format.syntax() {
            let scene = self.document(Stored::Natively, &|trial| {
                Ok(syntax.spell(&trial, 4)?.iter().map(<[u8]>::to_vec).collect())
            })?;
            return syntax.write(&scene, to).map_err(SaveError::io);
        }
        debug_assert_eq!(format, Format::Binary);
        let scene = self.document(Stored::Encoded, &|trial| {
            trial.try_encoded()?;
            let alone = |row| encode(trial.descriptor, trial.values, row..row + 1);
            (0..trial.values.len()).map(alone).collect()
        })?;
        write_binary(&scene, to).map_err(SaveError::io)
    }

    fn document<V: Send>(&self, stored: Stored, store: Store<'_, V>) -> Result<Node<V>, SaveError> {
        let mut fields = Vec::from_iter(self.ids.iter().map(|&id| vec![("id", Node::Id(id))]));
        let mut components = Vec::from_iter(self.ids.iter().map(|_| Vec::new()));
        for &(info, owners, values) in &self.columns {
            let owners = owners.iter().map(|&owner| owner as usize);
            if info.descriptor.item.id == std::any::TypeId::of::<Parent>() {
                for (child, parent) in owners.zip(values.as_slice::<Parent>()) {
                    fields[child].push(("parent", Node::Id(parent.0)));
                }
                continue;
            }
            let heading = Heading::of(info, stored).to_string();
            let values = Trial::run(info, self.threads, &Slices::of(values), store)?;
            for (owner, value) in owners.zip(values) {
                components[owner].push((heading.clone().into(), Node::Values(value)));
            }
        }
        let mut without = Vec::from_iter(self.ids.iter().map(|_| Vec::new()));
        for (info, lacking) in self.without {
            lacking.iter().for_each(|&one| without[one as usize].push(info.saved_name()));
        }
        let entities = fields.into_iter().zip(components).zip(without).enumerate();
        let entities = entities.map(|(position, ((mut fields, components), mut without))| {
            fields.extend(self.ranks.get(position).map(|&rank| ("rank", Node::Number(rank))));
            fields.push(("components", Node::Map(components)));
            without.sort_unstable();
            let without = Vec::from_iter(without.into_iter().map(|name| Node::Name(name.into())));
            fields.extend((!without.is_empty()).then_some(("without", Node::List(without))));
            Node::map(fields)
        });
        Ok(Node::file([("scene", Node::List(entities.collect()))]))
    }
}
