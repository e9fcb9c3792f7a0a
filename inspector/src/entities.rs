//! The tab of the entity tree.

use crate::rows;
use crate::tree::Tree;
use ecs::{Entity, World};
use egui::collapsing_header::paint_default_icon;
use egui::{ComboBox, Role, ScrollArea, Sense, Ui, Vec2, WidgetInfo};

/// Deeper rows are indented no further, so that they stay in view.
const MAX_INDENT: u32 = 12;

#[derive(Default)]
pub struct Entities {
    tree: Tree,
    /// The list scrolls to it, once that is whole.
    sought: Option<Entity>,
}

impl Entities {
    /// Brings an entity's row into view.
    pub fn reveal(&mut self, world: &World, entity: Entity) {
        self.tree.reveal(world, entity);
        self.sought = Some(entity);
    }

    pub fn ui(&mut self, ui: &mut Ui, world: &World, selected: &mut Option<Entity>) {
        let count = self.tree.count();
        ui.horizontal(|ui| self.filter(ui, world));
        let is_whole = self.tree.advance(world);
        if !is_whole || count != self.tree.count() {
            ui.request_repaint();
        }
        let mut toggled = None;
        let mut area = ScrollArea::vertical().id_salt("entities").auto_shrink(false);
        if let Some(sought) = self.sought.take_if(|_| is_whole)
            && let Some(position) = self.tree.rows().iter().position(|row| row.entity == sought)
        {
            let step = ui.spacing().interact_size.y + ui.spacing().item_spacing.y;
            let offset = position as f32 * step - ui.available_height() / 2.0;
            area = area.vertical_scroll_offset(offset.max(0.0));
        }
        rows::scroll(ui, area, self.tree.rows().len(), |ui, position| {
            let row = self.tree.rows()[position];
            ui.add_space(row.depth.min(MAX_INDENT) as f32 * ui.spacing().indent);
            if self.arrow(ui, world, row.entity) {
                toggled = Some(position);
            }
            rows::entity(ui, world, row.entity, selected);
        });
        if let Some(position) = toggled {
            self.tree.toggle(world, position);
        }
    }

    fn filter(&mut self, ui: &mut Ui, world: &World) {
        const ANY: &str = "anything";
        let count = self.tree.count().map_or(String::new(), |count| format!("{count} of "));
        let label = ui.label(format!("{count}{} entities. Show those with", world.len()));
        let known = self.tree.having().and_then(|id| world.type_info(id));
        let mut having = known.as_ref().map(|info| info.id);
        let menu = ComboBox::from_id_salt("having")
            .selected_text(known.map_or(ANY.into(), |info| info.name));
        let menu = menu.show_ui(ui, |ui| {
            let mut components = world.types();
            components.retain(|info| !info.is_resource);
            components.sort_by(|one, other| one.name.cmp(&other.name));
            ui.selectable_value(&mut having, None, ANY);
            for info in components {
                ui.selectable_value(&mut having, Some(info.id), info.name);
            }
        });
        menu.response.labelled_by(label.id);
        self.tree.set_having(having);
    }

    /// The arrow that opens a parent, or room for one. Whether it was clicked.
    fn arrow(&self, ui: &mut Ui, world: &World, entity: Entity) -> bool {
        let size = Vec2::splat(ui.spacing().icon_width);
        if !world.has_children(entity) {
            ui.allocate_space(size);
            return false;
        }
        let (open, arrow) = (self.tree.is_open(entity), ui.allocate_response(size, Sense::click()));
        arrow.widget_info(|| {
            WidgetInfo::labeled(Role::Button, true, format!("Children of {entity}"))
        });
        paint_default_icon(ui, f32::from(open), &arrow);
        arrow.clicked()
    }
}
