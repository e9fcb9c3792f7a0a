//! An [egui] inspector for keyed-ecs: entities with editable values, resources, indexes and schedules.
//!
//! ```
//! # egui::__run_test_ui(|ui| {
//! # let mut world = ecs::World::new();
//! ecs_egui::Inspector::default().ui(ui, &mut world);
//! # });
//! ```

mod copies;
mod details;
mod edit;
mod editor;
mod entities;
mod indexes;
mod rows;
mod scalar;
mod schedules;
mod text;
mod tree;
mod writing;

use details::Details;
use ecs::{Entity, World};
use edit::Subject;
use egui::mutex::Mutex;
use egui::{Panel, Ui};
use entities::Entities;
use indexes::Indexes;
use std::sync::Arc;

/// Shows a world. What the user has opened, typed and selected is kept in egui's memory under the id of
/// the [`Ui`], so it may be made anew for each frame.
#[derive(Debug, Default)]
pub struct Inspector {
    select: Option<Entity>,
}

/// What a frame of the [`Inspector`] came to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Inspected {
    /// The entity whose components are shown. It may have died since it was selected.
    pub selected: Option<Entity>,
    /// Whether a component or a resource was written.
    pub edited: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Tab {
    #[default]
    Entities,
    Resources,
    Indexes,
    Schedules,
}

#[derive(Default)]
struct State {
    tab: Tab,
    entities: Entities,
    indexes: Indexes,
    details: Details,
}

impl Inspector {
    /// Has the next frame select this entity, as when the player clicks on it.
    pub fn select(&mut self, entity: Entity) {
        self.select = Some(entity);
    }

    /// Fills the rest of `ui`. The first look at the schedules turns on [`World::time_systems`].
    pub fn ui(&mut self, ui: &mut Ui, world: &mut World) -> Inspected {
        let id = ui.scope_id().with("keyed-ecs inspector");
        let state =
            ui.data_mut(|data| data.get_temp_mut_or_default::<Arc<Mutex<State>>>(id).clone());
        let mut state = state.lock();
        if let Some(entity) = self.select.take() {
            (state.tab, state.details.selected) = (Tab::Entities, Some(entity));
            state.entities.reveal(world, entity);
        }
        state.ui(ui, world);
        state.end_frame(ui, world);
        Inspected {
            selected: state.details.selected,
            edited: std::mem::take(&mut state.details.writing.edited),
        }
    }
}

impl State {
    fn ui(&mut self, ui: &mut Ui, world: &mut World) {
        ui.horizontal(|ui| {
            for tab in [Tab::Entities, Tab::Resources, Tab::Indexes, Tab::Schedules] {
                ui.selectable_value(&mut self.tab, tab, format!("{tab:?}"));
            }
        });
        ui.separator();
        if let (Tab::Entities | Tab::Indexes, Some(entity)) = (self.tab, self.details.selected) {
            let panel = Panel::bottom("selected").frame(egui::Frame::NONE).resizable(true);
            panel
                .default_size(ui.available_height() * 0.45)
                .show(ui, |ui| self.details.entity(ui, world, entity));
        }
        egui::CentralPanel::no_frame().show(ui, |ui| match self.tab {
            Tab::Entities => self.entities.ui(ui, world, &mut self.details.selected),
            Tab::Resources => self.details.resources(ui, world),
            Tab::Indexes => {
                let Details { input, selected, .. } = &mut self.details;
                self.indexes.ui(ui, world, input, selected);
            }
            Tab::Schedules => schedules::ui(ui, world),
        });
    }

    /// Edits are made last, when it is known whether the user has left a field.
    fn end_frame(&mut self, ui: &Ui, world: &mut World) {
        let Details { selected, copies, input, writing, switched } = &mut self.details;
        let is_confirmed = std::mem::take(&mut input.is_confirmed);
        if is_confirmed {
            writing.forget_refusal();
            ui.request_repaint();
        }
        for edit in input.end_frame(ui, world) {
            match edit.subject {
                Subject::Search(..) => self.indexes.write(edit),
                _ => writing.write(world, edit),
            }
            ui.request_repaint();
        }
        writing.end_frame(world, is_confirmed);
        copies.end_frame();
        if let Some((entity, disable)) = switched.take() {
            // It was alive when its button was drawn.
            _ = if disable { world.disable(entity) } else { world.enable(entity) };
            ui.request_repaint();
        }
        if let Some(entity) = input.followed.take() {
            *selected = Some(entity);
            self.entities.reveal(world, entity);
            ui.request_repaint();
        }
    }
}

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
mod manual {}
