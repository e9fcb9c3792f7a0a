//! The formats that have names.

use super::blocks::{self, Blocks, Flavor};
use super::contents::Contents;
use super::document::{Node, Stored};
use super::reading::Reading;
use super::text::Syntax;
use super::trial::{Failure, Trial, encode};
use crate::save::SaveError;
use std::io::{self, BufWriter, Read, Write};

/// How `save_as` writes a file. Each gives back exactly what was saved, or refuses the save.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Small and fast. It holds every serde type, and has checksums.
    Binary,
    /// For people and other programs. It has no NaN or infinity. Needs the feature `json`.
    #[cfg(feature = "json")]
    Json,
    /// For people. Needs the feature `ron`.
    #[cfg(feature = "ron")]
    Ron,
}

impl Format {
    fn syntax(self) -> Option<Syntax> {
        match self {
            Self::Binary => None,
            #[cfg(feature = "json")]
            Self::Json => Some(Syntax::Json),
            #[cfg(feature = "ron")]
            Self::Ron => Some(Syntax::Ron),
        }
    }

    /// A column, for a place in the file that has so many lists and maps around each value.
    pub(super) fn store(self, trial: Trial<'_>, depth: usize) -> Result<Stored, Failure> {
        if let Some(syntax) = self.syntax() {
            return syntax.spell_list(&trial, depth).map(Stored::Text);
        }
        trial.try_encoded().map(|_| Stored::Encoded(trial.encoded))
    }

    /// The same for each of its values alone.
    pub(super) fn store_each(self, trial: Trial<'_>, depth: usize) -> Result<Vec<Stored>, Failure> {
        if let Some(syntax) = self.syntax() {
            let mut each = Vec::new();
            syntax.spell(&trial, depth, &mut |line| each.push(Stored::Text(line.into())))?;
            return Ok(each);
        }
        trial.try_encoded()?;
        let alone = |row| encode(trial.descriptor, trial.values, row..row + 1).map(Stored::Encoded);
        (0..trial.values.len()).map(alone).collect()
    }

    pub(super) fn write(self, file: &Node<'_>, to: &mut dyn Write) -> Result<(), SaveError> {
        let written = match self.syntax() {
            Some(syntax) => syntax.write(file, to),
            None => write_binary(file, to),
        };
        written.map_err(SaveError::io)
    }

    pub(super) fn open(self, from: &mut dyn Read) -> Result<File<'_>, SaveError> {
        #[cfg(any(feature = "json", feature = "ron"))]
        if let Some(syntax) = self.syntax() {
            return Ok(File::Text(syntax, super::text::read(from)?));
        }
        Ok(File::Binary(from))
    }
}

/// A file that is yet to be parsed.
pub(super) enum File<'a> {
    Binary(&'a mut dyn Read),
    #[cfg_attr(not(any(feature = "json", feature = "ron")), allow(dead_code))]
    Text(Syntax, String),
}

impl File<'_> {
    pub fn text(&self) -> &str {
        match self {
            Self::Binary(_) => "",
            Self::Text(_, text) => text,
        }
    }

    /// Only a text can be parsed twice.
    pub fn parse(&mut self, reading: Reading<'_>) -> Result<Contents, SaveError> {
        match self {
            Self::Binary(file) => blocks::read(*file, |stream| {
                let from = &mut postcard::Deserializer::from_flavor(Flavor(stream, Vec::new()));
                Contents::read(Reading { stream: Some(stream), ..reading }, from)
            }),
            Self::Text(syntax, text) => syntax.parse(Reading { text, ..reading }),
        }
    }
}

fn write_binary(document: &Node<'_>, to: &mut dyn Write) -> io::Result<()> {
    let mut blocks = Blocks::start(to)?;
    postcard::to_io(document, BufWriter::with_capacity(1 << 16, &mut blocks))
        .expect("lengths are known, and `Blocks` keeps any failure for later")
        .flush()?;
    blocks.finish()?;
    to.flush()
}
