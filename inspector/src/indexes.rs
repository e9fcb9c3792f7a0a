//! The tab of the indexes: their sizes, and a search by key.

use crate::edit::{Edit, Subject, follow};
use crate::editor::{Editor, Input, named, row};
use crate::rows;
use crate::text::{hint, show_error};
use ecs::dynamic::{DynamicError, IndexId, IndexInfo, Reflected, Schema, Value};
use ecs::{Entity, World};
use egui::{CollapsingHeader, DragValue, ScrollArea, Ui};
use std::collections::HashMap;

const RESULTS_HEIGHT: f32 = 150.0;
const MOST_GROUPS: usize = 10_000;

#[derive(Default)]
pub struct Indexes {
    searches: HashMap<IndexId, Search>,
}

struct Search {
    /// The key's parts. In place of a spatial index's last, a point and a radius.
    inputs: Vec<Argument>,
    /// How many of them are used. Only a sorted index takes fewer than all.
    used: usize,
    /// What the last search found, or why it or the last edit of an input was refused.
    outcome: Option<Result<Listing, String>>,
    /// An input has changed since.
    is_outdated: bool,
}

enum Listing {
    /// With their total, if the index has a `sum`.
    Members(Vec<Entity>, Option<Value>),
    /// The first few, and how many there are.
    Groups(Vec<Group>, usize),
}

struct Group {
    key: Vec<Value>,
    text: String,
}

struct Argument {
    name: String,
    schema: Schema,
    value: Value,
}

impl Indexes {
    /// Takes the edit of a search's input.
    pub fn write(&mut self, Edit { subject, path, change }: Edit) {
        let Subject::Search(index, position) = subject else { return };
        let Some(search) = self.searches.get_mut(&index) else { return };
        let Argument { schema, value, .. } = &mut search.inputs[position];
        let mut edited = Reflected::new(schema, value.clone());
        match change.and_then(|change| change.apply(follow(&mut edited, &path)?)) {
            Ok(()) => {
                edited.to_value(schema).into_iter().for_each(|edited| *value = edited);
                search.is_outdated = true;
            }
            Err(refusal) => (search.outcome, search.is_outdated) = (Some(Err(refusal)), false),
        }
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        world: &World,
        input: &mut Input,
        selected: &mut Option<Entity>,
    ) {
        let mut indexes = world.indexes();
        indexes.sort_by(|one, other| one.name.cmp(&other.name));
        ScrollArea::vertical().id_salt("indexes").auto_shrink(false).show(ui, |ui| {
            for index in &indexes {
                CollapsingHeader::new(title(index)).id_salt(index.id).show(ui, |ui| {
                    if let Some(thread) = &index.thread {
                        hint(
                            ui,
                            format!(
                                "Only systems can search it: its key lives on thread `{thread}`."
                            ),
                        );
                    } else {
                        let search =
                            self.searches.entry(index.id).or_insert_with(|| Search::new(index));
                        search.ui(ui, world, index, input, selected);
                    }
                });
            }
        });
    }
}

fn title(index: &IndexInfo) -> String {
    let size = index
        .stats
        .map_or("not built yet".into(), |stats| format!("{} KiB", stats.bytes.div_ceil(1024)));
    format!("{}: {}, {size}", index.name, members(index.members))
}

impl Argument {
    /// `None` for a schema that has no value.
    fn new(name: &str, schema: Schema) -> Option<Self> {
        Some(Self { name: name.into(), value: Reflected::Blank.to_value(&schema)?, schema })
    }
}

impl Search {
    fn new(index: &IndexInfo) -> Self {
        let parts =
            index.parts.iter().filter_map(|part| Argument::new(&part.name, part.schema.clone()));
        let mut inputs: Vec<_> = parts.collect();
        if let Some(dimensions) = index.dimensions {
            inputs.pop();
            inputs.extend(Argument::new("near", Schema::Tuple(vec![Schema::F64; dimensions])));
            inputs.push(Argument {
                name: "radius".into(),
                schema: Schema::F64,
                value: Value::F64(10.0),
            });
        }
        Self { used: inputs.len(), inputs, outcome: None, is_outdated: false }
    }

    fn ui(
        &mut self,
        ui: &mut Ui,
        world: &World,
        index: &IndexInfo,
        input: &mut Input,
        selected: &mut Option<Entity>,
    ) {
        for (position, Argument { name, schema, value }) in
            self.inputs[..self.used].iter().enumerate()
        {
            let shown = Reflected::new(schema, value.clone());
            let editor = Editor::new(world, input, Subject::Search(index.id, position), true);
            named(ui, name, &shown, |ui, label| editor.show(ui, label, &shown));
        }
        if index.sorted && !self.inputs.is_empty() {
            row(ui, "parts used", |ui, label| {
                let used = DragValue::new(&mut self.used).range(0..=self.inputs.len());
                self.is_outdated |= ui.add(used).labelled_by(label).changed();
            });
        }
        ui.horizontal(|ui| {
            let searches = ui.button("Search").clicked() | std::mem::take(&mut self.is_outdated);
            let lists_groups = index.dimensions.is_none() && ui.button("Groups").clicked();
            if searches || lists_groups {
                let listing =
                    if lists_groups { groups(world, index) } else { self.find(world, index) };
                self.outcome = Some(listing.map_err(|error| error.to_string()));
            }
        });
        let area = ScrollArea::vertical().max_height(RESULTS_HEIGHT).auto_shrink([false, true]);
        match &self.outcome {
            Some(Ok(Listing::Members(found, total))) => {
                hint(ui, format!("{} found{}", found.len(), with_total(index, total.as_ref())));
                rows::scroll(ui, area, found.len(), |ui, at| {
                    rows::entity(ui, world, found[at], selected)
                });
            }
            Some(Ok(Listing::Groups(groups, count))) => {
                let shown =
                    (groups.len() < *count).then(|| format!(", the first {} shown", groups.len()));
                hint(ui, format!("{count} groups{}", shown.unwrap_or_default()));
                rows::scroll(ui, area, groups.len(), |ui, at| {
                    if ui.selectable_label(false, &groups[at].text).clicked() {
                        let inputs = self.inputs.iter_mut().zip(&groups[at].key);
                        inputs.for_each(|(input, part)| input.value = part.clone());
                        (self.used, self.is_outdated) = (self.inputs.len(), true);
                        ui.request_repaint();
                    }
                });
            }
            Some(Err(error)) => show_error(ui, error),
            None => {}
        }
    }

    fn find(&self, world: &World, index: &IndexInfo) -> Result<Listing, DynamicError> {
        let values: Vec<_> =
            self.inputs[..self.used].iter().map(|input| input.value.clone()).collect();
        let lookup = world.lookup_dynamic(index.id)?;
        Ok(match &values[..] {
            [group @ .., point, Value::F64(radius)] if index.dimensions.is_some() => {
                let nearest = lookup.among(group)?.nearest(point, *radius)?;
                Listing::Members(nearest.map(|(_, member)| member).collect(), None)
            }
            key => Listing::Members(lookup.find(key)?.collect(), lookup.total(key).ok()),
        })
    }
}

fn groups(world: &World, index: &IndexInfo) -> Result<Listing, DynamicError> {
    let lookup = world.lookup_dynamic(index.id)?;
    let mut all = lookup.groups()?;
    let first = all.by_ref().take(MOST_GROUPS).map(|group| {
        let key = Vec::from_iter(group.key().iter().map(Value::to_string)).join(", ");
        let total = with_total(index, group.total().ok().as_ref());
        Group { key: group.key(), text: format!("{key}: {}{total}", members(group.len())) }
    });
    let first = Vec::from_iter(first);
    let count = first.len() + all.count();
    Ok(Listing::Groups(first, count))
}

fn with_total(index: &IndexInfo, total: Option<&Value>) -> String {
    index
        .sum
        .as_ref()
        .zip(total)
        .map_or(String::new(), |(sum, total)| format!(", {} {total} in all", sum.name))
}

fn members(count: usize) -> String {
    format!("{count} member{}", if count == 1 { "" } else { "s" })
}
