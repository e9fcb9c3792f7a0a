//! The printed schedule, and tracing spans.

use super::in_new_process;
use crate::common::*;
use ecs::prelude::*;
use tracing::span::{Attributes, Id, Record};

fn walk(_: &mut A) {}
fn age(_: &mut B, _: Commands) {}
fn draw(_: Lookup<SortedA>) {}
fn breed(_: Commands) {}
fn tidy(_: &mut World) {}

fn scheduled() -> World {
    let (mut world, _) = world_of([(A(0), B(0))]);
    world.add_systems((walk, age, draw, breed, SyncPoint, tidy));
    world
}

#[test]
fn the_schedule_shows_what_runs_together_and_what_forces_each_order() {
    let expected = [
        "stage 1",
        "  walk",
        "  age",
        "stage 2",
        "  draw, after walk (`A`)",
        "  breed, after age (`Commands`)",
        "stage 3",
        "  sync point, after draw (commands are applied), after breed (commands are applied)",
        "stage 4",
        "  tidy, after sync point (`&mut World`)",
    ];
    assert_eq!(list(scheduled().schedule().to_string().lines()), expected);
}

#[test]
fn the_schedule_is_also_a_graph() {
    let dot = scheduled().schedule().to_dot();
    assert!(dot.starts_with("digraph schedule {\n") && dot.ends_with("}\n"));
    let first_stage = r#"{ rank=same; n0 [label="walk"]; n1 [label="age"]; }"#;
    assert_mentions(&dot, &[first_stage, r#"n0 -> n2 [label="`A`"];"#]);
    assert_eq!(dot.matches(" -> ").count(), 5);
}

#[schedule]
struct Physics;
#[schedule]
struct Motion;
#[schedule(transient)]
struct Draw;

fn nested() -> World {
    fn unpaused(_: Query<&A>) -> bool {
        true
    }
    let (mut world, _) = world_of([(A(0), B(0))]);
    world.add_systems((Physics.run_if(unpaused), breed));
    world.add_systems_to(Physics, (Motion, age));
    world.add_systems_to(Motion, walk);
    world.add_systems_to(Draw, (draw, |_: &World| {}));
    world
}

#[test]
fn the_schedule_shows_nesting_and_conditions() {
    let expected = [
        "stage 1",
        "  unpaused?",
        "  Physics > Motion > walk, if unpaused",
        "  Physics > age, if unpaused",
        "stage 2",
        "  breed, after age (`Commands`)",
    ];
    assert_eq!(list(nested().schedule().to_string().lines()), expected);
    assert_eq!(nested().schedule_of(Physics).to_string(), "stage 1\n  Motion > walk\n  age\n");
}

#[test]
fn all_schedules_are_listed_with_times_once_those_are_asked_for() {
    let timed = |world: &World| {
        let items = world.schedules().into_iter().flat_map(|own| own.items().to_vec());
        items.filter(|item| item.last_time.is_some()).count()
    };
    for threads in [1, 2] {
        let mut world = nested();
        world.set_threads(threads);
        let all = world.schedules();
        let names = list(all.iter().map(|own| (own.name(), own.is_transient())));
        assert_eq!(names, [("Tick", false), ("Physics", false), ("Motion", false), ("Draw", true)]);
        world.run(Draw).unwrap();
        assert_eq!(timed(&world), 0);
        world.time_systems(true);
        world.tick().unwrap();
        assert_eq!(timed(&world), 4 + 2 + 1);
        world.run(Draw).unwrap();
        assert_eq!(timed(&world), 4 + 2 + 1 + 2);
        world.time_systems(false);
        assert_eq!(timed(&world), 0);
    }
}

#[test]
fn a_system_can_read_the_schedule_that_it_is_in() {
    let mut world = scheduled();
    world.add_systems(|world: &World| assert_eq!(world.schedule().items().len(), 7));
    world.tick().unwrap();
}

/// Notes the last path segment in each new span's field.
struct Spans(Log);

impl tracing::Subscriber for Spans {
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        span.record(&mut |_: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            let path = format!("{value:?}").replace('"', "");
            let name = path.rsplit("::").next().unwrap();
            self.0.clone().note(format!("{} {name}", span.metadata().name()));
        });
        Id::from_u64(1)
    }

    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn each_system_and_each_upkeep_has_a_span() {
    // The subscriber is global, so as to hear the workers. Other tests must not reach it.
    let trace = || {
        let log = Log::default();
        tracing::subscriber::set_global_default(Spans(log.clone())).unwrap();
        scheduled().tick().unwrap();
        sorted(log.take()).join(", ")
    };
    let test = "scheduler::reports::each_system_and_each_upkeep_has_a_span";
    if let Some(spans) = in_new_process(test, trace) {
        let systems = "system age, system breed, system draw, system tidy, system walk";
        assert_eq!(spans, format!("index upkeep SortedA, {systems}"));
    }
}
