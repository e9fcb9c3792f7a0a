//! Proves that a column will load, by reading it back.
//!
//! What a format does to a value depends on the value's shape alone, so one row of each shape is
//! tried. Only where it can depend on more are all the rows tried.

use super::codec;
use crate::binary::{Encoded, Encoder};
use crate::component::{Codec, Collector, ComponentInfo, Input};
use crate::save::SaveError;
use crate::save::columns::on_thread_of;
use crate::support::{NamedThreads, Slices};
use std::iter::once;
use std::ops::Range;

pub(super) type Failure = Box<dyn std::error::Error>;

/// A column, on the thread where its values live.
pub(super) struct Trial<'a> {
    pub codec: &'static Codec,
    pub values: &'a Slices<'a>,
    pub whole: Encoder,
}

impl<'a> Trial<'a> {
    /// Gives `conduct` the trial of a column, on the thread where that lives.
    pub fn run<R: Send>(
        info: &ComponentInfo,
        threads: &NamedThreads,
        values: &'a Slices<'a>,
        conduct: impl FnOnce(Self) -> Result<R, Failure> + Send,
    ) -> Result<R, SaveError> {
        let codec = codec(info);
        let outcome = on_thread_of(info, threads, values, |values| {
            let trial = encode(codec, values, once(0..values.len())).map(|whole| Self {
                codec,
                values,
                whole,
            });
            trial.and_then(conduct).map_err(|why| why.to_string())
        });
        outcome.map_err(|why| SaveError::Unsavable { name: info.saved_name().into(), why })
    }

    /// One row of each shape.
    pub fn samples(&self) -> Result<Encoded, Failure> {
        let rows = self.whole.first_rows.iter().map(|&row| row..row + 1);
        Ok(encode(self.codec, self.values, rows)?.column)
    }

    /// Whether the type [probes](crate::binary::Decoder::probed).
    pub fn probes(&self) -> Result<bool, Failure> {
        self.decode(&self.samples()?).map(|(_, probed)| probed)
    }

    fn decode(&self, encoded: &Encoded) -> Result<(Box<dyn Collector>, bool), Failure> {
        let (mut copies, mut decoder) = ((self.codec.collector)(0), encoded.decoder());
        copies.read(Input::Binary(&mut decoder)).map_err(unreadable)?;
        Ok((copies, decoder.probed))
    }

    /// Passes if the encoding loads as it was, and says whether the type probes.
    pub fn try_encoded(&self) -> Result<bool, Failure> {
        let probes = self.probes()?;
        if probes && !self.is_same(&self.whole.column, self.decode(&self.whole.column)?.0)? {
            return Err(CHANGED.into());
        }
        Ok(probes)
    }

    pub fn is_same(&self, original: &Encoded, copies: Box<dyn Collector>) -> Result<bool, Failure> {
        let copies = copies.finish();
        let copy = encode(self.codec, &Slices::of(&copies), once(0..copies.len()))?.column;
        let digest = |column: &Encoded| column.summary().map(|summary| summary.digest);
        Ok(copy == *original || digest(&copy)? == digest(original)?)
    }
}

pub(super) fn encode(
    codec: &Codec,
    values: &Slices<'_>,
    rows: impl IntoIterator<Item = Range<usize>>,
) -> Result<Encoder, Failure> {
    let mut encoder = Encoder::default();
    for (slice, rows) in rows.into_iter().flat_map(|rows| values.parts(rows)) {
        (codec.encode)(slice, rows, &mut encoder)?;
    }
    Ok(encoder)
}

const CHANGED: &str = "its `Deserialize` gives another value than its `Serialize` was given. Check \
                       that no variant of an `untagged` enum also fits an earlier one";

pub(super) fn unreadable(error: Failure) -> Failure {
    format!("it would not load again ({error})").into()
}
