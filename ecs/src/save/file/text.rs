//! `Json` and `Ron`. Both spell maps, lists and strings alike, so they differ only in the values.

use super::chunk::checksums;
use super::collector::{Collector, codec};
use super::contents::Contents;
use super::document::Node;
use super::reading::Reading;
use super::summary::Summary;
use super::trial::{Failure, Trial, unreadable};
use crate::component::Codec;
use crate::input::Foreign;
use crate::save::SaveError;
use crate::support::Values;
use std::io::{self, Read, Write};

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    #[cfg(feature = "json")]
    Json,
    #[cfg(feature = "ron")]
    Ron,
}

/// Values, each spelled on one line.
#[derive(Default)]
pub(super) struct Lines {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Lines {
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].iter().chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.text[start..end])
    }
}

impl Syntax {
    /// The column's text, if that loads as it is from so deep in a file.
    pub fn spell(self, trial: &Trial<'_>, depth: usize) -> Result<Lines, Failure> {
        self.try_lines(trial, depth).map_err(|why| {
            let has_nulls = Summary::of(&trial.encoded).is_ok_and(|summary| summary.nulls > 0);
            let likely = ", and it holds NaN, an infinity or `Some` of an empty value";
            let likely = if has_nulls { likely } else { "" };
            trial.try_encoded().err().unwrap_or_else(|| {
                format!("{why}{likely}. Change the value, or save as `Format::Binary`").into()
            })
        })
    }

    fn try_lines(self, trial: &Trial<'_>, depth: usize) -> Result<Lines, Failure> {
        let (mut lines, mut copies) = (Lines::default(), trial.collector());
        for (values, row) in trial.values.rows(0..trial.values.len()) {
            let start = lines.text.len();
            self.write_value(codec(trial.descriptor), (values, row), &mut lines.text)?;
            lines.ends.push(lines.text.len());
            let line = str::from_utf8(&lines.text[start..])?;
            self.read_value(line, depth, &mut copies).map_err(unreadable)?;
        }
        let copy = trial.encode_copies(&copies.values)?;
        // A difference that `Binary` has too is the type's own choice, such as a field that it resets.
        if copy.has_same_members(&trial.encoded)
            || !trial.try_encoded()? && copy.has_same_members(&trial.reloaded()?)
        {
            return Ok(lines);
        }
        Err("it would load as another value".into())
    }

    fn write_value(
        self,
        codec: &Codec,
        (values, row): (&Values, usize),
        to: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        match self {
            #[cfg(feature = "json")]
            Self::Json => Ok((codec.write_json)(values, row, to)?),
            #[cfg(feature = "ron")]
            Self::Ron => {
                let one_line = ron::ser::PrettyConfig::new().depth_limit(0);
                let line = ron::ser::to_string_pretty((codec.row)(values, row), one_line)?;
                // RON leaves a control character bare in a `char`, where an editor would change it.
                let escape = |line: String, bare: char| {
                    line.replace(&format!("'{bare}'"), &format!("{bare:?}"))
                };
                let bare =
                    std::collections::BTreeSet::from_iter(line.chars().filter(|c| c.is_control()));
                Ok(to.write_all(bare.into_iter().fold(line, escape).as_bytes())?)
            }
        }
    }

    #[cfg_attr(not(feature = "json"), allow(unused_variables))]
    fn read_value(self, line: &str, depth: usize, into: &mut Collector<'_>) -> Result<(), Failure> {
        match self {
            #[cfg(feature = "json")]
            Self::Json => {
                /// serde_json reads fewer levels than this, the file's own included.
                const LEVELS: usize = 128;
                if line.len() >= LEVELS && depth + line.matches(['[', '{']).count() >= LEVELS {
                    let nested = ["[".repeat(depth), line.into(), "]".repeat(depth)].concat();
                    serde_json::from_str::<serde_json::Value>(&nested)?;
                }
                let mut from = serde_json::Deserializer::from_str(line);
                into.read(&mut Foreign::new(&mut from))?;
                Ok(from.end()?)
            }
            #[cfg(feature = "ron")]
            Self::Ron => {
                let mut from = ron::Deserializer::from_str(line)?;
                into.read(&mut Foreign::new(&mut from))?;
                Ok(from.end()?)
            }
        }
    }

    pub fn write(self, document: &Node<impl Print>, to: &mut dyn Write) -> io::Result<()> {
        let mut printer =
            Printer { syntax: self, to: io::BufWriter::with_capacity(1 << 16, to), depth: 0 };
        printer.node(document)?;
        printer.to.write_all(b"\n")?;
        printer.to.flush()
    }

    /// Writes a file that must not be edited.
    pub fn write_sealed(
        self,
        body: (&'static str, Node<Lines>),
        to: &mut dyn Write,
    ) -> io::Result<()> {
        let mut text = Vec::new();
        self.write(&Node::file([("checksum", Node::Number(0)), body]), &mut text)?;
        let text = String::from_utf8(text).map_err(io::Error::other)?;
        let line = format!("\"checksum\": {}", checksums(&text).1);
        to.write_all(text.replacen("\"checksum\": 0", &line, 1).as_bytes())?;
        to.flush()
    }

    pub fn parse(self, reading: &Reading<'_>, text: &str) -> Result<Contents, SaveError> {
        match self {
            #[cfg(feature = "json")]
            Self::Json => {
                let mut from = serde_json::Deserializer::from_str(text);
                let contents =
                    Contents::read(reading, &mut from).and_then(|all| from.end().map(|()| all));
                contents.map_err(|error| reading.explain(error))
            }
            #[cfg(feature = "ron")]
            Self::Ron => {
                let explain = |error: ron::de::SpannedError| {
                    let (what, ron::de::Position { line, col }) = (error.code, error.span.end);
                    reading.explain(format_args!("{what} at line {line} column {col}"))
                };
                // A value was tried alone, under the default limit of 128. The file has up to eight
                // levels around it, and RON counts each as up to three.
                let options = ron::Options::default().with_recursion_limit(128 + 8 * 3);
                let from = ron::Deserializer::from_str_with_options(text, &options);
                let mut from = from.map_err(explain)?;
                let contents =
                    Contents::read(reading, &mut from).and_then(|all| from.end().map(|()| all));
                contents.map_err(|error| explain(from.span_error(error)))
            }
        }
    }
}

pub(super) fn read(from: &mut dyn Read) -> Result<String, SaveError> {
    let mut bytes = Vec::new();
    from.read_to_end(&mut bytes).map_err(SaveError::io)?;
    let text = match String::from_utf8(bytes) {
        Ok(text) if !text.starts_with('\u{feff}') => text,
        other => decode(&other.map_or_else(|error| error.into_bytes(), String::into_bytes))?,
    };
    // The parsers count lines, and end comments, only at a line feed.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// It follows a byte order mark, to UTF-16 too.
fn decode(bytes: &[u8]) -> Result<String, SaveError> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if has_errors {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        return Err(SaveError::Format(format!(
            "the file is not Unicode text at line {}: save it as UTF-8, or load it in the format \
             that it has",
            before.split('\n').count()
        )));
    }
    Ok(text.into_owned())
}

/// What a document has in place of a type's values.
pub(super) trait Print {
    fn print(&self, printer: &mut Printer<'_>) -> io::Result<()>;
}

impl Print for Lines {
    fn print(&self, printer: &mut Printer<'_>) -> io::Result<()> {
        printer.block(*b"[]", self.iter(), |printer, line| printer.to.write_all(line))
    }
}

/// One value.
impl Print for Vec<u8> {
    fn print(&self, printer: &mut Printer<'_>) -> io::Result<()> {
        printer.to.write_all(self)
    }
}

pub(super) struct Printer<'a> {
    syntax: Syntax,
    to: io::BufWriter<&'a mut dyn Write>,
    depth: usize,
}

impl Printer<'_> {
    fn node(&mut self, node: &Node<impl Print>) -> io::Result<()> {
        match node {
            Node::Number(number) => write!(self.to, "{number}"),
            Node::Id(entity) => write!(self.to, "\"{entity}\""),
            Node::Name(name) => self.string(name),
            Node::Ids(runs) => self.block(*b"[]", runs, |this, run| write!(this.to, "\"{run}\"")),
            Node::List(nodes) => self.block(*b"[]", nodes, Self::node),
            Node::Map(entries) => self.block(*b"{}", entries, |this, (key, node)| {
                this.string(key)?;
                this.to.write_all(b": ")?;
                this.node(node)
            }),
            Node::Values(values) => values.print(self),
        }
    }

    /// Puts each item on a line of its own.
    fn block<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl IntoIterator<Item = T>,
        print: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let indent = "  ".repeat(self.depth);
        let (between, mut is_empty) = (format!(",\n{indent}  ").into_bytes(), true);
        self.to.write_all(&[open])?;
        self.depth += 1;
        for item in items {
            self.to.write_all(if is_empty { &between[1..] } else { &between })?;
            print(self, item)?;
            is_empty = false;
        }
        self.depth -= 1;
        if !is_empty {
            write!(self.to, "\n{indent}")?;
        }
        self.to.write_all(&[close])
    }

    fn string(&mut self, text: &str) -> io::Result<()> {
        match self.syntax {
            #[cfg(feature = "json")]
            Syntax::Json => Ok(serde_json::to_writer(&mut self.to, text)?),
            #[cfg(feature = "ron")]
            Syntax::Ron => {
                self.to.write_all(ron::to_string(text).map_err(io::Error::other)?.as_bytes())
            }
        }
    }
}
