//! `Json` and `Ron`. Both spell maps, lists and strings alike, so they differ only in the values.

use super::contents::Contents;
use super::document::Node;
use super::reading::Reading;
use super::trial::{Failure, Trial, unreadable};
use crate::component::{Codec, Collector, Input};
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

/// Both crates read 128 levels, and the file's own lists and maps take some.
const MAX_DEPTH: usize = 120;

impl Syntax {
    /// Passes if the column's text loads as it is.
    pub fn try_text(self, trial: &Trial<'_>) -> Result<(), Failure> {
        self.read_back(trial).map_err(|why| match trial.try_encoded() {
            Ok(_) => format!("{why}. Change the value, or save as `Format::Binary`").into(),
            Err(_) => why,
        })
    }

    /// Appends a value, on one line.
    pub fn spell(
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

    fn read_back(self, trial: &Trial<'_>) -> Result<(), Failure> {
        let Trial { codec, values, whole } = trial;
        let (probes, samples) = (trial.probes().unwrap_or(true), trial.samples()?);
        let summary = samples.summary()?;
        if summary.depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep").into());
        }
        let (mut copies, mut line) = ((codec.collector)(0), Vec::new());
        let mut copy = |row| {
            line.clear();
            values.rows(row..row + 1).try_for_each(|row| self.spell(codec, row, &mut line))?;
            self.read_line(&line, &mut *copies).map_err(unreadable)
        };
        let (copied, original) = match probes || whole.non_finite {
            true => ((0..values.len()).try_for_each(&mut copy), &whole.column),
            false => (whole.first_rows.iter().copied().try_for_each(copy), &samples),
        };
        // Where the format cannot be at fault, a difference is the type's own choice.
        let has_nulls = summary.nulls > 0 || whole.non_finite;
        let same =
            copied.and_then(|()| Ok(!(probes || has_nulls) || trial.is_same(original, copies)?));
        let why = match same {
            Ok(true) => return Ok(()),
            Ok(false) => "it would load as another value".into(),
            Err(why) => why.to_string(),
        };
        let likely = ", and it holds NaN, an infinity or `Some` of an empty value";
        Err((why + if has_nulls { likely } else { "" }).into())
    }

    fn read_line(self, line: &[u8], into: &mut dyn Collector) -> Result<(), Failure> {
        let line = str::from_utf8(line)?;
        match self {
            #[cfg(feature = "json")]
            Self::Json => {
                let mut from = serde_json::Deserializer::from_str(line);
                into.read(Input::Json(&mut from)).and_then(|()| Ok(from.end()?))
            }
            #[cfg(feature = "ron")]
            Self::Ron => {
                let mut from = ron::Deserializer::from_str(line)?;
                into.read(Input::Ron(&mut from)).and_then(|()| Ok(from.end()?))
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

    pub fn read(self, reading: &Reading<'_>, from: &mut dyn Read) -> Result<Contents, SaveError> {
        let mut bytes = Vec::new();
        from.read_to_end(&mut bytes).map_err(SaveError::io)?;
        // This follows a byte order mark, to UTF-16 too.
        let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
        if has_errors {
            let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
            return Err(SaveError::Format(format!(
                "the file is not Unicode text at line {}: save it as UTF-8, or load it in the \
                 format that it has",
                before.split('\n').count()
            )));
        }
        match self {
            #[cfg(feature = "json")]
            Self::Json => {
                let mut from = serde_json::Deserializer::from_str(&text);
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
                // A value was tried alone, under the default limit of 128.
                let options = ron::Options::default().with_recursion_limit(128 + 16);
                let from = ron::Deserializer::from_str_with_options(&text, &options);
                let mut from = from.map_err(explain)?;
                let contents =
                    Contents::read(reading, &mut from).and_then(|all| from.end().map(|()| all));
                contents.map_err(|error| explain(from.span_error(error)))
            }
        }
    }
}

/// Values that have passed [`Syntax::try_text`].
pub(super) trait Print {
    fn print(&self, printer: &mut Printer<'_>) -> io::Result<()>;
}

pub(super) struct Printer<'a> {
    pub syntax: Syntax,
    pub to: io::BufWriter<&'a mut dyn Write>,
    depth: usize,
}

impl Printer<'_> {
    fn node(&mut self, node: &Node<impl Print>) -> io::Result<()> {
        match node {
            Node::Number(number) => write!(self.to, "{number}"),
            Node::Id(entity) => write!(self.to, "\"{entity}\""),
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
        brackets: [u8; 2],
        items: &[T],
        print: impl Fn(&mut Self, &T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.batches(brackets, items.iter(), |this, item, _| print(this, item))
    }

    /// The same for batches of items. `print` is told what to put between those of one batch.
    pub fn batches<T>(
        &mut self,
        [open, close]: [u8; 2],
        batches: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, T, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let indent = "  ".repeat(self.depth);
        let (between, mut is_empty) = (format!(",\n{indent}  ").into_bytes(), true);
        self.to.write_all(&[open])?;
        self.depth += 1;
        for batch in batches {
            self.to.write_all(if is_empty { &between[1..] } else { &between })?;
            print(self, batch, &between)?;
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
