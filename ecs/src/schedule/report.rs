//! A schedule's stages, for people and inspectors to read.

use super::call::ItemKind;
use std::fmt::{self, Write};
use std::time::Duration;

/// What runs beside what in a schedule or a tick, and what forces each order. It prints as text.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub(crate) name: String,
    pub(crate) transient: bool,
    pub(crate) items: Vec<ScheduleItem>,
}

/// A system, a condition or a sync point. It prints as its name, behind the schedules that it
/// stands in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScheduleItem {
    /// Where it is among [`Schedule::items`].
    pub position: usize,
    /// The function's, without module paths.
    pub name: String,
    /// What it is.
    pub kind: ItemKind,
    /// The nested schedules that it stands in, outermost first.
    pub within: Vec<String>,
    /// The position of the innermost condition that it is under.
    pub condition: Option<usize>,
    /// The same in words, with the conditions that it is joined to, as in `awake and (not hungry)`.
    pub only_if: Option<String>,
    /// Counted from 0.
    pub stage: usize,
    /// The positions of the items of the stage before that it waits for, and why.
    pub waits: Vec<(usize, String)>,
    /// How long its last call took, once [`time_systems`](crate::World::time_systems) is on.
    pub last_time: Option<Duration>,
}

impl Schedule {
    /// The name of its type, or `Tick`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is marked `transient`.
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// In the order given, with those of nested schedules in their place.
    pub fn items(&self) -> &[ScheduleItem] {
        &self.items
    }

    /// The same by stage. The systems of one stage may run at the same time.
    pub fn stages(&self) -> Vec<Vec<&ScheduleItem>> {
        let mut stages = Vec::new();
        for item in &self.items {
            stages.resize_with(stages.len().max(item.stage + 1), Vec::new);
            stages[item.stage].push(item);
        }
        stages
    }

    /// The stages as a graph in Graphviz's DOT language, a stage to a row.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph schedule {\n  node [shape=box];\n");
        for stage in self.stages() {
            dot += "  { rank=same;";
            for item in stage {
                _ = write!(dot, " n{} [label={}];", item.position, quoted(&item.to_string()));
            }
            dot += " }\n";
        }
        for item in &self.items {
            let later = item.position;
            if let Some(condition) = item.condition {
                _ = writeln!(dot, "  n{condition} -> n{later} [style=dashed];");
            }
            for (earlier, reason) in &item.waits {
                _ = writeln!(dot, "  n{earlier} -> n{later} [label={}];", quoted(reason));
            }
        }
        dot + "}\n"
    }
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        _ = match letter {
            '\\' | '"' => write!(quoted, "\\{letter}"),
            '&' => write!(quoted, "&amp;"),
            _ => write!(quoted, "{letter}"),
        };
    }
    quoted + "\""
}

impl fmt::Display for ScheduleItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.within.iter().try_for_each(|schedule| write!(f, "{schedule} > "))?;
        write!(f, "{}{}", self.name, if self.kind == ItemKind::Condition { "?" } else { "" })
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, stage) in (1..).zip(self.stages()) {
            writeln!(f, "stage {number}")?;
            for item in stage {
                write!(f, "  {item}")?;
                if let Some(condition) = &item.only_if {
                    write!(f, ", if {condition}")?;
                }
                for (earlier, reason) in &item.waits {
                    write!(f, ", after {} ({reason})", self.items[*earlier].name)?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
