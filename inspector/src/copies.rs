//! The copies of the values in view. A small one is made anew for each frame, and a large one only on
//! request, as it would hold the frame up.

use ecs::dynamic::{ComponentId, DynamicError, Reflected};
use ecs::{Entity, World};
use egui::Ui;
use std::collections::HashMap;

/// Copying this many parts takes about a millisecond.
const LARGE: usize = 10_000;

#[derive(Default)]
pub struct Copies(HashMap<(Entity, ComponentId), Large>);

#[derive(Default)]
struct Large {
    copy: Option<Reflected>,
    is_live: bool,
    is_wanted_again: bool,
    was_shown: bool,
}

impl Copies {
    pub fn take(
        &mut self,
        world: &World,
        entity: Entity,
        id: ComponentId,
    ) -> Result<Reflected, DynamicError> {
        if let Some(large) = self.0.get_mut(&(entity, id)) {
            large.was_shown = true;
            let is_outdated = std::mem::take(&mut large.is_wanted_again) || large.is_live;
            if let Some(copy) = large.copy.take().filter(|_| !is_outdated) {
                return Ok(copy);
            }
        }
        let copy = world.reflect(entity, id)?;
        if size(&copy) < LARGE {
            self.0.remove(&(entity, id));
        } else {
            self.0.entry((entity, id)).or_default().was_shown = true;
        }
        Ok(copy)
    }

    /// Draws those of a large value, and says whether its copy is of this frame.
    pub fn controls(&mut self, ui: &mut Ui, entity: Entity, id: ComponentId) -> bool {
        let Some(large) = self.0.get_mut(&(entity, id)) else { return true };
        let was_live = large.is_live;
        ui.horizontal_wrapped(|ui| {
            ui.checkbox(&mut large.is_live, "Follow and edit")
                .on_hover_text("It is large, so copying it in every frame is slow.");
            large.is_wanted_again = !was_live && ui.button("Refresh").clicked();
        });
        was_live
    }

    pub fn give_back(&mut self, entity: Entity, id: ComponentId, copy: Reflected) {
        if let Some(large) = self.0.get_mut(&(entity, id)) {
            large.copy = Some(copy);
        }
    }

    /// Forgets those that were not shown.
    pub fn end_frame(&mut self) {
        self.0.retain(|_, large| std::mem::take(&mut large.was_shown));
    }
}

fn size(value: &Reflected) -> usize {
    1 + match value {
        Reflected::Struct(fields) => fields.iter().map(|field| size(&field.1)).sum(),
        Reflected::Tuple(items) | Reflected::List(items) => items.iter().map(size).sum(),
        Reflected::Optional(Some(inner)) | Reflected::Variant { fields: inner, .. } => size(inner),
        Reflected::Map(pairs) => pairs.iter().map(|(key, item)| size(key) + size(item)).sum(),
        _ => 0,
    }
}
