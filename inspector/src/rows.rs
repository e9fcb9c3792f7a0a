//! Long lists of entities, of which only the rows in view are drawn.

use ecs::{Disabled, Entity, World};
use egui::{AtomExt, Button, RichText, ScrollArea, Ui};

/// Calls `row` with the position of each row that is in view.
pub fn scroll(ui: &mut Ui, area: ScrollArea, count: usize, mut row: impl FnMut(&mut Ui, usize)) {
    area.show_rows(ui, ui.spacing().interact_size.y, count, |ui, in_view| {
        in_view.for_each(|position| _ = ui.horizontal(|ui| row(ui, position)));
    });
}

/// An entity's id and label, and in brackets how it differs from an ordinary one.
pub fn title(world: &World, entity: Entity) -> String {
    let kinds = [
        (entity.is_transient(), " [transient]"),
        (world.has::<Disabled>(entity), " [disabled]"),
        (world.is_unloaded(entity), " [unloaded]"),
        (!world.contains(entity) && !world.is_unloaded(entity), " [dead]"),
    ];
    let mut title = world.labelled(entity);
    title.extend(kinds.into_iter().filter_map(|(applies, kind)| applies.then_some(kind)));
    title
}

/// An entity's title and the names of its components. A click selects it.
pub fn entity(ui: &mut Ui, world: &World, entity: Entity, selected: &mut Option<Entity>) {
    let components = world.components_of(entity).into_iter().flatten();
    let names: Vec<_> = components.filter_map(|id| Some(world.type_info(id)?.name)).collect();
    let text = (
        RichText::new(title(world, entity)).monospace(),
        RichText::new(names.join(", ")).atom_shrink(true),
    );
    if ui.add(Button::selectable(*selected == Some(entity), text).truncate()).clicked() {
        *selected = Some(entity);
    }
}
