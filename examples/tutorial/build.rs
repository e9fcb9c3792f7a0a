//! Copies the tutorial's code into files, as its reader does.

use std::collections::BTreeMap;
use std::{env, fs, io, path::Path};

const PAGE: &str = "../../docs/tutorial.md";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={PAGE}");
    let page = fs::read_to_string(PAGE)?;
    let mut files = BTreeMap::<_, String>::new();
    for block in page.split("```rust").skip(1) {
        let (code, _) = block.split_once("```").expect("a block of code ends");
        let file = match code.trim_start().lines().next() {
            Some("// src/main.rs, for now") => "first.rs",
            Some("// src/lib.rs") => "lib.rs",
            Some("// src/main.rs") => "window.rs",
            other => panic!("a block of {PAGE} starts with {other:?}, which names no file"),
        };
        files.entry(file).or_default().push_str(code);
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    files.into_iter().try_for_each(|(file, code)| fs::write(Path::new(&out).join(file), code))
}
