//! The tab of the indexes: their sizes, and a search by key.

use crate::details::show_error;
use crate::editor::{Editor, named, row};
use crate::rows;
use ecs::dynamic::{DynamicError, IndexId, IndexInfo, Reflected, Schema, Value};
use ecs::{Entity, World};
use egui::{CollapsingHeader, DragValue, ScrollArea, Ui};
use std::collections::HashMap;

const RESULTS_HEIGHT: f32 = 150.0;

#[derive(Default)]
pub struct Indexes {
    searches: HashMap<IndexId, Search>,
}

struct Search {
    /// The key's parts. In place of a spatial index's last, a point and a radius.
    inputs: Vec<Input>,
    /// How many of them are used. Only a sorted index takes fewer than all.
    used: usize,
    /// What the last search found, or why it or the last edit of an input was refused.
    outcome: Option<Result<Vec<Entity>, String>>,
}

struct Input {
    name: String,
    schema: Schema,
    value: Value,
}

impl Indexes {
    pub fn ui(&mut self, ui: &mut Ui, world: &World, selected: &mut Option<Entity>) {
        let mut indexes = world.indexes();
        indexes.sort_by(|one, other| one.name.cmp(&other.name));
        ScrollArea::vertical().id_salt("indexes").auto_shrink(false).show(ui, |ui| {
            for index in &indexes {
                CollapsingHeader::new(title(index)).id_salt(index.id).show(ui, |ui| {
                    if let Some(thread) = &index.thread {
                        ui.weak(format!(
                            "Only systems can search it: its key lives on thread `{thread}`."
                        ));
                    } else {
                        let search =
                            self.searches.entry(index.id).or_insert_with(|| Search::new(index));
                        search.ui(ui, world, index, selected);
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
    let plural = if index.members == 1 { "" } else { "s" };
    format!("{}: {} member{plural}, {size}", index.name, index.members)
}

impl Input {
    /// `None` for a schema that has no value.
    fn new(name: &str, schema: Schema) -> Option<Self> {
        Some(Self { name: name.into(), value: Reflected::Blank.to_value(&schema)?, schema })
    }
}

impl Search {
    fn new(index: &IndexInfo) -> Self {
        let parts =
            index.parts.iter().filter_map(|part| Input::new(&part.name, part.schema.clone()));
        let mut inputs: Vec<_> = parts.collect();
        if let Some(dimensions) = index.dimensions {
            inputs.pop();
            inputs.extend(Input::new("near", Schema::Tuple(vec![Schema::F64; dimensions])));
            inputs.push(Input {
                name: "radius".into(),
                schema: Schema::F64,
                value: Value::F64(10.0),
            });
        }
        Self { used: inputs.len(), inputs, outcome: None }
    }

    fn ui(&mut self, ui: &mut Ui, world: &World, index: &IndexInfo, selected: &mut Option<Entity>) {
        let (id, mut editor) = (ui.scope_id(), Editor::new(true));
        for (position, input) in self.inputs[..self.used].iter_mut().enumerate() {
            let mut shown = Reflected::new(&input.schema, input.value.clone());
            named(ui, &input.name, &mut shown, |ui, label, shown| {
                editor.ui(ui, id.with(position), label, shown)
            });
            if let Some(edited) = shown.to_value(&input.schema) {
                input.value = edited;
            }
        }
        if index.sorted && !self.inputs.is_empty() {
            row(ui, "parts used", |ui, label| {
                let used = DragValue::new(&mut self.used).range(0..=self.inputs.len());
                ui.add(used).labelled_by(label);
            });
        }
        *selected = editor.followed.or(*selected);
        if let Some(edit) = editor.edit.or(ui.button("Search").clicked().then_some(Ok(()))) {
            let find = |()| self.find(world, index).map_err(|error| error.to_string());
            self.outcome = Some(edit.and_then(find));
        }
        match &self.outcome {
            Some(Ok(found)) => {
                ui.weak(format!("{} found", found.len()));
                let area =
                    ScrollArea::vertical().max_height(RESULTS_HEIGHT).auto_shrink([false, true]);
                rows::scroll(ui, area, found.len(), |ui, at| {
                    rows::entity(ui, world, found[at], selected)
                });
            }
            Some(Err(error)) => show_error(ui, error),
            None => {}
        }
    }

    fn find(&self, world: &World, index: &IndexInfo) -> Result<Vec<Entity>, DynamicError> {
        let values: Vec<_> =
            self.inputs[..self.used].iter().map(|input| input.value.clone()).collect();
        let lookup = world.lookup_dynamic(index.id)?;
        Ok(match &values[..] {
            [group @ .., point, Value::F64(radius)] if index.dimensions.is_some() => {
                lookup.among(group)?.nearest(point, *radius)?.map(|(_, member)| member).collect()
            }
            key => lookup.find(key)?.collect(),
        })
    }
}
