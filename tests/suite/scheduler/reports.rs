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
