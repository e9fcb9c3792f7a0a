//! The order of iteration follows the world's state, and never its history.

use crate::common::*;
use ecs::dynamic::*;
use ecs::prelude::*;

mod player {
    #[derive(ecs::Component)]
    pub struct State;
}

mod enemy {
    #[derive(ecs::Component)]
    pub struct State;
}

fn order(world: &World) -> Vec<u32> {
    list(world.query::<&A>().iter().map(|a| a.0))
}

#[test]
fn types_of_one_name_order_the_same_whichever_was_used_first() {
    let in_block = {
        #[derive(Component)]
        struct State;
        |world: &mut World| _ = world.spawn((A(2), State))
    };
    let in_other_block = {
        #[derive(Component)]
        struct State;
        |world: &mut World| _ = world.spawn((A(3), State))
    };
    let mut spawns: [fn(&mut World); 4] = [
        |world| _ = world.spawn((A(0), player::State)),
        |world| _ = world.spawn((A(1), enemy::State)),
        in_block,
        in_other_block,
    ];
    let orders = [(); 2].map(|()| {
        let mut world = World::new();
        spawns.reverse();
        spawns.iter().for_each(|spawn| spawn(&mut world));
        order(&world)
    });
    assert_eq!(orders[0], orders[1]);
}

#[test]
fn thousands_of_archetypes_go_by_name_in_whatever_order_they_came() {
    let mut shuffled = list(0..3000);
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    let converging = (0..1500).flat_map(|number| [number, 2999 - number]);
    for numbers in [list(0..3000), list((0..3000).rev()), list(converging), shuffled] {
        let mut world = World::new();
        for number in numbers {
            let tag = ComponentSpec::new(format!("t{number:04}"), Schema::Bool);
            let (tag, entity) = (world.register_dynamic(tag).unwrap(), world.spawn(A(number)));
            world.insert_dynamic(entity, tag, true.into()).unwrap();
            if number % 7 == 0 {
                assert_eq!(world.query::<&A>().get(entity), Ok(&A(number)));
            }
        }
        assert_eq!(order(&world), list(0..3000));
    }
}
