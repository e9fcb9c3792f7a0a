//! The outside of a `Binary` file: a signature, and blocks with checksums. An empty block ends it.

use crate::save::SaveError;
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
pub(super) fn read(from: &mut dyn Read) -> Result<Vec<u8>, SaveError> {
    let mut file = Vec::new();
    from.take(SIGNATURE.len() as u64).read_to_end(&mut file).map_err(SaveError::io)?;
    if !SIGNATURE.starts_with(&file) {
        return Err(SaveError::Format(
            "the file does not start as `Format::Binary` does: load it in the format that it was \
             saved in, or with `load` if `save` wrote it"
                .into(),
        ));
    }
    from.read_to_end(&mut file).map_err(SaveError::io)?;
    let length = join(&mut file).map_err(|why| SaveError::Format(format!("the file {why}")))?;
    file.truncate(length);
    Ok(file)
}

/// Checks the blocks, moves their contents to the front, and says how long those are.
fn join(file: &mut [u8]) -> Result<usize, String> {
    let cut_short = format!("is cut short at byte {}", file.len());
    let (mut start, mut joined, mut checksum) = (SIGNATURE.len(), 0, crc32fast::Hasher::new());
    loop {
        let number = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?));
        let (length, expected) = number(start).zip(number(start + 4)).ok_or(&cut_short)?;
        let content = start + 8..start + 8 + MAX_BLOCK.min(length as usize);
        checksum.update(file.get(content.clone()).ok_or(&cut_short)?);
        let end = content.end;
        if length as usize > MAX_BLOCK || checksum.clone().finalize() != expected {
            return Err(format!(
                "is damaged between bytes {start} and {end}: its checksum does not match"
            ));
        }
        file.copy_within(content, joined);
        (start, joined) = (end, joined + length as usize);
        match length {
            0 if end == file.len() => return Ok(joined),
            0 => return Err(format!("goes on past its end at byte {end}")),
            _ => {}
        }
    }
}
