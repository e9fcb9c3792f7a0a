//! Proves that a column will load, by reading back every row.

use super::collector::{Collector, Strictness, codec};
use crate::binary::{Encoded, Encoder};
use crate::component::{ComponentInfo, Descriptor, on_thread_of};
use crate::entity::Entity;
use crate::save::SaveError;
use crate::support::{NamedThreads, Slices, Values};
use std::ops::Range;

pub(super) type Failure = Box<dyn std::error::Error>;

/// A column, on the thread where its values live.
pub(super) struct Trial<'a> {
    name: &'a str,
    pub descriptor: &'a Descriptor,
    pub values: &'a Slices<'a>,
    pub encoded: Encoded,
}

impl<'a> Trial<'a> {
    /// Gives `conduct` the trial of a column, on the thread where that lives.
    pub fn run<R: Send>(
        info: &'a ComponentInfo,
        threads: &NamedThreads,
        values: &'a Slices<'a>,
        conduct: impl FnOnce(Self) -> Result<R, Failure> + Send,
    ) -> Result<R, SaveError> {
        let (name, descriptor) = (info.saved_name(), &info.descriptor);
        let outcome = on_thread_of(info, threads, values, |values| {
            let encoded = Entity::for_elsewhere(|| encode(descriptor, values, 0..values.len()));
            let trial = encoded.map(|encoded| Self { name, descriptor, values, encoded });
            trial.and_then(conduct).map_err(|why| why.to_string())
        });
        outcome.map_err(|why| SaveError::Unsavable { name: name.into(), why })
    }

    pub fn collector(&self) -> Collector<'a> {
        Collector::new(self.name, self.descriptor, self.descriptor.was.len(), Strictness::Exact)
    }

    fn decode(&self, keeps: bool) -> Result<Collector<'a>, Failure> {
        let mut copies = self.collector();
        copies.keeps = keeps;
        copies.read_encoded(&mut self.encoded.decoder()).map_err(unreadable)?;
        Ok(copies)
    }

    /// Passes if the encoding loads. It says whether the type asks what comes next, as such a type
    /// can also load as another value.
    pub fn try_encoded(&self) -> Result<bool, Failure> {
        let Collector { asked_for_any, may_differ, .. } = self.decode(false)?;
        if may_differ && !self.reloaded()?.has_same_members(&self.encoded) {
            return Err(CHANGED.into());
        }
        Ok(asked_for_any)
    }

    /// What the encoding loads as.
    pub fn reloaded(&self) -> Result<Encoded, Failure> {
        self.encode_copies(&self.decode(true)?.values)
    }

    pub fn encode_copies(&self, copies: &Values) -> Result<Encoded, Failure> {
        encode(self.descriptor, &Slices::of(copies), 0..copies.len())
    }
}

pub(super) fn encode(
    descriptor: &Descriptor,
    values: &Slices<'_>,
    rows: Range<usize>,
) -> Result<Encoded, Failure> {
    let mut encoder = Encoder::default();
    for (slice, rows) in values.parts(rows) {
        (codec(descriptor).encode)(slice, rows, &mut encoder)?;
    }
    Ok(encoder.finish())
}

const CHANGED: &str = "its `Deserialize` gives another value than its `Serialize` was given. Check \
                       that no variant of an `untagged` enum also fits an earlier one";

pub(super) fn unreadable(error: impl std::fmt::Display) -> Failure {
    format!("it would not load again ({error})").into()
}
