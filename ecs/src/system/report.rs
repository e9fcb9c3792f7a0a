//! The tick's stages, for people to read.

use super::scheduler::lock;
use super::stages::{Contested, Stages};
use super::step::{Entry, Step};
use crate::world::World;
use std::fmt::{self, Write};

/// What runs beside what in a tick, and what forces each order. It prints as text.
#[derive(Clone, Debug)]
pub struct Schedule {
    nodes: Vec<Node>,
}

/// A system or a sync point.
#[derive(Clone, Debug)]
struct Node {
    name: String,
    stage: usize,
    /// The nodes of the stage before that it waits for, and why.
    waits: Vec<(usize, String)>,
}

impl World {
    /// How a [`tick`](Self::tick) would be split into stages, with the archetypes that exist now.
    /// The systems of one stage may run at the same time. During a tick, it is empty.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Pos(f32);
    /// fn walk(pos: &mut Pos) {}
    /// fn draw(pos: &Pos) {}
    ///
    /// let mut world = World::new();
    /// world.spawn(Pos(0.0));
    /// world.add_systems((walk, draw));
    /// assert_eq!(
    ///     world.schedule().to_string(),
    ///     "stage 1\n  walk\nstage 2\n  draw, after walk (`Pos`)\n",
    /// );
    /// ```
    pub fn schedule(&self) -> Schedule {
        let mut schedule = Schedule { nodes: Vec::new() };
        let Some(added) = lock(&self.scheduler.added) else { return schedule };
        let mut segment = Vec::new();
        for entry in added.iter().chain(&self.scheduler.pending) {
            let (name, reason) = match entry {
                Entry::System(step) if !step.info.exclusive => {
                    segment.push(step);
                    continue;
                }
                Entry::System(step) => (name(step), "`&mut World`"),
                Entry::SyncPoint => ("sync point".into(), "commands are applied"),
            };
            schedule.add_segment(self, &std::mem::take(&mut segment));
            let stage = schedule.next_stage();
            let before =
                schedule.nodes.iter().enumerate().filter(|(_, node)| node.stage + 1 == stage);
            let waits = before.map(|(node, _)| (node, reason.into())).collect();
            schedule.nodes.push(Node { name, stage, waits });
        }
        schedule.add_segment(self, &segment);
        schedule
    }
}

fn name(step: &Step) -> String {
    let path = (step.info.name)();
    match path.strip_suffix("::{{closure}}") {
        Some(function) => format!("closure in {}", disqualified::ShortName(function)),
        None => disqualified::ShortName(path).to_string(),
    }
}

impl Schedule {
    fn next_stage(&self) -> usize {
        self.nodes.iter().map(|node| node.stage + 1).max().unwrap_or(0)
    }

    fn add_segment(&mut self, world: &World, steps: &[&Step]) {
        let first_node = self.nodes.len();
        let first_stage = self.next_stage();
        let mut waits = Vec::new();
        let data = &world.shared.data;
        let stages = Stages::assign(steps, &world.scheduler.states, data, |later, earlier, why| {
            waits.push((later, earlier, why))
        });
        for (step, stage) in steps.iter().zip(&stages) {
            let barrier = first_node
                .checked_sub(1)
                .filter(|_| *stage == 0)
                .map(|node| (node, "it runs alone".into()));
            self.nodes.push(Node {
                name: name(step),
                stage: first_stage + stage,
                waits: barrier.into_iter().collect(),
            });
        }
        waits.retain(|wait| {
            stages[wait.0] == stages[wait.1] + 1 && !matches!(wait.2, Contested::Index(_))
        });
        waits.sort_by_key(|wait| (wait.0, wait.1));
        waits.dedup_by_key(|wait| (wait.0, wait.1));
        for (later, earlier, contested) in waits {
            let reason = match contested {
                Contested::Column(component, _) | Contested::Marks(component) => {
                    format!("`{}`", data.storage.components.info(component).name)
                }
                Contested::Events(channel) => {
                    format!("events of `{}`", world.shared.events.name(channel))
                }
                _ => "`Commands`".into(),
            };
            self.nodes[first_node + later].waits.push((first_node + earlier, reason));
        }
    }

    fn stages(&self) -> Vec<Vec<(usize, &Node)>> {
        let mut stages = vec![Vec::new(); self.next_stage()];
        self.nodes.iter().enumerate().for_each(|node| stages[node.1.stage].push(node));
        stages
    }

    /// The same as a graph in Graphviz's DOT language, a stage to a row.
    pub fn to_dot(&self) -> String {
        let quoted = |text: &str| {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
        };
        let mut dot = String::from("digraph schedule {\n  node [shape=box];\n");
        for stage in self.stages() {
            let nodes: String = stage
                .into_iter()
                .map(|(number, node)| format!(" n{number} [label={}];", quoted(&node.name)))
                .collect();
            _ = writeln!(dot, "  {{ rank=same;{nodes} }}");
        }
        for (later, node) in self.nodes.iter().enumerate() {
            for (earlier, reason) in &node.waits {
                _ = writeln!(dot, "  n{earlier} -> n{later} [label={}];", quoted(reason));
            }
        }
        dot + "}\n"
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, stage) in (1..).zip(self.stages()) {
            writeln!(f, "stage {number}")?;
            for (_, node) in stage {
                write!(f, "  {}", node.name)?;
                for (earlier, reason) in &node.waits {
                    write!(f, ", after {} ({reason})", self.nodes[*earlier].name)?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
