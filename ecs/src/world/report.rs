//! How a world prints.

use super::World;
use std::fmt;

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
