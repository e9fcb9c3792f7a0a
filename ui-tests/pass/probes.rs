//! Every way to give a key.

use ecs::cmp::{ge, gt, le, lt, ne};
use ecs::prelude::*;
use std::ops::Bound;

#[derive(Component)]
#[index(sorted, unique)]
struct Name(String);
#[derive(Component, Clone, Copy)]
struct Score(u32);

#[derive(Key)]
struct Tens(u32);

impl From<&Score> for Tens {
    fn from(score: &Score) -> Self {
        Self(score.0 / 10)
    }
}

impl From<&Score> for u32 {
    fn from(score: &Score) -> Self {
        score.0 % 10
    }
}

impl From<&Score> for (u8, bool) {
    fn from(_: &Score) -> Self {
        (0, true)
    }
}

impl From<&Score> for &'static str {
    fn from(_: &Score) -> Self {
        "fair"
    }
}

#[index(key = (Name, desc(Score)), sorted, unique)]
struct Board;
#[index(key = (desc(Score as Tens), Score as u32), sorted)]
struct Digits;
#[index(key = Score as (u8, bool))]
struct Paired;
#[index(key = Score as &'static str)]
struct Graded;
#[index(key = Parent)]
struct Children;
#[index(key = (), with = Score)]
struct Scored;

fn main() {
    let mut world = World::new();
    let (root, ada) = (world.spawn(()), world.spawn((Name("ada".into()), Score(42))));
    world.set_parent(ada, root).unwrap();
    let (mut name, text, score) = (Name("ada".into()), String::from("ada"), Score(42));

    let names = world.lookup::<Name, Entity>();
    let (board, digits) = (world.lookup::<Board, Entity>(), world.lookup::<Digits, Entity>());
    let got = [
        names.get("ada"),
        names.get(text.as_str()),
        names.get(&name),
        names.get(&mut name),
        names.get(("ada",)),
        names.get(Name("ada".into())),
        names.get_many(["ada"]).next().unwrap(),
        board.get(("ada", score)),
        board.get((&name, &score)),
    ];
    assert_eq!(got, [Some(ada); 9]);

    let found = [
        names.find("a".."b").count(),
        names.find(..).count(),
        names.find(&name..=&name).count(),
        board.find(()).count(),
        board.find("ada").count(),
        board.find(("ada", ..)).count(),
        board.find(("ada", score..)).count(),
        board.find(("ada", ..=score)).count(),
        board.find(("ada", ..Score(43))).count(),
        board.find(("ada", (Bound::Excluded(Score(1)), Bound::Unbounded))).count(),
        board.find((&name, gt(Score(0)).and(ne(&Score(3))).and(..Score(50)))).count(),
        board.find(ge("a").and(le(&name)).and(lt("b"))).count(),
        digits.find(Tens(4)).count(),
        digits.find((Tens(4), 2)).count(),
        digits.find((Tens(4), 1..3)).count(),
        world.lookup::<Paired, Entity>().find((0, true)).count(),
        world.lookup::<Graded, Entity>().find("fair").count(),
        world.lookup::<Children, Entity>().find(root).count(),
        world.lookup::<Children, Entity>().find(&root).count(),
        world.lookup::<Scored, Entity>().iter().count(),
    ];
    assert_eq!(found, [1; 20]);
}
