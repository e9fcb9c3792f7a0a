use ecs::prelude::*;
use test_attribute::becomes;

#[derive(Component)]
struct Reader<F>(F);

#[derive(Bundle)]
#[becomes(struct Hero(Reader<for<'a> fn(&'a str)>);)]
struct Hero(Reader<fn(&'static str)>);

fn main() {}
