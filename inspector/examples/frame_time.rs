//! Times the inspector's frames in a world of a million entities, without painting them:
//! `cargo run --release -p keyed-ecs-egui --example frame_time`.

use ecs::prelude::*;
use ecs_egui::Inspector;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use serde::{Deserialize, Serialize};
use std::time::Instant;

const ENTITIES: u32 = 1_000_000;

#[derive(Component, Serialize, Deserialize)]
#[component(save)]
#[index(sorted)]
struct Level(u32);

#[derive(Component)]
#[component(sparse)]
#[relation]
struct Follows(Entity);

#[derive(Resource, Serialize, Deserialize)]
#[resource(save)]
struct Heights(Vec<u32>);

fn world() -> World {
    let mut world = World::new();
    let root = world.spawn(Level(1));
    let mut others = world.spawn_batch((1..ENTITIES).map(|own| Level(own % 2))).to_vec();
    for &follower in others.iter().step_by(3) {
        world.insert(follower, Follows(root)).unwrap();
    }
    others.truncate(others.len() / 2);
    others.into_iter().for_each(|child| world.set_parent(child, root).unwrap());
    world.insert_resource(Heights((0..ENTITIES).collect()));
    world.add_systems(|_: Lookup<Level>, _: Lookup<Follows>| {});
    world.tick().unwrap();
    world
}

fn main() {
    let inspect = |ui: &mut egui::Ui, world: &mut World| _ = Inspector::default().ui(ui, world);
    let mut window = Harness::builder().with_size([500.0, 900.0]).build_ui_state(inspect, world());
    println!("{:44}{:>10}{:>10}{:>10}", "view, in ms", "click", "median", "slowest");
    for (view, label) in [
        ("entities", "Entities"),
        ("  one selected", "1v1 Level"),
        ("  with its 500,000 children open", "Children of 1v1"),
        ("resources", "Resources"),
        ("  one of a million numbers open", "Heights"),
        ("indexes", "Indexes"),
        ("  one open", "Level:"),
        ("  500,000 found", "Search"),
        ("schedules", "Schedules"),
    ] {
        window.get_all_by_label_contains(label).next().expect(label).click();
        let frame = |_| {
            let start = Instant::now();
            window.step();
            start.elapsed().as_secs_f64() * 1e3
        };
        let mut times = Vec::from_iter((0..100).map(frame));
        let click = times.drain(..2).fold(0.0, f64::max);
        times.sort_by(f64::total_cmp);
        let (median, slowest) = (times[times.len() / 2], times[times.len() - 1]);
        println!("{view:44}{click:10.2}{median:10.2}{slowest:10.2}");
    }
}
