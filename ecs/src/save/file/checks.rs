//! Notices a text format of the user's choice that gives back other values than it was given.
//!
//! The file has a digest of each type's values. They may differ for a good reason, an edit or a
//! changed type, so it also has a probe, which shows whether the format is one that could be at
//! fault.

use super::summary::Summary;
use crate::save::SaveError;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub(super) struct Checks {
    probe: Probe,
    /// By heading.
    types: BTreeMap<String, Check>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Check {
    digest: u32,
    has_f64: bool,
}

impl Check {
    fn add(&mut self, column: Summary) {
        self.digest = self.digest.wrapping_add(column.digest as u32);
        self.has_f64 |= column.has_f64;
    }
}

#[derive(Serialize, Deserialize)]
struct Probe {
    /// These two change places in a format that goes by the names of fields.
    #[serde(rename(serialize = "a", deserialize = "b"))]
    first: bool,
    #[serde(rename(serialize = "b", deserialize = "a"))]
    second: bool,
    /// Some formats leave `None` out, or read an empty text as `None`.
    #[serde(default = "Probe::left_out")]
    none: Option<bool>,
    empty: Option<String>,
    /// A parser that is not exact misses some of these. Files hold them, so they may never change.
    floats: [f64; 3],
}

impl Probe {
    const FLOATS: [f64; 3] = [0.20990260277486628, 985.6906946328695, 1.0715660391465826e-75];

    fn left_out() -> Option<bool> {
        Some(true)
    }

    fn is_faithful(&self) -> bool {
        !self.first && self.second && self.none.is_none() && self.empty.as_deref() == Some("")
    }
}

impl Checks {
    pub fn new() -> Self {
        let (empty, floats) = (Some(String::new()), Probe::FLOATS);
        let probe = Probe { first: true, second: false, none: None, empty, floats };
        Self { probe, types: BTreeMap::new() }
    }

    pub fn add(&mut self, heading: String, column: Summary) {
        self.types.entry(heading).or_default().add(column);
    }
}

/// What a load has read through a deserializer that it knows nothing of, by heading.
#[derive(Default)]
pub(super) struct Doubts(BTreeMap<String, Doubt>);

#[derive(Default)]
struct Doubt {
    name: String,
    read: Check,
    /// Which value such a type makes of a text is up to the deserializer.
    asks_for_any: bool,
}

impl Doubts {
    pub fn add(&mut self, heading: &str, name: &str, column: Summary, asks_for_any: bool) {
        let doubt = self.0.entry(heading.into()).or_default();
        doubt.name = name.into();
        doubt.read.add(column);
        doubt.asks_for_any |= asks_for_any;
    }

    /// A file without checks is from `save_as`, or its editor took them out.
    pub fn settle(self, checks: Option<Checks>) -> Result<(), SaveError> {
        let probe = checks.as_ref().map(|checks| &checks.probe);
        let is_faithful = probe.is_none_or(Probe::is_faithful);
        let exact_floats =
            probe.map_or(cfg!(feature = "json"), |probe| probe.floats == Probe::FLOATS);
        for (heading, Doubt { name, read, asks_for_any }) in self.0 {
            let saved = checks.as_ref().and_then(|checks| checks.types.get(&heading));
            let why = if saved.is_some_and(|saved| saved.digest == read.digest) {
                continue;
            } else if !exact_floats && saved.unwrap_or(&read).has_f64 {
                "this deserializer may round floats. Load the file with `load_as`, or turn on \
                 serde_json's feature `float_roundtrip`"
            } else if asks_for_any {
                "not every deserializer reads a type with `untagged`, `tag` or `flatten` as it was \
                 written. Load the file with `load_as`"
            } else if !is_faithful {
                "they differ from those that were saved, and this format may be the cause. If the \
                 type or the file was changed on purpose, take `checks` out of the file"
            } else {
                continue;
            };
            return Err(SaveError::unreadable(&name, why));
        }
        Ok(())
    }
}
