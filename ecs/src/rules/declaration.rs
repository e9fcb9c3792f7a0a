//! Which indexes may be declared.

use super::message::{Message, Refusal, each, same_text};
use crate::component::WORLD_THREAD;
use crate::key::Facts;

/// A type or id that a declaration names.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    /// As the user wrote it.
    pub name: &'a str,
    /// Equal for mentions of one component. `None` if it is no component.
    pub id: Option<usize>,
}

/// One part of a key.
#[derive(Clone, Copy)]
pub struct PartFacts<'a> {
    /// The component that it reads.
    pub component: Mention<'a>,
    /// The whole part as the user wrote it.
    pub name: &'a str,
    /// Equal for parts that have the same type of value. `None` if that is the component.
    pub computed: Option<usize>,
    /// Of the value.
    pub value: Facts,
    /// Of the component.
    pub source: Facts,
    /// Where the component lives.
    pub thread: Option<&'a str>,
}

/// An index, as `#[index]` or an `IndexSpec` states it. Its items are numbered through `key`,
/// `with` and `not`, and the next number stands for `unique`.
#[allow(missing_docs, reason = "named for the options")]
pub struct Declaration<'a> {
    pub key: &'a [PartFacts<'a>],
    pub with: &'a [Mention<'a>],
    pub not: &'a [Mention<'a>],
    pub sorted: bool,
    pub unique: bool,
}

macro_rules! causes {
    ($($(#[$doc:meta])* $cause:ident,)*) => {
        /// Why an index is refused. Each variant holds the message that `#[index]` would give.
        #[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
        #[non_exhaustive]
        pub enum IndexError {
            $($(#[$doc])* #[error("{0}")] $cause(String),)*
        }

        #[derive(Clone, Copy)]
        enum Cause {
            $($cause,)*
        }

        impl Cause {
            fn error(self, message: String) -> IndexError {
                match self {
                    $(Self::$cause => IndexError::$cause(message),)*
                }
            }
        }
    };
}
causes! {
    /// A key part, a `with` or a `not` is no component, or its id is of another world.
    Unregistered,
    /// A key part is a tag, or holds something that is no key value.
    NotData,
    /// A key part is listed twice.
    Duplicate,
    /// A key part holds a set or a map.
    SetOrMap,
    /// A key part holds something that can change unseen.
    Shared,
    /// The index is sorted, and a part has no order.
    Unordered,
    /// Key parts live on two different threads.
    ThreadsDiffer,
    /// A part lives on a named thread, and another holds a string.
    StringOffThread,
    /// The index is unique, and its key is empty.
    UniqueWithoutKey,
    /// `not` names a key part.
    NotIsKeyPart,
    /// `not` names something in `with`.
    NotIsWith,
    /// The key has more than twelve parts.
    TooManyParts,
}

type Verdict = Option<(Cause, Refusal)>;

const fn refuse(cause: Cause, culprit: usize, pieces: &[&str]) -> Verdict {
    Some((cause, Refusal { culprit, message: Message::of(pieces) }))
}

const fn same(first: Option<usize>, second: Option<usize>) -> bool {
    match (first, second) {
        (Some(first), Some(second)) => first == second,
        (first, second) => first.is_none() && second.is_none(),
    }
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
    pub const fn refusal(&self) -> Option<Refusal> {
        match self.verdict("add `#[derive(Component)]` to it; a resource cannot be indexed") {
            Some((_, refusal)) => Some(refusal),
            None => None,
        }
    }

    pub(crate) fn check(&self) -> Result<(), IndexError> {
        let error =
            |(cause, refusal): (Cause, Refusal)| cause.error(refusal.message.as_str().into());
        self.verdict("use an id that this world gave to a component").map(error).map_or(Ok(()), Err)
    }

    /// `to_register` is the remedy for something that is no component.
    const fn verdict(&self, to_register: &str) -> Verdict {
        if self.key.len() > Self::MAX_PARTS {
            let text = "the key has more than 12 parts: group some of them in one component";
            return refuse(Cause::TooManyParts, Self::MAX_PARTS, &[text]);
        }
        // A set or a shared value is the more exact reason for not being data.
        let not_data = match (self.not_data(), self.unstable()) {
            (Some(_), Some(exact)) => Some(exact),
            (not_data, _) => not_data,
        };
        first!(
            self.unregistered(to_register),
            not_data,
            self.listed_twice(),
            self.unstable(),
            self.unordered(),
            self.threads(),
            self.unique_without_key(),
            self.excludes_every_member()
        )
    }

    const fn unregistered(&self, remedy: &str) -> Verdict {
        let with = self.key.len();
        let not = self.key.len() + self.with.len();
        each!(at in 0, not + self.not.len() => {
            let (place, mention) = if at < with {
                ("key part `", self.key[at].component)
            } else if at < not {
                ("`with = ", self.with[at - with])
            } else {
                ("`not = ", self.not[at - not])
            };
            if mention.id.is_none() {
                let text = [place, mention.name, "` is not a component\n", remedy];
                return refuse(Cause::Unregistered, at, &text);
            }
        });
        None
    }

    const fn refuse_part(&self, cause: Cause, at: usize, why: &str, remedy: &str) -> Verdict {
        let part = &self.key[at];
        let is_of_source = matches!(cause, Cause::Shared) && !part.value.shared;
        let blame = match if is_of_source { part.source.field } else { part.value.field } {
            Some(field) => [" (in the field `", field, "`)"],
            None => [""; 3],
        };
        refuse(
            cause,
            at,
            &["key part `", part.name, "` ", why, blame[0], blame[1], blame[2], "\n", remedy],
        )
    }

    const fn not_data(&self) -> Verdict {
        each!(at in 0, self.key.len() => {
            if self.key[at].value.not_data {
                let why = "is not data: it is a tag, or holds something that is no key value";
                let remedy = match self.key[at].computed {
                    Some(_) => "derive `Key` for the type after `as`, and for its fields' types",
                    None => "put a tag in `with`; derive `Key` for a field's type, or mark the \
                             field `#[key(skip)]` or `#[key(with = function)]`",
                };
                return self.refuse_part(Cause::NotData, at, why, remedy);
            }
        });
        None
    }

    const fn listed_twice(&self) -> Verdict {
        each!(at in 0, self.key.len() => {
            each!(before in 0, at => {
                let (part, other) = (&self.key[at], &self.key[before]);
                if same(part.component.id, other.component.id) && same(part.computed, other.computed) {
                    let why = "` is listed twice: it is the same as `";
                    let remedy = "`\nremove one of them";
                    return refuse(Cause::Duplicate, at, &["key part `", part.name, why, other.name, remedy]);
                }
            });
        });
        None
    }

    const fn unstable(&self) -> Verdict {
        each!(at in 0, self.key.len() => {
            if self.key[at].value.set_or_map {
                let remedy = "mark that field `#[key(skip)]`, or keep the items in a sorted `Vec`";
                return self.refuse_part(Cause::SetOrMap, at, "holds a set or map", remedy);
            }
        });
        each!(at in 0, self.key.len() => {
            if self.key[at].value.shared || self.key[at].source.shared {
                let why = "holds a shared value (an `Arc`, a cell, a lock or an atomic), which can change unseen";
                let remedy = "store the plain value, or mark that field `#[key(skip)]`";
                return self.refuse_part(Cause::Shared, at, why, remedy);
            }
        });
        None
    }

    const fn unordered(&self) -> Verdict {
        each!(at in 0, self.key.len() => {
            if self.sorted && self.key[at].value.unordered {
                let why = "has no order, but the index is `sorted`";
                let remedy = "remove `sorted`, or key by a value with an order: a list, or a type \
                              marked `#[key(unordered)]`, has equality only";
                return self.refuse_part(Cause::Unordered, at, why, remedy);
            }
        });
        None
    }

    const fn threads(&self) -> Verdict {
        each!(at in 0, self.key.len() => {
            each!(before in 0, at => {
                let (part, other) = (&self.key[at], &self.key[before]);
                if let (Some(here), Some(there)) = (part.thread, other.thread)
                    && !same_text(here, there)
                {
                    return refuse(Cause::ThreadsDiffer, at, &[
                        "key parts `", other.name, "` and `", part.name, "` live on two different threads, `",
                        there, "` and `", here, "`\npin both to one thread, or declare two indexes",
                    ]);
                }
            });
        });
        each!(pinned in 0, self.key.len() => {
            each!(at in 0, self.key.len() => {
                if let Some(thread) = self.key[pinned].thread
                    && !same_text(thread, WORLD_THREAD)
                    && at != pinned
                    && self.key[at].value.holds_string
                {
                    return refuse(Cause::StringOffThread, at, &[
                        "key part `", self.key[at].name, "` holds a string, but `", self.key[pinned].name,
                        "` lives on thread `", thread,
                        "`\nthe world keeps string keys itself: key by a number, or declare two indexes",
                    ]);
                }
            });
        });
        None
    }

    const fn unique_without_key(&self) -> Verdict {
        if !(self.unique && self.key.is_empty()) {
            return None;
        }
        let text =
            "`unique` needs a key part, but the key is empty\nadd `key = ..`, or remove `unique`";
        refuse(Cause::UniqueWithoutKey, self.with.len() + self.not.len(), &[text])
    }

    const fn excludes_every_member(&self) -> Verdict {
        let first = self.key.len() + self.with.len();
        let remedy = ", so the index could have no member\nremove it from one of the two";
        each!(at in 0, self.not.len() => {
            each!(part in 0, self.key.len() => {
                if same(self.not[at].id, self.key[part].component.id) {
                    let text = ["`not = ", self.not[at].name, "` names a key part", remedy];
                    return refuse(Cause::NotIsKeyPart, first + at, &text);
                }
            });
        });
        each!(at in 0, self.not.len() => {
            each!(with in 0, self.with.len() => {
                if same(self.not[at].id, self.with[with].id) {
                    let text = ["`not = ", self.not[at].name, "` names something in `with`", remedy];
                    return refuse(Cause::NotIsWith, first + at, &text);
                }
            });
        });
        None
    }
}
