//! Keeps the library's source out of the expected messages, so that they survive its edits.

use std::{env, path::PathBuf};

fn main() {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let library = package.with_file_name("ecs");
    let missing = library.join("unquoted");
    // rustc finds a remapped file by undoing the mapping, unless two mappings have the same target.
    let [one, other] = ["src", "decoy"].map(|from| {
        format!("--remap-path-prefix={}={}", library.join(from).display(), missing.display())
    });
    // The cargo that trybuild starts inherits these, in place of trybuild's own.
    let flags =
        [&one, &other, "--verbose", "--diagnostic-width=140", "-Adead_code", "-Aunused_variables"];
    println!("cargo::rustc-env=CARGO_ENCODED_RUSTFLAGS={}", flags.join("\x1f"));
    println!("cargo::rerun-if-changed=build.rs");
}
