//! Proves that a column will load, by reading it back.
//!
//! What a format does to a value depends on the value's shape alone, so one row of each shape is
//! tried. Only where it can depend on more are all the rows tried.

use crate::binary::{Encoded, Encoder};
use crate::component::{Codec, Collector, Input};
use crate::support::Values;
use std::ops::Range;

pub(super) type Failure = Box<dyn std::error::Error>;

/// A column, on the thread where its values live.
pub(super) struct Trial<'a> {
    pub codec: &'static Codec,
    pub values: &'a Values,
    pub whole: Encoder,
}

impl<'a> Trial<'a> {
    pub fn new(codec: &'static Codec, values: &'a Values) -> Result<Self, Failure> {
        let mut whole = Encoder::default();
        (codec.encode)(values, 0..values.len(), &mut whole)?;
        Ok(Self { codec, values, whole })
    }

    pub fn encode(&self, rows: impl Iterator<Item = Range<usize>>) -> Result<Encoded, Failure> {
        let mut encoder = Encoder::default();
        for rows in rows {
            (self.codec.encode)(self.values, rows, &mut encoder)?;
        }
        Ok(encoder.column)
    }

    /// One row of each shape.
    pub fn samples(&self) -> Result<Encoded, Failure> {
        self.encode(self.whole.first_rows.iter().map(|&row| row..row + 1))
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
        let copy = Trial::new(self.codec, &copies)?.whole.column;
        let digest = |column: &Encoded| column.summary().map(|summary| summary.digest);
        Ok(copy == *original || digest(&copy)? == digest(original)?)
    }
}

const CHANGED: &str = "its `Deserialize` gives another value than its `Serialize` was given. Check \
                       that no variant of an `untagged` enum also fits an earlier one";

pub(super) fn unreadable(error: Failure) -> Failure {
    format!("it would not load again ({error})").into()
}
