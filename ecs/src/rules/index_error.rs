//! Why an index is refused.

/// Why an index is refused. Each variant holds the message that `#[index]` would give.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
#[non_exhaustive]
pub enum IndexError {
    /// A key part, a `with` or a `not` is no component, or its id is of another world.
    Unregistered(String),
    /// A key part is a tag, or holds something that is no key value.
    NotData(String),
    /// A key part is listed twice.
    Duplicate(String),
    /// A key part holds a set or a map.
    SetOrMap(String),
    /// A key part holds something that can change unseen.
    Shared(String),
    /// The index is sorted, and a part has no order.
    Unordered(String),
    /// Key parts live on two different threads.
    ThreadsDiffer(String),
    /// A part lives on a named thread, and another holds a string.
    StringOffThread(String),
    /// The index is unique, and its key is empty.
    UniqueWithoutKey(String),
    /// `not` names a key part.
    NotIsKeyPart(String),
    /// `not` names something in `with`.
    NotIsWith(String),
    /// The key has more than twelve parts, or reads components more often than that.
    TooManyParts(String),
    /// The key has more than one `each(..)`.
    EachTwice(String),
    /// The index is spatial, and is also sorted or unique, or has an `each(..)` or a `sum`.
    SpatialWith(String),
    /// The index is spatial, and its last part is neither a point nor a box.
    NotAPlace(String),
    /// `sum` names something that is no number of up to 64 bits, and wraps none.
    NotANumber(String),
}
