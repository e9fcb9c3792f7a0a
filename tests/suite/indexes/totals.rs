//! `sum`, `total` and `groups`.

use crate::common::*;
use ecs::cmp::ne;
use ecs::dynamic::*;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

macro_rules! kept {
    ($($(#[$more:meta])* $name:ident $(($field:ty))?;)*) => {$(
        #[derive(Component, Clone, Serialize, Deserialize)]
        #[component(save, clone)]
        $(#[$more])*
        struct $name $(($field))?;
    )*};
}
kept! {
    Grid(u16);
    Grids(Vec<u16>);
    Gold(i32);
    Watts(f64);
    Moved;
    #[component(sparse)] Bonus(u64);
    #[component(sparse)] Broken;
}

#[index(key = Grid, sum = Watts)]
struct Load;

fn total_of(amounts: &[f64]) -> f64 {
    let mut world = World::new();
    world.spawn_batch(amounts.iter().map(|&watts| (Grid(0), Watts(watts))));
    world.lookup::<Load, Entity>().total(Grid(0))
}

#[test]
fn a_total_depends_on_no_order_and_no_history() {
    let amounts = [1e16, 1.0, -1e16];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut world = World::new();
        for at in order {
            let member = world.spawn((Grid(0), Watts(0.1)));
            for watts in [1e300, f64::NAN, 5e-324, f64::NEG_INFINITY, amounts[at]] {
                world.get_mut::<Watts>(member).unwrap().0 = watts;
                assert_eq!(
                    world.lookup::<Load, Entity>().total(Grid(0)).is_finite(),
                    watts.is_finite()
                );
            }
        }
        let load = world.lookup::<Load, Entity>();
        assert_eq!([load.total(Grid(0)), load.grand_total(), load.total(Grid(1))], [1.0, 1.0, 0.0]);
    }
}

/// The processor rounds the sum of two floats once, so it can judge any total that comes to two.
#[test]
fn a_float_total_is_rounded_once() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut float = |exponent: u64, spread: u64| {
        let exponent = (exponent + rng.u64(..spread)).min(2046);
        f64::from_bits(
            rng.u64(..2) << 63 | exponent << 52 | ((rng.u64(..) << rng.u32(..52)) % (1 << 52)),
        )
    };
    for exponent in (0..2047).chain(900..1100).chain([0, 2046].repeat(50)) {
        let (one, other, passing) = (float(exponent, 1), float(exponent, 70), float(0, 2047));
        assert_eq!(total_of(&[one, passing, other, -passing]), one + other, "{one:e} + {other:e}");
    }
    let half_a_step = f64::EPSILON / 2.0;
    for tiny in [1e-25, 1e-300] {
        assert_eq!(total_of(&[1.0, half_a_step, tiny]), 1.0 + f64::EPSILON);
        assert_eq!(total_of(&[-1.0, -half_a_step, tiny]), -1.0);
    }
    assert_eq!(total_of(&[f64::MAX, f64::MAX, -f64::MAX]), f64::MAX);
    assert_eq!(total_of(&[f64::INFINITY, 1.0]), f64::INFINITY);
    assert!(total_of(&[f64::INFINITY, f64::NEG_INFINITY]).is_nan());
}

#[test]
fn each_type_of_amount_has_a_total_that_cannot_overflow() {
    macro_rules! check {
        ($($amount:ty => $total:ty),*) => {$({
            #[derive(Component)]
            #[index(key = Grid, sum = Amount)]
            struct Amount($amount);
            for amount in [<$amount>::MIN, <$amount>::MAX, 1 as $amount] {
                let (world, _) = world_of([(); 3].map(|()| (Grid(0), Amount(amount))));
                let total: $total = world.lookup::<Amount, Entity>().total(Grid(0));
                assert_eq!(total, amount as $total * 3 as $total);
            }
        })*};
    }
    check!(u8 => i64, i16 => i64, u32 => i64, i32 => i64, u64 => i128, isize => i128, f32 => f64);
}

#[test]
fn an_amount_is_computed_claimed_and_set_as_a_key_part_is() {
    #[derive(Key)]
    struct Count(u8);
    impl From<&Grids> for Count {
        fn from(grids: &Grids) -> Self {
            assert!(grids.0.len() < 3, "too many");
            Self(grids.0.len() as u8)
        }
    }
    #[index(key = Grid, sum = Grids as Count)]
    struct Links;

    let (mut world, [ada, _]) = world_of([0, 1].map(|len| (Grid(0), Grids(vec![0; len]))));
    let mut links = world.rekey::<Links, Entity>();
    links.set(ada, Grids(vec![1, 2])).unwrap();
    assert_eq!(links.total(Grid(0)), 3);
    links.set(ada, Grid(1)).unwrap();
    assert_eq!([0, 1].map(|grid| links.total(Grid(grid))), [1, 2]);
    assert_mentions(panic_message(|| drop(world.get::<Grids>(ada))), &["Grids"]);
    drop(links);

    world.insert(ada, (Grid(2), Grids(vec![0; 3]))).unwrap();
    assert_eq!(panic_message(|| drop(world.lookup::<Links, Entity>())), "too many");
    world.insert(ada, Grids(vec![0])).unwrap();
    assert_eq!(world.lookup::<Links, Entity>().total(Grid(2)), 1);
}

#[test]
fn a_changed_amount_counts_as_a_change_through_a_restore_and_costs_its_row() {
    let (mut world, [ada, ..]) = world_of([0; 50].map(|grid| (Grid(grid), Watts(1.0))));
    let log = Log::default();
    let mut writer = log.clone();
    world.add_systems(move |load: Lookup<Load>| writer.note(load.changed()));
    world.tick().unwrap();
    let (snapshot, before) = (world.snapshot().unwrap(), world.index_stats::<Load>().unwrap());
    world.get_mut::<Watts>(ada).unwrap().0 = 2.0;
    world.tick().unwrap();
    assert_eq!(world.index_stats::<Load>().unwrap().rows_examined, before.rows_examined + 1);
    world.restore(&snapshot).unwrap();
    world.tick().unwrap();
    assert_eq!(log.take(), ["true", "true", "false"]);
}

#[test]
fn a_dynamic_index_has_totals_and_refuses_as_a_static_one_does() {
    let (mut world, all) = world_of([3, 1, 3].map(Grid));
    let mut register =
        |name, schema| world.register_dynamic(ComponentSpec::new(name, schema)).unwrap();
    let (mana, wide) = (register("mana", Schema::F32), register("wide", Schema::U128));
    let (place, link) =
        (register("place", Schema::Tuple(vec![Schema::F32; 2])), register("link", Schema::Entity));
    all.iter().for_each(|&entity| world.insert_dynamic(entity, mana, 1.5.into()).unwrap());
    let by_grid = IndexSpec::new().key([world.register::<Grid>()]).sorted();
    let [summed, plain] =
        [by_grid.clone().sum(mana), by_grid.clone()].map(|spec| world.declare_index(spec).unwrap());

    let lookup = world.lookup_dynamic(summed).unwrap();
    assert_eq!(
        (lookup.total(&[3_u16.into()]), lookup.grand_total()),
        (Ok(3.0.into()), Ok(4.5.into()))
    );
    assert_eq!(lookup.total_where(&[], &[ne(3_u16.into())]), Ok(1.5.into()));
    let groups =
        lookup.groups().unwrap().map(|group| (group.key(), group.total(), list(group.iter())));
    assert_eq!(
        list(groups),
        [
            (vec![1_u16.into()], Ok(1.5.into()), vec![all[1]]),
            (vec![3_u16.into()], Ok(3.0.into()), vec![all[0], all[2]])
        ]
    );
    drop(lookup);
    assert_mentions(world.lookup_dynamic(plain).unwrap().grand_total().unwrap_err(), &["`sum`"]);

    for no_number in [wide, place, link, world.register::<Moved>(), world.register::<Grids>()] {
        assert!(matches!(
            world.declare_index(by_grid.clone().sum(no_number)),
            Err(IndexError::NotANumber(_))
        ));
    }
    let spatial = IndexSpec::new().key([place]).spatial().sum(mana);
    assert!(matches!(world.declare_index(spatial), Err(IndexError::SpatialWith(_))));
    assert!(matches!(
        world.declare_index(by_grid.sum(mana).not([mana])),
        Err(IndexError::NotIsKeyPart(_))
    ));
    world.drop_index(summed).unwrap();
}

/// The members of each key, with their amounts, in entity order.
type Scanned = BTreeMap<u16, Vec<(Entity, f64)>>;

/// `member` gives an entity's keys and amount.
fn scan(
    world: &World,
    unique: bool,
    member: impl Fn(Entity) -> Option<(Vec<u16>, f64)>,
) -> Scanned {
    let mut scanned = Scanned::new();
    for (entity, (keys, amount)) in
        world.entities().filter_map(|entity| Some((entity, member(entity)?)))
    {
        for key in keys {
            let members = scanned.entry(key).or_default();
            let is_visible = members.last().is_none_or(|last| !unique && last.0 != entity);
            members.extend(is_visible.then_some((entity, amount)));
        }
    }
    scanned
}

fn sum<'a>(groups: impl Iterator<Item = &'a Vec<(Entity, f64)>>) -> f64 {
    groups.flatten().map(|member| member.1).sum()
}

/// Declares an index, and a function that holds it against a scan, in the world or in a scope.
macro_rules! checked {
    ($($check:ident: [$($options:tt)*], $order:ident, $unique:literal, |$world:ident, $it:ident| $member:expr, $key:expr;)*) => {
        $(fn $check($world: &World, root: Option<Entity>, [low, high]: [u16; 2]) {
            #[index($($options)*)]
            struct Checked;
            let mut scanned = scan($world, $unique, |$it| $member);
            let all = $world.lookup::<Checked, Entity>();
            let within = root.map(|root| all.within(root));
            let lookup = within.as_ref().unwrap_or(&all);
            let is_seen = |it| root.is_none_or(|root| it == root || $world.ancestors(it).any(|above| above == root));
            scanned.values_mut().for_each(|members| members.retain(|member| is_seen(member.0)));
            scanned.retain(|_, members| !members.is_empty());

            assert_eq!(lookup.grand_total() as f64, sum(scanned.values()));
            for key in [low, high] {
                assert_eq!(lookup.total($key(key)) as f64, sum(scanned.get(&key).into_iter()));
            }
            let mut expected = list(scanned.values());
            checked!(@ $order, expected, {
                let between = scanned.iter().filter(|group| (low..).contains(group.0) && *group.0 != high);
                assert_eq!(lookup.total(ne($key(high)).and($key(low)..)) as f64, sum(between.map(|group| group.1)));
            });
            let expected = expected.into_iter().map(|members| {
                (members.len(), sum([members].into_iter()), list(members.iter().map(|member| member.0)))
            });
            let groups = lookup.groups().map(|group| (group.len(), group.total() as f64, list(group.iter())));
            assert_eq!(list(groups), list(expected));
        })*
        const CHECKS: &[fn(&World, Option<Entity>, [u16; 2])] = &[$($check),*];
    };
    (@ hashed, $groups:ident, $ranges:block) => { $groups.sort_by_key(|members| members[0].0) };
    (@ ascending, $groups:ident, $ranges:block) => { { _ = &mut $groups; $ranges } };
    (@ descending, $groups:ident, $ranges:block) => { { $groups.reverse(); $ranges } };
}

fn grid(world: &World, it: Entity) -> Option<Vec<u16>> {
    Some(vec![world.get::<Grid>(it).ok()?.0])
}

fn grids(world: &World, it: Entity) -> Option<Vec<u16>> {
    Some(world.get::<Grids>(it).ok()?.0.clone())
}

fn gold(world: &World, it: Entity) -> Option<f64> {
    Some(world.get::<Gold>(it).ok()?.0.into())
}

fn awake(world: &World, it: Entity) -> Option<Entity> {
    (!world.has::<Disabled>(it)).then_some(it)
}

checked! {
    hashed: [key = Grid, sum = Watts], hashed, false,
        |world, it| Some((grid(world, awake(world, it)?)?, world.get::<Watts>(it).ok()?.0)), Grid;
    with_sleepers: [key = Grid, sorted, sum = Gold, allow = Disabled], ascending, false,
        |world, it| grid(world, it).zip(gold(world, it)), Grid;
    sparse: [key = desc(Grid), sorted, sum = Bonus, not = Broken], descending, false,
        |world, it| Some((grid(world, awake(world, it)?)?, world.get::<Bonus>(it).ok()?.0 as f64)).filter(|_| !world.has::<Broken>(it)), Grid;
    unique: [key = Grid, unique, sum = Gold], hashed, true,
        |world, it| grid(world, it).zip(gold(world, it)), Grid;
    each: [key = each(Grids), sorted, sum = Gold], ascending, false,
        |world, it| grids(world, awake(world, it)?).zip(gold(world, it)), u16::from;
    each_hashed: [key = each(Grids), sum = Gold, with = Broken], hashed, false,
        |world, it| grids(world, awake(world, it)?).zip(gold(world, it)).filter(|_| world.has::<Broken>(it)), u16::from;
    each_unique: [key = each(Grids), unique, sum = Gold], hashed, true,
        |world, it| grids(world, it).zip(gold(world, it)), u16::from;
    sorted_unique: [key = desc(each(Grids)), sorted, unique, sum = Gold, not = Disabled], descending, true,
        |world, it| grids(world, awake(world, it)?).zip(gold(world, it)), u16::from;
}

#[test]
fn totals_and_groups_agree_with_a_scan() {
    for keys in [5, 700] {
        let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(keys.into()));
        let (mut snapshot, mut file) = (None, Vec::new());
        for _ in 0..1500 {
            let all = list(world.entities());
            let (it, other) = (rng.choice(&all).copied(), rng.choice(&all).copied());
            let (it, key, number) =
                (it.unwrap_or_else(|| world.spawn(())), rng.u16(..keys), rng.i32(-99..99));
            let member = |key| {
                (Grid(key), Grids(vec![key, key / 2]), Gold(number), Watts(f64::from(number) / 8.0))
            };
            match rng.u8(..30) {
                0 if all.len() < 300 => {
                    _ = world.spawn_batch((0..60).map(|_| member(rng.u16(..keys))))
                }
                0 => all[..200].iter().for_each(|&entity| _ = world.despawn(entity)),
                1 | 2 => world.insert(it, member(key)).unwrap(),
                3 => world.despawn(it).unwrap(),
                4 => _ = world.get_mut::<Gold>(it).map(|mut gold| gold.0 = number),
                5 => _ = world.get_mut::<Grid>(it).map(|mut grid| grid.0 = key),
                6 => _ = world.remove::<Gold>(it),
                7 | 8 => world.insert(it, Bonus(key.into())).unwrap(),
                9 if number < 0 => _ = world.remove::<Broken>(it),
                9 => world.insert(it, Broken).unwrap(),
                10 => world.insert(it, Moved).unwrap(),
                11 if number < 0 => world.enable(it).unwrap(),
                11 => world.disable(it).unwrap(),
                12 => _ = other.map(|parent| world.set_parent(it, parent)),
                13 => match rng.u8(..8) {
                    0 => world
                        .query::<(&mut Gold, &mut Watts)>()
                        .for_each(|(gold, watts)| (gold.0, watts.0) = (gold.0 + 1, -watts.0)),
                    1 => world.query::<&mut Grid>().for_each(|grid| grid.0 = (grid.0 + 1) % keys),
                    2 => world.shrink_to_fit(),
                    3 | 4 => snapshot = Some(world.snapshot().unwrap()),
                    5 => snapshot.iter().for_each(|snapshot| world.restore(snapshot).unwrap()),
                    6 if file.is_empty() => world.save_as(Format::Binary, &mut file).unwrap(),
                    _ if file.is_empty() => {}
                    _ => world.load_as(Format::Binary, &std::mem::take(&mut file)[..]).unwrap(),
                },
                _ => rng.choice(CHECKS).unwrap()(
                    &world,
                    other.filter(|_| number > 60),
                    [key, rng.u16(..keys)],
                ),
            }
        }
    }
}
