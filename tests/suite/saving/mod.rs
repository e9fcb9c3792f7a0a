//! Saving to files, and rolling back in memory.

pub mod format;
