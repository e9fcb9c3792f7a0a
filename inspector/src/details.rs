//! The values of one entity, and the resources.

use crate::copies::Copies;
use crate::editor::{Editor, named};
use ecs::dynamic::{ComponentId, Reflected, TypeInfo};
use ecs::{Entity, World};
use egui::{CollapsingHeader, Id, RichText, ScrollArea, Ui};

#[derive(Default)]
pub struct Details {
    pub selected: Option<Entity>,
    pub edited: bool,
    pub copies: Copies,
    /// Why the last edit was refused, and where that was.
    refusal: Option<(Entity, ComponentId, String)>,
}

impl Details {
    pub fn entity(&mut self, ui: &mut Ui, world: &World, entity: Entity) {
        ui.add_space(ui.spacing().item_spacing.y);
        ui.strong(format!("Entity {entity}"));
        ScrollArea::both().id_salt("components").auto_shrink(false).show(ui, |ui| {
            let components = match world.components_of(entity) {
                Ok(components) => components,
                Err(error) => return drop(ui.weak(error.to_string())),
            };
            for info in components.into_iter().filter_map(|id| world.type_info(id)) {
                match self.copies.take(world, entity, info.id) {
                    Ok(mut value) => {
                        let name = RichText::new(&info.name).strong();
                        named(ui, name, &mut value, |ui, label, value| {
                            self.value(ui, label, world, (entity, &info), value);
                        });
                    }
                    Err(error) => show_error(ui, &error.to_string()),
                }
            }
        });
    }

    /// Each is read only while it is open, as a resource may be large.
    pub fn resources(&mut self, ui: &mut Ui, world: &World) {
        let entity = world.resource_entity();
        let mut resources = world.types();
        resources.retain(|info| info.is_resource && world.has_dynamic(entity, info.id));
        resources.sort_by(|one, other| one.name.cmp(&other.name));
        ScrollArea::both().id_salt("resources").auto_shrink(false).show(ui, |ui| {
            for info in resources {
                // The header names the value, and so must be there first.
                let header = CollapsingHeader::new(&info.name).id_salt(info.id);
                let header = header.show_unindented(ui, |_| ());
                if header.fully_closed() {
                    continue;
                }
                let label = header.header_response.id;
                ui.indent(info.id, |ui| match self.copies.take(world, entity, info.id) {
                    Ok(mut value) => self.value(ui, label, world, (entity, &info), &mut value),
                    Err(error) => show_error(ui, &error.to_string()),
                });
            }
        });
    }

    fn value(
        &mut self,
        ui: &mut Ui,
        label: Id,
        world: &World,
        (entity, info): (Entity, &TypeInfo),
        value: &mut Reflected,
    ) {
        // An edit of an old copy would undo what has changed since.
        let is_current = self.copies.controls(ui, entity, info.id);
        let mut editor = Editor::new(info.is_writable && is_current);
        // A field keeps its focus while the entity gains and loses other components.
        editor.ui(ui, ui.scope_id().with((entity, info.id)), label, value);
        self.selected = editor.followed.or(self.selected);
        let value = std::mem::replace(value, Reflected::Blank);
        if let Some(edit) = editor.edit {
            let write =
                || world.set_reflected(entity, info.id, value).map_err(|error| error.to_string());
            self.refusal =
                edit.and_then(|()| write()).err().map(|reason| (entity, info.id, reason));
            ui.request_repaint();
            self.edited |= self.refusal.is_none();
        } else {
            self.copies.give_back(entity, info.id, value);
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
