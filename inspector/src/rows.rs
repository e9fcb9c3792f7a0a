//! Long lists of entities, of which only the rows in view are drawn.

use ecs::{Entity, World};
use egui::{AtomExt, Button, RichText, ScrollArea, Ui};

/// Calls `row` with the position of each row that is in view.
pub fn scroll(ui: &mut Ui, area: ScrollArea, count: usize, mut row: impl FnMut(&mut Ui, usize)) {
    area.show_rows(ui, ui.spacing().interact_size.y, count, |ui, in_view| {
        in_view.for_each(|position| _ = ui.horizontal(|ui| row(ui, position)));
    });
}

/// An entity's id and the names of its components. A click selects it.
pub fn entity(ui: &mut Ui, world: &World, entity: Entity, selected: &mut Option<Entity>) {
    let summary = world.components_of(entity).map_or("dead".into(), |components| {
        let names = components.into_iter().filter_map(|id| Some(world.type_info(id)?.name));
        names.collect::<Vec<_>>().join(", ")
    });
    let text =
        (RichText::new(entity.to_string()).monospace(), RichText::new(summary).atom_shrink(true));
    if ui.add(Button::selectable(*selected == Some(entity), text).truncate()).clicked() {
        *selected = Some(entity);
    }
}
