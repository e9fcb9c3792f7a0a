//! How a world prints.

use super::World;
use crate::entity::Entity;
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
        let archetypes =
            storage.occupied().into_iter().map(|at| storage.archetype(at)).map(|archetype| {
                format!(
                    "({}): {} rows, {} bytes",
                    archetype.names,
                    archetype.len(),
                    archetype.bytes()
                )
            });
        let indexes = self.shared.indexes.iter().filter_map(|index| {
            let stats = index.stats()?;
            Some(format!("{}: {} entries, {} bytes", index.spec.name, stats.entries, stats.bytes))
        });
        let resources = storage
            .resources()
            .map(|resource| storage.components.info(resource.0).name.to_string());
        f.debug_struct("World")
            .field("entities", &format_args!("{}, {} bytes", self.len(), storage.entities.bytes()))
            .field("archetypes", &Lines(archetypes.collect()))
            .field("indexes", &Lines(indexes.collect()))
            .field("resources", &Lines(resources.collect()))
            .finish()
    }
}

/// A list without quotation marks.
struct Lines(Vec<String>);

impl fmt::Debug for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.0.iter().map(|line| fmt::from_fn(|f| f.write_str(line))))
            .finish()
    }
}
