//! `Json` and `Ron`. Both spell maps, lists and strings alike, so they differ only in the values.

use super::collector::{Collector, codec};
use super::contents::Contents;
use super::document::{Node, Stored};
use super::reading::{Map, Reading};
use super::summary::Summary;
use super::trial::{Failure, Trial, unreadable};
use crate::component::Codec;
use crate::input::Foreign;
use crate::save::SaveError;
use crate::support::Values;
use serde::de::DeserializeSeed;
use std::io::{self, Read, Write};

/// Without either feature it has no values.
#[derive(Clone, Copy)]
pub(super) enum Syntax {
    #[cfg(feature = "json")]
    Json,
    #[cfg(feature = "ron")]
    Ron,
}

type Take<'a> = &'a mut dyn FnMut(&[u8]);

impl Syntax {
    /// A list of the column's values, each on a line of its own.
    pub fn spell_list(self, trial: &Trial<'_>, depth: usize) -> Result<Vec<u8>, Failure> {
        let (mut text, indent) = (Vec::new(), line_break(depth));
        self.spell(trial, depth, &mut |line| {
            text.push(if text.is_empty() { b'[' } else { b',' });
            text.extend_from_slice(indent.as_bytes());
            text.extend_from_slice(line);
        })?;
        let end = if text.is_empty() { "[".into() } else { line_break(depth - 1) };
        text.extend(end.bytes().chain(*b"]"));
        Ok(text)
    }

    /// Gives `take` the text of each value. It fails unless all load as they are from so deep in a file.
    pub fn spell(self, trial: &Trial<'_>, depth: usize, take: Take<'_>) -> Result<(), Failure> {
        self.try_lines(trial, depth, take).map_err(|why| {
            let has_nulls = Summary::of(&trial.encoded).is_ok_and(|summary| summary.nulls > 0);
            let likely = ", and it holds NaN, an infinity or `Some` of an empty value";
            let likely = if has_nulls { likely } else { "" };
            trial.try_encoded().err().unwrap_or_else(|| {
                format!("{why}{likely}. Change the value, or save as `Format::Binary`").into()
            })
        })
    }

    fn try_lines(self, trial: &Trial<'_>, depth: usize, take: Take<'_>) -> Result<(), Failure> {
        let (mut line, mut copies) = (Vec::new(), trial.collector());
        copies.values.reserve(trial.values.len());
        for value in trial.values.rows(0..trial.values.len()) {
            line.clear();
            self.write_value(codec(trial.descriptor), value, &mut line)?;
            self.read_value(str::from_utf8(&line)?, depth, &mut copies).map_err(unreadable)?;
            take(&line);
        }
        let copy = trial.encode_copies(&copies.values)?;
        // A difference that `Binary` has too is the type's own choice, such as a field that it resets.
        if copy.has_same_members(&trial.encoded)
            || !trial.try_encoded()? && copy.has_same_members(&trial.reloaded()?)
        {
            return Ok(());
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

    pub fn write(self, document: &Node<'_>, to: &mut dyn Write) -> io::Result<()> {
        let mut printer =
            Printer { syntax: self, to: io::BufWriter::with_capacity(1 << 16, to), depth: 0 };
        printer.node(document)?;
        printer.to.write_all(b"\n")?;
        printer.to.flush()
    }

    pub fn parse(self, reading: Reading<'_>) -> Result<Contents, SaveError> {
        let (text, whole) = (reading.text, Map(&reading, Contents::default()));
        match self {
            #[cfg(feature = "json")]
            Self::Json => {
                let mut from = serde_json::Deserializer::from_str(text);
                let contents =
                    whole.deserialize(&mut from).and_then(|all| from.end().map(|()| all));
                contents.map_err(|error| reading.explain(error))?.settle(reading)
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
                    whole.deserialize(&mut from).and_then(|all| from.end().map(|()| all));
                contents.map_err(|error| explain(from.span_error(error)))?.settle(reading)
            }
        }
    }
}

#[cfg(any(feature = "json", feature = "ron"))]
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
#[cfg(any(feature = "json", feature = "ron"))]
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

fn line_break(depth: usize) -> String {
    "\n".to_owned() + &"  ".repeat(depth)
}

struct Printer<'a> {
    syntax: Syntax,
    to: io::BufWriter<&'a mut dyn Write>,
    depth: usize,
}

impl Printer<'_> {
    fn node(&mut self, node: &Node<'_>) -> io::Result<()> {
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
            Node::Stored(Stored::Text(text)) => self.to.write_all(text),
            _ => unreachable!("a text file has its values as text"),
        }
    }

    /// Puts each item on a line of its own.
    fn block<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: &[T],
        print: impl Fn(&mut Self, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.to.write_all(&[open])?;
        self.depth += 1;
        let indent = line_break(self.depth);
        for (position, item) in items.iter().enumerate() {
            write!(self.to, "{}{indent}", if position == 0 { "" } else { "," })?;
            print(self, item)?;
        }
        self.depth -= 1;
        if !items.is_empty() {
            self.to.write_all(line_break(self.depth).as_bytes())?;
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
