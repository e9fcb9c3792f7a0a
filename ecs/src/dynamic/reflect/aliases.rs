//! serde lists an enum's aliases among its variants. An alias is what reads back under another name.

use super::Reflected;
use super::from_serde::{each_node, parts, tree};
use super::to_serde::build;
use crate::component::Codec;

/// Takes them out of each variant's `choices`.
pub(super) fn drop_aliases(codec: &Codec, value: &mut Reflected) {
    let mut enums = Vec::new();
    each_node(value, &mut |node| match node {
        Reflected::Variant { choices, .. } if !enums.contains(choices) => {
            enums.push(choices.clone())
        }
        _ => {}
    });
    for names in enums {
        let mut small = value.clone();
        keep_one_of(&names, &mut small);
        let is_alias = |name: &String| {
            let mut trial = small.clone();
            each_of(&names, &mut trial, |node| *node = Reflected::variant(name, Reflected::Blank));
            let built = build(codec, &mut trial).and_then(|built| tree((codec.row)(&built, 0)));
            built.is_ok_and(|mut built| {
                count_variants(&mut built, name) < count_variants(&mut trial, name)
            })
        };
        let variants = Vec::from_iter(names.iter().filter(|name| !is_alias(name)).cloned());
        each_of(&names, value, |node| {
            if let Reflected::Variant { choices, .. } = node {
                choices.clone_from(&variants);
            }
        });
    }
}

/// Empties the lists and maps, but for one item that holds the enum with these names. It says whether
/// the value holds that.
fn keep_one_of(names: &[String], value: &mut Reflected) -> bool {
    fn keep<T>(items: &mut Vec<T>, holds: impl FnMut(&mut T) -> bool) -> bool {
        *items = Vec::from_iter(items.iter_mut().position(holds).map(|at| items.swap_remove(at)));
        !items.is_empty()
    }
    match value {
        Reflected::Variant { choices, .. } if choices == names => true,
        Reflected::List(items) => keep(items, |item| keep_one_of(names, item)),
        Reflected::Map(pairs) => {
            keep(pairs, |(key, item)| keep_one_of(names, key) | keep_one_of(names, item))
        }
        _ => parts(value).into_iter().fold(false, |holds, part| holds | keep_one_of(names, part)),
    }
}

/// Visits the values of the enum with these names.
fn each_of(names: &[String], value: &mut Reflected, mut visit: impl FnMut(&mut Reflected)) {
    each_node(value, &mut |node| {
        if matches!(node, Reflected::Variant { choices, .. } if choices == names) {
            visit(node);
        }
    });
}

fn count_variants(value: &mut Reflected, wanted: &str) -> usize {
    let mut count = 0;
    each_node(value, &mut |node| {
        count += usize::from(matches!(node, Reflected::Variant { name, .. } if name == wanted))
    });
    count
}
