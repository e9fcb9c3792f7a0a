//! Building an error's text in a constant.

/// Text of bounded length. What does not fit is cut at a character's end.
#[derive(Clone, Copy)]
pub struct Message {
    bytes: [u8; Self::CAPACITY],
    len: usize,
}

impl Message {
    const CAPACITY: usize = 1024;
    /// So that one long name cannot crowd out the cause.
    const LONGEST_PIECE: usize = 200;

    pub(crate) const fn of(pieces: &[&str]) -> Self {
        Self { bytes: [0; Self::CAPACITY], len: 0 }.then(pieces)
    }

    #[inline(never)]
    pub(crate) const fn then(mut self, mut pieces: &[&str]) -> Self {
        while let [piece, rest @ ..] = pieces {
            let room = Self::CAPACITY - self.len;
            let most = if room < Self::LONGEST_PIECE { room } else { Self::LONGEST_PIECE };
            let (piece, _) = piece.as_bytes().split_at(piece.floor_char_boundary(most));
            let (_, free) = self.bytes.split_at_mut(self.len);
            free.split_at_mut(piece.len()).0.copy_from_slice(piece);
            self.len += piece.len();
            pieces = rest;
        }
        self
    }

    pub(crate) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

/// Why a declaration or a system is refused, and which of its items is to blame.
#[derive(Clone, Copy)]
pub struct Refusal {
    pub(crate) culprit: usize,
    pub(crate) message: Message,
}

impl Refusal {
    /// Fails the build if `item` is to blame. A macro calls this once for each item, spanned at it.
    #[track_caller]
    pub const fn raise(refusal: &Option<Self>, item: usize) {
        if let Some(refusal) = refusal
            && refusal.culprit == item
        {
            panic!("{}", refusal.message.as_str());
        }
    }
}

pub(super) const fn same_text(first: &str, second: &str) -> bool {
    let mut first = first.as_bytes();
    let mut second = second.as_bytes();
    while let ([a, first_rest @ ..], [b, second_rest @ ..]) = (first, second)
        && *a == *b
    {
        (first, second) = (first_rest, second_rest);
    }
    first.is_empty() && second.is_empty()
}

/// `for` over a range, which constants cannot use.
macro_rules! each {
    ($at:ident in $start:expr, $end:expr => $body:block) => {
        let mut next = $start;
        while next < $end {
            let $at = next;
            next += 1;
            $body
        }
    };
}
pub(super) use each;
