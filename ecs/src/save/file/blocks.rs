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

/// The contents of all the blocks. Each is checked while it is in the cache.
pub(super) fn read(from: &mut dyn Read) -> Result<Vec<u8>, SaveError> {
    let bad = |why: String| Err(SaveError::Format(format!("the file {why}")));
    let (mut contents, mut header, mut checksum) =
        (Vec::new(), Vec::new(), crc32fast::Hasher::new());
    let mut append = |to: &mut Vec<u8>, length: usize| {
        reserve_large(to, length);
        from.take(length as u64).read_to_end(to).map_err(SaveError::io)
    };
    let mut end = append(&mut header, SIGNATURE.len())?;
    if !SIGNATURE.starts_with(&header) {
        return bad(
            "does not start as `Format::Binary` does: load it in the format that it was saved \
                    in, or with `load` if `save` wrote it"
                .into(),
        );
    }
    loop {
        header.clear();
        let (start, joined) = (end, contents.len());
        end += append(&mut header, 8)?;
        let [length, expected] = *header.as_chunks().0 else {
            return bad(format!("is cut short at byte {end}"));
        };
        let length = u32::from_le_bytes(length) as usize;
        end += append(&mut contents, length.min(MAX_BLOCK))?;
        checksum.update(&contents[joined..]);
        if contents.len() - joined < length.min(MAX_BLOCK) {
            return bad(format!("is cut short at byte {end}"));
        } else if length > MAX_BLOCK || checksum.clone().finalize() != u32::from_le_bytes(expected)
        {
            return bad(format!(
                "is damaged between bytes {start} and {end}: its checksum does not match"
            ));
        } else if length == 0 {
            let goes_on = append(&mut header, 1)? > 0;
            return if goes_on {
                bad(format!("goes on past its end at byte {end}"))
            } else {
                Ok(contents)
            };
        }
    }
}
