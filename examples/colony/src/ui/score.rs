//! The line above the map.

use super::draw;
use super::selection::Selected;
use crate::rules::map::{Kind, Roster, Team};
use ecs::prelude::*;
use egui::text::LayoutJob;
use egui::{Align, FontSelection, Label, RichText, Ui};

/// Each colony's strength, with its crystals if they are known. In a layout that wraps, a colony stays whole.
pub fn ui(ui: &mut Ui, world: &World, crystals: [Option<u32>; 2]) {
    let roster = world.lookup::<Roster, Entity>();
    for (team, crystals) in Team::BOTH.into_iter().zip(crystals) {
        let units = roster.find((team, ..Kind::Outpost)).count();
        let outposts = roster.find((team, Kind::Outpost)).count();
        let crystals = crystals.map_or(" in sight".into(), |count| format!("{count:>6} crystals"));
        let mut line = LayoutJob::default();
        for part in [
            RichText::new(format!("{team:?}")).heading().color(draw::color(team)),
            RichText::new(format!("{units:>6} units {outposts:>2} outposts")).monospace(),
            RichText::new(crystals).monospace().color(draw::CRYSTAL),
        ] {
            part.append_to(&mut line, ui.style(), FontSelection::Default, Align::Center);
        }
        ui.add(Label::new(line).extend());
    }
    let selected = world.query_filtered::<Entity, With<Selected>>().len();
    ui.add(Label::new(RichText::new(format!("{selected} selected")).weak()).extend());
}
