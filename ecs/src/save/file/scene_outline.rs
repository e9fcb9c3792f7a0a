//! Writes the layout of a scene.

use super::document::Node;
use super::format::{Format, write_binary};
use super::names::{Heading, Stored};
use super::trial::{Failure, Trial, encode};
use crate::component::{ComponentInfo, Parent};
use crate::entity::Entity;
use crate::save::SaveError;
use crate::support::{NamedThreads, Slices, Values};
use std::io::Write;

/// A type, the positions of the entities that have it, and their values.
type Column<'a> = (&'a ComponentInfo, &'a [u32], &'a Values);

pub(crate) fn write_scene(
    format: Format,
    ids: &[Entity],
    mut columns: Vec<Column<'_>>,
    threads: &NamedThreads,
    to: &mut dyn Write,
) -> Result<(), SaveError> {
    columns.sort_by_key(|column| column.0.saved_name());
    if let Some([one, _]) =
        columns.array_windows().find(|[one, next]| one.0.saved_name() == next.0.saved_name())
    {
        return Err(SaveError::NameClash(one.0.saved_name().into()));
    }
    #[cfg(any(feature = "json", feature = "ron"))]
    if let Some(syntax) = format.syntax() {
        let scene = outline(ids, &columns, threads, Stored::Natively, &|trial| {
            syntax.try_text(&trial)?;
            let spell = |row| {
                let mut line = Vec::new();
                syntax.spell(trial.codec, row, &mut line).map(|()| line)
            };
            trial.values.rows(0..trial.values.len()).map(spell).collect()
        })?;
        return syntax.write(&scene, to).map_err(SaveError::io);
    }
    debug_assert_eq!(format, Format::Binary);
    let scene = outline(ids, &columns, threads, Stored::Encoded, &|trial| {
        trial.try_encoded()?;
        let alone =
            |row| Ok(encode(trial.codec, trial.values, std::iter::once(row..row + 1))?.column);
        (0..trial.values.len()).map(alone).collect()
    })?;
    write_binary(&scene, to).map_err(SaveError::io)
}

type Store<'a, V> = &'a (dyn Fn(Trial<'_>) -> Result<Vec<V>, Failure> + Sync);

/// `store` gives each of a column's values.
fn outline<V: Send>(
    ids: &[Entity],
    columns: &[Column<'_>],
    threads: &NamedThreads,
    stored: Stored,
    store: Store<'_, V>,
) -> Result<Node<V>, SaveError> {
    let mut entities =
        Vec::from_iter(ids.iter().map(|&id| (vec![("id", Node::Id(id))], Vec::new())));
    for &(info, owners, values) in columns {
        if info.descriptor.item.id == std::any::TypeId::of::<Parent>() {
            for (&child, parent) in owners.iter().zip(values.as_slice::<Parent>()) {
                entities[child as usize].0.push(("parent", Node::Id(parent.0)));
            }
            continue;
        }
        let heading = Heading::of(info, stored).to_string();
        for (&owner, value) in
            owners.iter().zip(Trial::run(info, threads, &Slices::of(values), store)?)
        {
            entities[owner as usize].1.push((heading.clone().into(), Node::Values(value)));
        }
    }
    let entity = |(links, components): (Vec<_>, _)| {
        Node::map(links.into_iter().chain([("components", Node::Map(components))]))
    };
    Ok(Node::file([("scene", Node::List(entities.into_iter().map(entity).collect()))]))
}

/// One value.
#[cfg(any(feature = "json", feature = "ron"))]
impl super::text::Print for Vec<u8> {
    fn print(&self, printer: &mut super::text::Printer<'_>) -> std::io::Result<()> {
        printer.to.write_all(self)
    }
}
