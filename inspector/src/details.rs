//! The values of one entity, and the resources.

use crate::copies::Copies;
use crate::edit::Subject;
use crate::editor::{Editor, Input, named};
use crate::rows;
use crate::text::{hint, show_error};
use crate::writing::Writing;
use ecs::dynamic::{Reflected, TypeInfo};
use ecs::{Disabled, Entity, World};
use egui::{CollapsingHeader, Id, RichText, ScrollArea, Ui};

#[derive(Default)]
pub struct Details {
    pub selected: Option<Entity>,
    pub copies: Copies,
    pub input: Input,
    pub writing: Writing,
    /// An entity, and whether the user wants it disabled or enabled.
    pub switched: Option<(Entity, bool)>,
}

impl Details {
    pub fn entity(&mut self, ui: &mut Ui, world: &World, entity: Entity) {
        ui.add_space(ui.spacing().item_spacing.y);
        ui.horizontal(|ui| {
            ui.strong(format!("Entity {}", rows::title(world, entity)));
            let is_disabled = world.has::<Disabled>(entity);
            if world.contains(entity) && entity != world.resource_entity() {
                let button = ui.button(if is_disabled { "Enable" } else { "Disable" });
                if button.on_hover_text("With all its descendants").clicked() {
                    self.switched = Some((entity, !is_disabled));
                }
            }
        });
        ScrollArea::both().id_salt("components").auto_shrink(false).show(ui, |ui| {
            let components = match world.components_of(entity) {
                Ok(components) => components,
                Err(error) => return drop(hint(ui, error.to_string())),
            };
            for info in components.into_iter().filter_map(|id| world.type_info(id)) {
                match self.copies.take(world, entity, info.id) {
                    Ok(value) => {
                        let name = RichText::new(&info.name).strong();
                        named(ui, name, &value, |ui, label| {
                            self.value(ui, label, world, (entity, &info), &value)
                        });
                        self.copies.give_back(entity, info.id, value);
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
                    Ok(value) => {
                        self.value(ui, label, world, (entity, &info), &value);
                        self.copies.give_back(entity, info.id, value);
                    }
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
        value: &Reflected,
    ) {
        // The positions in an old copy may be those of other items by now.
        let writable = self.copies.controls(ui, entity, info.id) && info.is_writable;
        let subject = Subject::Stored(entity, info.id);
        Editor::new(world, &mut self.input, subject, writable).show(ui, label, value);
        self.writing.ui(ui, world, &mut self.input, (entity, info.id));
    }
}
