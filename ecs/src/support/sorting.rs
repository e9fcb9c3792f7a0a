//! A sort for code that seldom runs. Each of the standard library's costs 1,500 lines of LLVM IR.

use std::cmp::Ordering;

/// Sorts stably. The sorting itself is compiled once for all types.
pub(crate) fn sort_seldom<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.len() < 2 {
        return;
    }
    let swaps = swaps(items.len(), &|one, other| compare(&items[one], &items[other]));
    for (position, other) in swaps.into_iter().enumerate() {
        items.swap(position, other);
    }
}

/// What each position in turn must be swapped with.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..len);
    order.sort_unstable_by(|&one, &other| compare(one, other).then(one.cmp(&other)));
    for position in 0..len {
        // An item that was before this position has been swapped onwards.
        while order[position] < position {
            order[position] = order[order[position]];
        }
    }
    order
}

#[test]
fn it_agrees_with_a_stable_sort() {
    for len in 0..60u32 {
        let mut items = Vec::from_iter((0..len).map(|at| ((at * at + len) * 7 % 11, at)));
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0);
        sort_seldom(&mut items, |one, other| one.0.cmp(&other.0));
        assert_eq!(items, expected);
    }
}
