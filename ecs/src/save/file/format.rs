//! The formats that have names.

use super::blocks::{self, Blocks};
use super::contents::Contents;
use super::document::Node;
use super::reading::Reading;
#[cfg(any(feature = "json", feature = "ron"))]
use super::text::Syntax;
use crate::binary::Encoded;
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
    #[cfg(any(feature = "json", feature = "ron"))]
    pub(super) fn syntax(self) -> Option<Syntax> {
        match self {
            Self::Binary => None,
            #[cfg(feature = "json")]
            Self::Json => Some(Syntax::Json),
            #[cfg(feature = "ron")]
            Self::Ron => Some(Syntax::Ron),
        }
    }

    pub(super) fn open(self, from: &mut dyn Read) -> Result<File, SaveError> {
        #[cfg(any(feature = "json", feature = "ron"))]
        if let Some(syntax) = self.syntax() {
            return Ok(File::Text(syntax, super::text::read(from)?));
        }
        blocks::read(from).map(File::Binary)
    }
}

/// A file in memory, yet to be parsed.
pub(super) enum File {
    Binary(Vec<u8>),
    #[cfg(any(feature = "json", feature = "ron"))]
    Text(Syntax, String),
}

impl File {
    pub fn text(&self) -> &str {
        match self {
            Self::Binary(_) => "",
            #[cfg(any(feature = "json", feature = "ron"))]
            Self::Text(_, text) => text,
        }
    }

    pub fn parse(&self, reading: &Reading<'_>) -> Result<Contents, SaveError> {
        match self {
            Self::Binary(bytes) => {
                let contents =
                    Contents::read(reading, &mut postcard::Deserializer::from_bytes(bytes));
                contents.map_err(|error| reading.explain(error))
            }
            #[cfg(any(feature = "json", feature = "ron"))]
            Self::Text(syntax, text) => syntax.parse(reading, text),
        }
    }
}

pub(super) fn write_binary(document: &Node<Encoded>, to: &mut dyn Write) -> io::Result<()> {
    let mut blocks = Blocks::start(to)?;
    postcard::to_io(document, BufWriter::with_capacity(1 << 16, &mut blocks))
        .expect("lengths are known, and `Blocks` keeps any failure for later")
        .flush()?;
    blocks.finish()?;
    to.flush()
}
