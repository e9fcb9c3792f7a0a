//! The name of an instance of a generic type. Files hold it, so no dependency decides it.

/// A type's name without modules or lifetimes: `Slot<Cow<str>>`.
pub(crate) fn short_name(full: &str) -> String {
    let full = full.replace("'_, ", "").replace("<'_>", "");
    let pieces = full.split_inclusive([' ', '<', '>', '(', ')', '[', ']', ',', ';', '&']);
    pieces.map(without_modules).collect()
}

fn without_modules(path: &str) -> &str {
    let Some((before, _)) = path.rsplit_once("::") else { return path };
    // What a type holds keeps that type's name.
    let owner = before.rsplit("::").next().filter(|owner| owner.starts_with(char::is_uppercase));
    &path[owner.map_or(before.len() + "::".len(), |owner| before.len() - owner.len())..]
}

#[test]
fn names_are_those_that_files_hold() {
    for (full, short) in [
        ("game::Slot<u8>", "Slot<u8>"),
        ("game::Slot<alloc::borrow::Cow<'_, str>>", "Slot<Cow<str>>"),
        ("a::Slot<(b::Lent<'_, '_>, [c::d::Tile; 2])>", "Slot<(Lent, [Tile; 2])>"),
        ("a::Grid<b::Shape::Tile, 3, &mut dyn c::Draw>", "Grid<Shape::Tile, 3, &mut dyn Draw>"),
    ] {
        assert_eq!(short_name(full), short);
    }
}
