//! Why an index is refused.

macro_rules! causes {
    ($($(#[$doc:meta])* $cause:ident,)*) => {
        /// Why an index is refused. Each variant holds the message that `#[index]` would give.
        #[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
        #[non_exhaustive]
        pub enum IndexError {
            $($(#[$doc])* #[error("{0}")] $cause(String),)*
        }

        #[derive(Clone, Copy)]
        pub(super) enum Cause {
            $($cause,)*
        }

        impl Cause {
            pub fn error(self, message: String) -> IndexError {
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
    /// The key has more than twelve parts, or reads components more often than that.
    TooManyParts,
    /// The key has more than one `each(..)`.
    EachTwice,
    /// The index is spatial, and is also sorted or unique, or has an `each(..)` or a `sum`.
    SpatialWith,
    /// The index is spatial, and its last part is neither a point nor a box.
    NotAPlace,
    /// `sum` names something that is no number of up to 64 bits, and wraps none.
    NotANumber,
}
