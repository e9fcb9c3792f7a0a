//! One mistake to a file in `fail/`. `TRYBUILD=overwrite` renews the expected messages.

/// Apart from the passing cases: with any of those, trybuild builds where it would only check.
#[test]
fn mistakes_fail_cargo_check() {
    trybuild::TestCases::new().compile_fail("fail/*/*.rs");
}

#[test]
fn unusual_programs_run_or_fail_to_build() {
    let cases = trybuild::TestCases::new();
    cases.pass("pass/*.rs");
    // A constant in a generic function is evaluated only by a build.
    cases.compile_fail("fail-to-build/*.rs");
}

/// So that renewing the messages cannot let a second error in unseen.
#[test]
fn one_mistake_gives_one_error() {
    const GIVE_TWO: [&str; 2] = ["key_with_returns_no_key", "no_component_and_used"];
    let entries = |folder: std::path::PathBuf| {
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
    };
    for path in entries("fail".into()).flat_map(entries) {
        if path.extension().is_some_and(|extension| extension == "stderr") {
            let text = std::fs::read_to_string(&path).unwrap();
            let errors = text.lines().filter(|line| line.starts_with("error")).count();
            let gives_two = GIVE_TWO.iter().any(|name| path.file_stem().unwrap() == *name);
            assert_eq!(errors, 1 + usize::from(gives_two), "in {}", path.display());
        }
    }
}
