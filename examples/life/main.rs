//! Life.

fn main() {}
