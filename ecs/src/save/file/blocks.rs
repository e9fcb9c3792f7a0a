//! The outside of a `Binary` file: a signature, and blocks with checksums. An empty block ends it.

use crate::save::SaveError;
use crate::support::reserve_large;
use std::cell::{Cell, Ref, RefCell};
use std::io::{self, Read, Write};

/// As in PNG, the odd bytes show up a transfer that took the file for text.
const SIGNATURE: &[u8; 8] = b"\x89ECS\r\n\x1a\n";
pub(super) const MAX_BLOCK: usize = 1 << 18;

/// Each write is a block: its length, the CRC-32 of all contents so far, and its content.
pub(super) struct Blocks<'a> {
    file: &'a mut dyn Write,
    checksum: crc32fast::Hasher,
    /// Kept here, as postcard drops it.
    failure: Option<io::Error>,
}

impl<'a> Blocks<'a> {
    pub fn start(file: &'a mut dyn Write) -> io::Result<Self> {
        file.write_all(SIGNATURE)?;
        Ok(Self { file, checksum: crc32fast::Hasher::new(), failure: None })
    }

    fn block(&mut self, content: &[u8]) -> io::Result<()> {
        self.checksum.update(content);
        let header = [content.len() as u32, self.checksum.clone().finalize()];
        self.file.write_all(header.map(u32::to_le_bytes).as_flattened())?;
        self.file.write_all(content)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.failure.take().map_or_else(|| self.block(&[]), Err)
    }
}

impl Write for Blocks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let content = &bytes[..bytes.len().min(MAX_BLOCK)];
        if self.failure.is_none() && !content.is_empty() {
            self.failure = self.block(content).err();
        }
        Ok(content.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gives `parse` the contents of the blocks. Whatever that makes of them, the file is read to its end,
/// and a fault in its blocks comes first.
pub(super) fn read<R>(
    file: &mut dyn Read,
    parse: impl FnOnce(&Stream<'_>) -> Result<R, SaveError>,
) -> Result<R, SaveError> {
    let mut reader = Reader { file, position: 0, checksum: crc32fast::Hasher::new(), end: None };
    let mut signature = Vec::new();
    reader.append(&mut signature, SIGNATURE.len())?;
    if !SIGNATURE.starts_with(&signature) {
        return Err(SaveError::Format(
            "the file does not start as `Format::Binary` does: load it in the format that it was \
             saved in, or with `load` if `save` wrote it"
                .into(),
        ));
    }
    let reader = RefCell::new(reader);
    let next_block = &|to: &mut Vec<u8>| reader.borrow_mut().next_block(to);
    let parsed = parse(&Stream { next_block, contents: RefCell::default(), start: Cell::new(0) });
    while next_block(&mut Vec::new()) {}
    reader.into_inner().end.transpose().and(parsed)
}

struct Reader<'a> {
    file: &'a mut dyn Read,
    position: usize,
    checksum: crc32fast::Hasher,
    /// How the blocks ended, once they have.
    end: Option<Result<(), SaveError>>,
}

impl Reader<'_> {
    /// It says whether the file had so many bytes.
    fn append(&mut self, to: &mut Vec<u8>, length: usize) -> Result<bool, SaveError> {
        reserve_large(to, length);
        let read = self.file.take(length as u64).read_to_end(to).map_err(SaveError::io)?;
        self.position += read;
        Ok(read == length)
    }

    /// Appends the content of a block, if a sound one is left.
    fn next_block(&mut self, to: &mut Vec<u8>) -> bool {
        let before = to.len();
        if self.end.is_none() {
            self.end = self.block(to).map(|()| (to.len() == before).then_some(())).transpose();
        }
        if self.end.is_some() {
            to.truncate(before);
        }
        self.end.is_none()
    }

    fn block(&mut self, to: &mut Vec<u8>) -> Result<(), SaveError> {
        let bad = |why: String| Err(SaveError::Format(format!("the file {why}")));
        let (start, before, mut header) = (self.position, to.len(), Vec::new());
        self.append(&mut header, 8)?;
        let [length, expected] = *header.as_chunks().0 else {
            return bad(format!("is cut short at byte {}", self.position));
        };
        let length = u32::from_le_bytes(length) as usize;
        let (is_whole, end) = (self.append(to, length.min(MAX_BLOCK))?, self.position);
        self.checksum.update(&to[before..]);
        if !is_whole {
            bad(format!("is cut short at byte {end}"))
        } else if length > MAX_BLOCK || self.checksum.clone().finalize().to_le_bytes() != expected {
            bad(format!("is damaged between bytes {start} and {end}: its checksum does not match"))
        } else if length == 0 && self.append(&mut header, 1)? {
            bad(format!("goes on past its end at byte {end}"))
        } else {
            Ok(())
        }
    }
}

/// The contents of a file, which is read a block at a time. So they are used while they are in the
/// cache, and need no memory of their own.
pub(super) struct Stream<'a> {
    next_block: &'a dyn Fn(&mut Vec<u8>) -> bool,
    contents: RefCell<Vec<u8>>,
    /// How much of those has been passed.
    start: Cell<usize>,
}

impl Stream<'_> {
    /// At least so many of the next bytes.
    #[inline]
    pub fn peek(&self, least: usize) -> postcard::Result<Ref<'_, [u8]>> {
        if self.contents.borrow().len() - self.start.get() < least {
            self.refill(least)?;
        }
        Ok(Ref::map(self.contents.borrow(), |contents| &contents[self.start.get()..]))
    }

    #[cold]
    fn refill(&self, least: usize) -> postcard::Result<()> {
        let contents = &mut *self.contents.borrow_mut();
        contents.drain(..self.start.take());
        while contents.len() < least {
            if !(self.next_block)(contents) {
                return Err(postcard::Error::DeserializeUnexpectedEnd);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn pass(&self, count: usize) {
        self.start.update(|start| start + count);
    }
}

/// A stream for postcard, with room for the bytes that it asks for.
pub(super) struct Flavor<'a>(pub &'a Stream<'a>, pub Vec<u8>);

impl<'de> postcard::de_flavors::Flavor<'de> for Flavor<'de> {
    type Remainder = ();
    type Source = ();

    #[inline]
    fn pop(&mut self) -> postcard::Result<u8> {
        let byte = self.0.peek(1)?[0];
        self.0.pass(1);
        Ok(byte)
    }

    /// Every column is encoded, and nothing else borrows from the file.
    fn try_take_n(&mut self, _: usize) -> postcard::Result<&'de [u8]> {
        Err(postcard::Error::DeserializeBadEncoding)
    }

    fn try_take_n_temp<'a>(&'a mut self, count: usize) -> postcard::Result<&'a [u8]>
    where
        'de: 'a,
    {
        self.0.peek(count)?[..count].clone_into(&mut self.1);
        self.0.pass(count);
        Ok(&self.1)
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
