//! Values that travel one at a time, in packets.

use super::expect::Run;
use super::{Decoder, Encoder};
use crate::component::Parser;
use crate::input::{Checks, Error, Input};
use crate::support::Values;

/// Appends the value that has this shape and stands at the start of `data`, and passes it.
#[inline(always)]
pub(crate) fn read_lone(
    parser: &Parser,
    shape: &str,
    data: &mut &[u8],
    values: &mut Values,
) -> Result<(), Error> {
    let run = Run { shapes: &[shape], rows: &[0], data, by_name: false };
    let (unread, left) = (parser.read_run)(&run, values);
    *data = &data[data.len() - left..];
    if unread == 0 { Ok(()) } else { read_with_care(parser, shape, data, values) }
}

#[inline(never)]
fn read_with_care(
    parser: &Parser,
    shape: &str,
    data: &mut &[u8],
    values: &mut Values,
) -> Result<(), Error> {
    let (mut decoder, mut checks) = (Decoder::of_row(shape, data), Checks::default());
    checks.is_human_readable = true;
    (parser.read)(Input { source: &mut decoder, checks: &mut checks }, values)?;
    *data = &data[data.len() - decoder.end_row_among_others()?..];
    Ok(())
}

impl Encoder {
    /// The shape and the data of the value that `write` appends. It forgets the one before.
    #[inline(always)]
    pub fn lone(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(&str, &[u8]), Error> {
        /// Lists of many lengths have as many shapes.
        const MOST_SHAPES: usize = 16;
        if self.column.shapes.len() > MOST_SHAPES {
            *self = Self::default();
        }
        // One row stays, so that the next is compared with its shape.
        self.column.rows.truncate(1);
        self.column.data.clear();
        write(self).inspect_err(|_| *self = Self::default())?;
        Ok((&self.column.shapes[self.position], &self.column.data))
    }
}
