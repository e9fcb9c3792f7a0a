//! The tutorial's game. Its code and its tests are in docs/tutorial.md.

include!(concat!(env!("OUT_DIR"), "/lib.rs"));
