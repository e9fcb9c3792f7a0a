use ecs::prelude::*;

struct Hit;
struct Heal;

#[observer]
fn react(hit: On<Hit>, heal: On<Heal>) {}

fn main() {}
