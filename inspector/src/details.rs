//! The values of one entity, and the resources.

use crate::editor::{Editor, row};
use ecs::dynamic::{ComponentId, TypeInfo};
use ecs::{Entity, World};
use egui::{Id, RichText, ScrollArea, Ui};

#[derive(Default)]
pub struct Details {
    pub selected: Option<Entity>,
    pub edited: bool,
    /// Why the last edit was refused, and where that was.
    refusal: Option<(Entity, ComponentId, String)>,
}

impl Details {
    pub fn entity(&mut self, ui: &mut Ui, world: &World, entity: Entity) {
        ui.add_space(ui.spacing().item_spacing.y);
        ui.strong(format!("Entity {entity}"));
        ScrollArea::vertical().id_salt("components").auto_shrink(false).show(ui, |ui| {
            let components = match world.components_of(entity) {
                Ok(components) => components,
                Err(error) => return drop(ui.weak(error.to_string())),
            };
            for info in components.into_iter().filter_map(|id| world.type_info(id)) {
                row(ui, RichText::new(&info.name).strong(), |ui, label| {
                    self.value(ui, label, world, entity, &info);
                });
            }
        });
    }

    /// Each is read only while it is open, as a resource may be large.
    pub fn resources(&mut self, ui: &mut Ui, world: &World) {
        let entity = world.resource_entity();
        let mut resources = world.types();
        resources.retain(|info| info.is_resource && world.has_dynamic(entity, info.id));
        resources.sort_by(|one, other| one.name.cmp(&other.name));
        ScrollArea::vertical().id_salt("resources").auto_shrink(false).show(ui, |ui| {
            for info in resources {
                let header = egui::CollapsingHeader::new(&info.name).id_salt(info.id);
                let label = ui.make_persistent_id(egui::IdSalt::new(info.id));
                header.show(ui, |ui| self.value(ui, label, world, entity, &info));
            }
        });
    }

    fn value(&mut self, ui: &mut Ui, label: Id, world: &World, entity: Entity, info: &TypeInfo) {
        let mut value = match world.reflect(entity, info.id) {
            Ok(value) => value,
            Err(error) => return show_error(ui, &error.to_string()),
        };
        // A field keeps its focus while the entity gains and loses other components.
        let mut editor = Editor::new(info.is_writable);
        editor.ui(ui, ui.scope_id().with((entity, info.id)), label, &mut value);
        self.selected = editor.followed.or(self.selected);
        if let Some(edit) = editor.edit {
            let write =
                || world.set_reflected(entity, info.id, value).map_err(|error| error.to_string());
            self.refusal =
                edit.and_then(|()| write()).err().map(|reason| (entity, info.id, reason));
            ui.request_repaint();
            self.edited |= self.refusal.is_none();
        }
        if let Some((.., reason)) =
            self.refusal.as_ref().filter(|own| (own.0, own.1) == (entity, info.id))
        {
            show_error(ui, reason);
        }
    }
}

pub fn show_error(ui: &mut Ui, error: &str) {
    ui.add(egui::Label::new(RichText::new(error).color(ui.visuals().error_fg_color)).wrap());
}
