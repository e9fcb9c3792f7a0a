//! Reads values of one type from any source. A load and the trial of a save both go through it.

use super::field_names::{WrittenFields, has_field};
use crate::binary::{Decoder, Encoder};
use crate::component::{Codec, Descriptor, Dynamic, Parser};
use crate::input::{Census, Checks, Error, Input, Misfit, Name, Source};
use crate::support::Values;
use std::any::TypeId;

/// What a file may have that the type does not take.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Strictness {
    /// Any field, and repeated keys: before version 3.
    Lenient,
    /// A field that was removed, but not one that may have been renamed.
    #[default]
    NoRenaming,
    /// Nothing, as people write the file by hand.
    Exact,
}

pub(super) struct Collector<'a> {
    pub values: Values,
    pub checks: Checks,
    /// Whether [`Checks::asked_for_any`] held for some value.
    pub asked_for_any: bool,
    /// Whether it held for one that is not known to write just what was read.
    pub may_differ: bool,
    /// Otherwise encoded rows are only tried, up to one that may differ.
    pub keeps: bool,
    strictness: Strictness,
    /// That of the file, if it is known.
    pub text: &'a str,
    descriptor: Descriptor,
    /// From 0.
    form: usize,
    written: WrittenFields,
    scratch: (Encoder, Census),
}

impl<'a> Collector<'a> {
    pub fn new(name: &str, descriptor: &Descriptor, form: usize, strictness: Strictness) -> Self {
        let mut checks = Checks::default();
        checks.name = name.into();
        checks.allows_repeated_keys = strictness == Strictness::Lenient;
        let (values, written) = (Values::empty(parser(descriptor, form).item), Default::default());
        Self {
            values,
            checks,
            asked_for_any: false,
            may_differ: false,
            keeps: true,
            strictness,
            text: "",
            descriptor: *descriptor,
            form,
            written,
            scratch: Default::default(),
        }
    }

    /// Appends one value.
    pub fn read<'de>(&mut self, source: &mut dyn Source<'de>) -> Result<(), Error> {
        let (read, row) = (parser(&self.descriptor, self.form).read, self.values.len());
        let codec = self.writer();
        self.checks.census.clear();
        self.checks.asked_for_any = false;
        let outcome = read(Input { source, checks: &mut self.checks }, &mut self.values);
        self.asked_for_any |= self.checks.asked_for_any;
        self.may_differ |= self.checks.asked_for_any;
        for misfit in std::mem::take(&mut self.checks.misfits) {
            if let (Some(codec), Ok(())) = (codec, &outcome) {
                self.written.learn(misfit.name, (codec.row)(&self.values, row));
            }
            match (self.objection(&misfit), &outcome) {
                (None, _) => {}
                (Some((why, at)), Ok(())) => return Err(Error::new(why + &place(self.text, at))),
                (Some((why, _)), Err(error)) => return Err(Error::new(format!("{why}; {error}"))),
            }
        }
        outcome?;
        if let Some(codec) = codec.filter(|_| self.strictness != Strictness::Lenient)
            && let Some(field) =
                codec.lost_field(&self.values, &mut self.checks, &mut self.scratch)?
        {
            let name = self.checks.full_name(&[], &field);
            return Err(Error::new(format_args!(
                "the loaded value lacks the field `{field}`, which is under `tag`, `untagged` or \
                 `flatten`. If it was renamed, add `#[serde(alias = \"{field}\")]`. If nothing that \
                 matters is lost, call `ignore_saved(\"{name}\")`"
            )));
        }
        self.check_dynamic_keys(row)
    }

    /// Only the present form can be written.
    fn writer(&self) -> Option<&'static Codec> {
        (self.form >= self.descriptor.was.len()).then(|| codec(&self.descriptor))
    }

    /// Appends every row.
    pub fn read_encoded(&mut self, from: &mut Decoder<'_>) -> Result<(), Error> {
        self.read_expected(from)?;
        while (self.keeps || !self.may_differ) && from.next_row()? {
            self.read(from)?;
            self.drop_unkept();
        }
        Ok(())
    }

    /// Appends rows for as long as they are just what the type asks for.
    pub fn read_expected(&mut self, from: &mut Decoder<'_>) -> Result<(), Error> {
        let read_run = parser(&self.descriptor, self.form).read_run;
        while !self.may_differ {
            let (first, start) = (self.values.len(), from.clone());
            if from.read_expected(read_run, &mut self.values) {
                self.check_buffered(first, start)?;
            }
            if self.values.len() == first {
                break;
            }
            self.check_dynamic_keys(first)?;
            self.drop_unkept();
        }
        Ok(())
    }

    /// Of the values from `first` on, which went through serde's buffer. They have lost nothing if they
    /// write the rows that they came from. Otherwise those are read again, for the checks alone.
    fn check_buffered(&mut self, first: usize, mut from: Decoder<'_>) -> Result<(), Error> {
        self.asked_for_any = true;
        let Some(codec) = self.writer() else { return Ok(()) };
        let (rows, encoder) = (first..self.values.len(), &mut self.scratch.0);
        encoder.clear();
        if (codec.encode)(&self.values, rows.clone(), encoder).is_ok() && from.starts_with(encoder)
        {
            return Ok(());
        }
        let kept = std::mem::replace(&mut self.values, Values::empty(codec.parser.item));
        for _ in rows {
            from.next_row()?;
            self.read(&mut from)?;
        }
        self.values = kept;
        Ok(())
    }

    fn drop_unkept(&mut self) {
        if !self.keeps {
            let mut panics = Default::default();
            self.values.clear(&mut panics);
            panics.resume();
        }
    }

    /// To serde, a dynamic value's map is a list of pairs.
    fn check_dynamic_keys(&self, from_row: usize) -> Result<(), Error> {
        if self.values.item().id != TypeId::of::<Dynamic>() || self.checks.allows_repeated_keys {
            return Ok(());
        }
        let values = &self.values.as_slice::<Dynamic>()[from_row..];
        values.iter().try_for_each(|value| value.0.check_keys()).map_err(Error::new)
    }

    /// Why a struct is refused, with the address of the field at fault.
    fn objection(&self, misfit: &Misfit) -> Option<(String, usize)> {
        let written = self.written.of(misfit.name);
        // A field that is written and never read is the type's own choice.
        let is_unknown = |field: &str| written.is_none_or(|all| !all.contains(&field));
        let (field, address) = misfit.unknown.iter().find(|(field, _)| is_unknown(field))?;
        // Of the names that it accepts, those that it does not write are aliases.
        let is_field = |name: &&Name| written.is_none_or(|all| all.contains(name));
        let mut fields = misfit.accepted.iter().filter(is_field);
        let lacks_one = misfit.given.len() < fields.clone().count();
        let name = self.checks.full_name(&misfit.path, field);
        let remedy = match self.strictness {
            Strictness::NoRenaming if lacks_one => format!(
                ", and the file lacks `{}`. If it was renamed, add `#[serde(alias = \"{field}\")]`",
                fields.find(|name| !misfit.given.contains(name))?
            ),
            Strictness::Exact => self.remedy_by_hand(misfit, field),
            _ => return None,
        };
        let ignore = format!("To skip it, call `ignore_saved(\"{name}\")`");
        Some((format!("there is no field `{name}`{remedy}. {ignore}"), *address))
    }

    fn remedy_by_hand(&self, misfit: &Misfit, field: &str) -> String {
        let has_it = |&form: &usize| has_field(parser(&self.descriptor, form), &misfit.path, field);
        match (0..=self.descriptor.was.len()).rev().find(has_it).map(|form| form + 1) {
            Some(form) => format!(
                " in form {}, but form {form} has it: write `{}#{form}`",
                self.form + 1,
                self.checks.name
            ),
            None if misfit.accepted.is_empty() => String::new(),
            None => format!(": expected `{}`", misfit.accepted.join("`, `")),
        }
    }
}

pub(super) fn codec(descriptor: &Descriptor) -> &'static Codec {
    descriptor.codec.expect("a file holds only what is marked `save`")
}

fn parser(descriptor: &Descriptor, form: usize) -> &'static Parser {
    descriptor.was.get(form).map_or(&codec(descriptor).parser, |form| &form.parser)
}

/// Where an address lies in a text, if it does, in the words that the formats use.
pub(super) fn place(text: &str, address: usize) -> String {
    let offset = address.wrapping_sub(text.as_ptr().addr());
    let Some(before) = text.get(..offset) else { return String::new() };
    let (line, last) = (before.split('\n').count(), before.rsplit('\n').next().unwrap_or_default());
    format!(" at line {line} column {}", last.chars().count() + 1)
}
