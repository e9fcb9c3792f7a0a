//! Writes the layout of a scene.

use super::chunk::ColumnRef;
use super::document::Node;
use super::format::Format;
use super::names::sort_by_name;
use super::trial::Trial;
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

impl SceneOutline<'_> {
    pub fn write(mut self, format: Format, to: &mut dyn Write) -> Result<(), SaveError> {
        sort_by_name(&mut self.columns)?;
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
            let values = Trial::run(info, self.threads, &Slices::of(values), |trial| {
                format.store_each(trial, 4)
            })?;
            for (owner, value) in owners.zip(values) {
                components[owner].push(Node::Stored(value).headed(info));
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
        format.write(&Node::file([("scene", Node::List(entities.collect()))]), to)
    }
}
