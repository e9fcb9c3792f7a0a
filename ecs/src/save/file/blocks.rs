//! The outside of a `Binary` file: a signature, and blocks with checksums. An empty block ends it.

use crate::save::SaveError;
use crate::support::reserve_large;
use std::io::{self, Read, Write};

/// As in PNG, the odd bytes show up a transfer that took the file for text.
const SIGNATURE: &[u8; 8] = b"\x89ECS\r\n\x1a\n";
const MAX_BLOCK: usize = 1 << 18;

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

/// The contents of all the blocks.
pub(super) fn read(file: &mut dyn Read) -> Result<Vec<u8>, SaveError> {
    let mut file = Counted { file, read: 0 };
    let mut signature = Vec::new();
    file.append(SIGNATURE.len(), &mut signature).or_else(|error| match error {
        SaveError::Format(_) if !SIGNATURE.starts_with(&signature) => Ok(()),
        error => Err(error),
    })?;
    if signature != SIGNATURE {
        return Err(SaveError::Format(
            "the file does not start as `Format::Binary` does: load it in the format that it was \
             saved in, or with `load` if `save` wrote it"
                .into(),
        ));
    }
    let (mut contents, mut checksum) = (Vec::new(), crc32fast::Hasher::new());
    loop {
        let (start, before) = (file.read, contents.len());
        let (length, expected) = (file.number()? as usize, file.number()?);
        if length <= MAX_BLOCK {
            file.append(length, &mut contents)?;
            checksum.update(&contents[before..]);
        }
        if length > MAX_BLOCK || checksum.clone().finalize() != expected {
            let end = file.read;
            return Err(SaveError::Format(format!(
                "the file is damaged between bytes {start} and {end}: its checksum does not match"
            )));
        }
        if length == 0 {
            return file.expect_end().map(|()| contents);
        }
    }
}

/// Reads `length` bytes, or as many as there are, and says how many.
pub(super) fn append(
    file: &mut dyn Read,
    length: usize,
    to: &mut Vec<u8>,
) -> Result<usize, SaveError> {
    reserve_large(to, length);
    file.take(length as u64).read_to_end(to).map_err(SaveError::io)
}

struct Counted<'a> {
    file: &'a mut dyn Read,
    read: usize,
}

impl Counted<'_> {
    fn append(&mut self, length: usize, to: &mut Vec<u8>) -> Result<(), SaveError> {
        let read = append(self.file, length, to)?;
        self.read += read;
        if read < length {
            return Err(SaveError::Format(format!("the file is cut short at byte {}", self.read)));
        }
        Ok(())
    }

    fn number(&mut self) -> Result<u32, SaveError> {
        let mut bytes = Vec::new();
        self.append(size_of::<u32>(), &mut bytes)?;
        Ok(u32::from_le_bytes(bytes.try_into().expect("four bytes were read")))
    }

    fn expect_end(self) -> Result<(), SaveError> {
        match append(self.file, 1, &mut Vec::new())? {
            0 => Ok(()),
            _ => Err(SaveError::Format(format!(
                "the file goes on past its end at byte {}",
                self.read
            ))),
        }
    }
}
