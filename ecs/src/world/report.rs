//! How a world prints.

use super::World;
use crate::entity::Entity;
use crate::index::IndexStats;
use std::fmt;

impl World {
    /// The text of an entity's `#[component(label)]`. Of several labels, it is that of the component
    /// whose name comes first. A label that is being written, or has a `thread`, is passed over.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)]
    /// #[component(label)]
    /// struct Name(String);
    /// #[derive(Component, Debug)] struct Sword;
    ///
    /// let mut world = World::new();
    /// let ada = world.spawn(Name("Ada".into()));
    /// assert_eq!(world.label(ada).unwrap(), "Ada");
    ///
    /// let error = world.get::<Sword>(ada).unwrap_err();
    /// assert!(world.labelled(error).contains(r#"1v1 "Ada""#));
    /// ```
    pub fn label(&self, entity: Entity) -> Option<String> {
        self.shared.data.ledger.label(self.storage(), entity)
    }

    /// A message, with the [label](Self::label) of each entity that it names. A
    /// [`RunError`](crate::RunError) and a borrow conflict have them already.
    pub fn labelled(&self, message: impl fmt::Display) -> String {
        self.shared.data.ledger.labelled(self.storage(), &message.to_string())
    }
}

/// Its archetypes and indexes with their sizes, and its resources. `{:#?}` puts each on a line.
impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let storage = self.storage();
        let archetypes = fmt::from_fn(|f| {
            let mut list = f.debug_list();
            for archetype in storage.occupied().into_iter().map(|at| storage.archetype(at)) {
                let (names, rows, bytes) = (&archetype.names, archetype.len(), archetype.bytes());
                list.entry(&format_args!("({names}): {rows} rows, {bytes} bytes"));
            }
            list.finish()
        });
        let indexes = fmt::from_fn(|f| {
            let mut list = f.debug_list();
            for index in self.shared.indexes.iter() {
                let Some(IndexStats { entries, bytes, .. }) = index.stats() else { continue };
                list.entry(&format_args!("{}: {entries} entries, {bytes} bytes", index.spec.name));
            }
            list.finish()
        });
        let resources = fmt::from_fn(|f| {
            let mut list = f.debug_list();
            for &(resource, _) in storage.resources() {
                list.entry(&format_args!("{}", storage.components.info(resource).name));
            }
            list.finish()
        });
        f.debug_struct("World")
            .field("entities", &format_args!("{}, {} bytes", self.len(), storage.entities.bytes()))
            .field("archetypes", &archetypes)
            .field("indexes", &indexes)
            .field("resources", &resources)
            .finish()
    }
}
