//! The tab of the schedules: their stages, and each system's last time.

use crate::text::hint;
use ecs::{Schedule, World};
use egui::{CollapsingHeader, Grid, ScrollArea, Ui};
use std::time::Duration;

pub fn ui(ui: &mut Ui, world: &mut World) {
    world.time_systems(true);
    ScrollArea::both().id_salt("schedules").auto_shrink(false).show(ui, |ui| {
        for (position, schedule) in world.schedules().iter().enumerate() {
            let times = schedule.items().iter().filter_map(|item| item.last_time);
            let title =
                format!("{}  {}", schedule.name(), time(times.reduce(|sum, time| sum + time)));
            let header = CollapsingHeader::new(title.trim_end())
                .id_salt(position)
                .default_open(position == 0);
            header.show(ui, |ui| stages(ui, schedule));
        }
    });
}

fn stages(ui: &mut Ui, schedule: &Schedule) {
    Grid::new("stages").num_columns(3).striped(true).show(ui, |ui| {
        for (number, stage) in (1..).zip(schedule.stages()) {
            for (position, item) in stage.into_iter().enumerate() {
                hint(ui, if position == 0 { format!("stage {number}") } else { String::new() });
                let name = ui.label(item.to_string());
                for (earlier, reason) in &item.waits {
                    name.clone().on_hover_text(format!(
                        "after {} ({reason})",
                        schedule.items()[*earlier].name
                    ));
                }
                ui.monospace(time(item.last_time));
                ui.end_row();
            }
        }
    });
}

fn time(time: Option<Duration>) -> String {
    time.map_or(String::new(), |time| format!("{:.3} ms", time.as_secs_f64() * 1e3))
}
