//! Which indexes may be declared.
//!
//! The checks are `inline` so that a build in which only the compiler runs them has no code for them.

use super::index_error::IndexError;
use super::key_part::{Mention, PartFacts, SourceFacts, same};
use super::message::{Message, Refusal, each, same_text};
use crate::component::WORLD_THREAD;

/// An index, as `#[index]` or an `IndexSpec` states it. Its items are numbered through `key`,
/// `with` and `not`, and the next numbers stand for `unique` and `spatial`.
#[allow(missing_docs, reason = "named for the options")]
pub struct Declaration<'a> {
    /// With `sum`, the last is the amount, which most rules take for a key part.
    pub key: &'a [PartFacts<'a>],
    pub with: &'a [Mention<'a>],
    pub not: &'a [Mention<'a>],
    pub sorted: bool,
    pub unique: bool,
    pub spatial: bool,
    pub sum: bool,
}

/// A variant of the error.
type Cause = fn(String) -> IndexError;
type Verdict = Option<(Cause, Refusal)>;

/// What can be wrong with the value of a key part.
enum Flaw {
    NotData,
    SetOrMap,
    Shared,
    Unordered,
}

const fn refuse(cause: Cause, culprit: usize, pieces: &[&str]) -> Verdict {
    Some((cause, Refusal { culprit, message: Message::of(pieces) }))
}

/// The first of the checks that refuses.
macro_rules! first {
    ($($check:expr),*) => {{
        $(if let Some(refused) = $check { return Some(refused); })*
        None
    }};
}

impl Declaration<'_> {
    /// The most parts that a key can have.
    pub const MAX_PARTS: usize = 12;

    /// For `#[index]`.
    #[inline]
    pub const fn refusal(&self) -> Option<Refusal> {
        match self.verdict("add `#[derive(Component)]` to it; a resource cannot be indexed") {
            Some((_, refusal)) => Some(refusal),
            None => None,
        }
    }

    pub(crate) fn check(&self) -> Result<(), IndexError> {
        let verdict = self.verdict("use an id that this world gave to a component");
        verdict.map_or(Ok(()), |(cause, refusal)| Err(cause(refusal.message.as_str().into())))
    }

    /// `to_register` is the remedy for something that is no component.
    #[inline]
    const fn verdict(&self, to_register: &str) -> Verdict {
        let mut read = 0;
        each!(at in 0, self.key.len() => {
            read += self.key[at].sources.len();
            if read > Self::MAX_PARTS {
                let what = if at < Self::MAX_PARTS { "reads more than 12 components" } else { "has more than 12 parts" };
                return refuse(IndexError::TooManyParts, at, &["the key ", what, ": group some of them in one component"]);
            }
        });
        let not_data = self.flawed(Flaw::NotData);
        first!(
            self.unregistered(to_register),
            self.not_a_number(),
            if not_data.is_none() { self.listed_twice() } else { None },
            // A set or a shared value is the more exact reason for not being data.
            self.flawed(Flaw::SetOrMap),
            self.flawed(Flaw::Shared),
            not_data,
            self.flawed(Flaw::Unordered),
            self.threads(),
            self.unique_without_key(),
            self.excludes_every_member(),
            self.each_twice(),
            self.spatial_with(),
            self.not_a_place()
        )
    }

    /// How many of `key` are key parts.
    const fn parts(&self) -> usize {
        self.key.len() - self.sum as usize
    }

    #[inline]
    const fn not_a_number(&self) -> Verdict {
        match self.key.last() {
            Some(amount) if self.sum && amount.value.amount().is_none() => {
                let remedy = "` is not a number\nsum a float, an integer of up to 64 bits, or a type that wraps \
                              one; or compute one, as in `sum = Cargo as Weight`";
                refuse(IndexError::NotANumber, self.parts(), &["`sum = ", amount.name, remedy])
            }
            _ => None,
        }
    }

    #[inline]
    const fn unregistered(&self, remedy: &str) -> Verdict {
        let with = self.key.len();
        let not = self.key.len() + self.with.len();
        each!(at in 0, not + self.not.len() => {
            let (place, mention) = if at < with {
                (if at < self.parts() { "key part `" } else { "`sum = " }, self.key[at].first_unregistered())
            } else if at < not {
                ("`with = ", self.with[at - with])
            } else {
                ("`not = ", self.not[at - not])
            };
            if mention.id.is_none() {
                let text = [place, mention.name, "` is not a component\n", remedy];
                return refuse(IndexError::Unregistered, at, &text);
            }
        });
        None
    }

    /// Refuses the first part that has this flaw.
    #[inline]
    const fn flawed(&self, flaw: Flaw) -> Verdict {
        each!(at in 0, self.key.len() => {
            let part = &self.key[at];
            let mut field = part.value.field;
            let (cause, why, remedy): (Cause, _, _) = match flaw {
                Flaw::NotData if part.value.not_data => (
                    IndexError::NotData,
                    "is not data: it is a tag, or holds something that is no key value",
                    match part.computed {
                        Some(_) => "derive `Key` for the type after `as`, and for its fields' types",
                        None if part.each => "`each(A)` needs an `A` that wraps one `Vec`, boxed slice, array, \
                            `Option` or set of key values; for any other, write `each(A as Element)`",
                        None => "put a tag in `with`; derive `Key` for a field's type, or mark the \
                                 field `#[key(skip)]` or `#[key(with = function)]`",
                    },
                ),
                Flaw::SetOrMap if part.value.set_or_map => {
                    let remedy = "mark that field `#[key(skip)]`, or keep the items in a sorted `Vec`";
                    (IndexError::SetOrMap, "holds a set or map", remedy)
                }
                Flaw::Shared if part.value.shared || part.source_facts().shared => {
                    field = if part.value.shared { field } else { part.source_facts().field };
                    let why = "holds a shared value (an `Arc`, a cell, a lock or an atomic), which can change unseen";
                    (IndexError::Shared, why, "store the plain value, or mark that field `#[key(skip)]`")
                }
                Flaw::Unordered if self.sorted && at < self.parts() && part.value.unordered => {
                    let remedy = "remove `sorted`, or key by a value with an order: a list, or a type \
                                  marked `#[key(unordered)]`, has equality only";
                    (IndexError::Unordered, "has no order, but the index is `sorted`", remedy)
                }
                _ => continue,
            };
            let [open, field, close] = if let Some(field) = field { [" (in the field `", field, "`)"] } else { [""; 3] };
            return refuse(cause, at, &["key part `", part.name, "` ", why, open, field, close, "\n", remedy]);
        });
        None
    }

    #[inline]
    const fn listed_twice(&self) -> Verdict {
        each!(at in 0, self.parts() => {
            each!(before in 0, at => {
                let (part, other) = (&self.key[at], &self.key[before]);
                if part.is_same(other) {
                    let why = "` is listed twice: it is the same as `";
                    let remedy = "`\nremove one of them";
                    return refuse(IndexError::Duplicate, at, &["key part `", part.name, why, other.name, remedy]);
                }
            });
        });
        None
    }

    #[inline]
    const fn threads(&self) -> Verdict {
        let mut first = None;
        each!(at in 0, self.key.len() => {
            let part = &self.key[at];
            each!(source in 0, part.sources.len() => {
                let SourceFacts { component, thread, .. } = part.sources[source];
                let name = if part.sources.len() == 1 { part.name } else { component.name };
                match (thread, first) {
                    (Some(here), None) => first = Some((name, here)),
                    (Some(here), Some((other, there))) if !same_text(here, there) => {
                        return refuse(IndexError::ThreadsDiffer, at, &[
                            "key parts `", other, "` and `", name, "` live on two different threads, `",
                            there, "` and `", here, "`\npin both to one thread, or declare two indexes",
                        ]);
                    }
                    _ => {}
                }
            });
        });
        each!(pinned in 0, self.key.len() => {
            each!(at in 0, self.key.len() => {
                if let Some(thread) = self.key[pinned].thread()
                    && !same_text(thread, WORLD_THREAD)
                    && at != pinned
                    && self.key[at].value.holds_string
                {
                    return refuse(IndexError::StringOffThread, at, &[
                        "key part `", self.key[at].name, "` holds a string, but `", self.key[pinned].name,
                        "` lives on thread `", thread,
                        "`\nthe world keeps string keys itself: key by a number, or declare two indexes",
                    ]);
                }
            });
        });
        None
    }

    #[inline]
    const fn unique_without_key(&self) -> Verdict {
        if !(self.unique && self.parts() == 0) {
            return None;
        }
        let text =
            "`unique` needs a key part, but the key is empty\nadd `key = ..`, or remove `unique`";
        refuse(IndexError::UniqueWithoutKey, self.options(), &[text])
    }

    #[inline]
    const fn excludes_every_member(&self) -> Verdict {
        let first = self.key.len() + self.with.len();
        let remedy = ", so the index could have no member\nremove it from one of the two";
        each!(at in 0, self.not.len() => {
            each!(part in 0, self.key.len() => {
                if self.key[part].reads(self.not[at].id) {
                    let what = if part < self.parts() { "` names a key part" } else { "` names what is summed" };
                    let text = ["`not = ", self.not[at].name, what, remedy];
                    return refuse(IndexError::NotIsKeyPart, first + at, &text);
                }
            });
        });
        each!(at in 0, self.not.len() => {
            each!(with in 0, self.with.len() => {
                if same(self.not[at].id, self.with[with].id) {
                    let text = ["`not = ", self.not[at].name, "` names something in `with`", remedy];
                    return refuse(IndexError::NotIsWith, first + at, &text);
                }
            });
        });
        None
    }

    /// The number of the item `unique`.
    const fn options(&self) -> usize {
        self.key.len() + self.with.len() + self.not.len()
    }

    /// The first `each(..)` part from this one on.
    #[inline]
    const fn each_from(&self, first: usize) -> Option<usize> {
        each!(at in first, self.key.len() => {
            if self.key[at].each {
                return Some(at);
            }
        });
        None
    }

    #[inline]
    const fn each_twice(&self) -> Verdict {
        let Some(first) = self.each_from(0) else { return None };
        let Some(second) = self.each_from(first + 1) else { return None };
        let why = "` is a second `each`, after `";
        let remedy = "`\na key has at most one: declare two indexes, or make one list of the pairs";
        let text = ["key part `", self.key[second].name, why, self.key[first].name, remedy];
        refuse(IndexError::EachTwice, second, &text)
    }

    #[inline]
    const fn spatial_with(&self) -> Verdict {
        let other = match self.each_from(0) {
            _ if !self.spatial => return None,
            _ if self.sorted => "sorted",
            _ if self.unique => "unique",
            _ if self.sum => "sum",
            Some(each) => self.key[each].name,
            None => return None,
        };
        let remedy = "`\nremove one of them, or declare two indexes";
        let text = ["`spatial` cannot stand beside `", other, remedy];
        refuse(IndexError::SpatialWith, self.options() + 1, &text)
    }

    #[inline]
    const fn not_a_place(&self) -> Verdict {
        let remedy = "\nend the key with a point, which is two or three numbers of one type (`f32`, `f64`, or \
                      an integer of up to 32 bits), or with a box, which is an `ecs::space::Aabb`";
        match self.key.last() {
            _ if !self.spatial => None,
            Some(last) if last.value.place().is_some() => None,
            Some(last) => {
                let why = "` is not a place, but it is the last of a `spatial` index";
                let text = ["key part `", last.name, why, remedy];
                refuse(IndexError::NotAPlace, self.key.len() - 1, &text)
            }
            None => {
                let text = ["`spatial` needs a place, but the key is empty", remedy];
                refuse(IndexError::NotAPlace, self.options() + 1, &text)
            }
        }
    }
}
