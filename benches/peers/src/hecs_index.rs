//! hecs with a hash map, B-tree or sorted `Vec` that the program keeps current itself: the best that
//! an expert does by hand.

use crate::hecs::*;
use hashbrown::HashMap;
use hecs::{Entity, World};
use smallvec::SmallVec;
use std::collections::BTreeSet;
use workloads::{Step, Work, data::*};

fn with_scores(world: &mut World, n: usize) -> Vec<Entity> {
    world.spawn_batch((0..n).map(|i| (Score(score(i)), Health(i as u32)))).collect()
}

pub fn with_map(work: Work) -> Option<Step> {
    let mut world = World::new();
    let mut tick = 0;
    let with_ids = |world: &mut World, n| -> Vec<Entity> {
        world.spawn_batch((0..n).map(|i| (Id(id(i)), Health(i as u32)))).collect()
    };
    let by_id = |world: &mut World| -> HashMap<u64, Entity> {
        world.query_mut::<(Entity, &Id)>().into_iter().map(|(e, id)| (id.0, e)).collect()
    };
    let by_score = |world: &mut World| -> BTreeSet<(u32, u64)> {
        let rows = world.query_mut::<(Entity, &Score)>().into_iter();
        rows.map(|(e, score)| (score.0, e.to_bits().get())).collect()
    };
    let top = |set: &BTreeSet<(u32, u64)>| set.iter().rev().take(100).map(|k| k.0 as u64).sum();
    Some(match work {
        Work::Point(n) => {
            with_ids(&mut world, n);
            let map = by_id(&mut world);
            let wanted: Vec<_> = picks(n).into_iter().map(id).collect();
            Box::new(move || {
                let view = world.view_mut::<&Health>();
                wanted.iter().map(|id| view.get(map[id]).unwrap().0 as u64).sum()
            })
        }
        Work::PointText(n) => {
            let map: HashMap<_, _> = (0..n)
                .map(|i| (name(i), world.spawn((Label(name(i)), Health(i as u32)))))
                .collect();
            let wanted: Vec<_> = picks(n).into_iter().map(name).collect();
            Box::new(move || {
                let view = world.view_mut::<&Health>();
                wanted.iter().map(|name| view.get(map[name]).unwrap().0 as u64).sum()
            })
        }
        Work::HashBuild(n) => Box::new(move || {
            let mut world = World::new();
            with_ids(&mut world, n);
            by_id(&mut world).contains_key(&id(0)).into()
        }),
        Work::HashRekey(n, one_in) => {
            let all = with_ids(&mut world, n);
            let mut map = by_id(&mut world);
            Box::new(move || {
                tick += 1;
                let mut last = 0;
                if one_in == 1 {
                    world.query_mut::<&mut Id>().into_iter().for_each(|id| id.0 = mix(id.0));
                    last = world.get::<&Id>(all[n / 2]).unwrap().0;
                    map.clear();
                    let rows = world.query_mut::<(Entity, &Id)>().into_iter();
                    map.extend(rows.map(|(e, id)| (id.0, e)));
                } else {
                    let mut view = world.view_mut::<&mut Id>();
                    for i in changing(n, one_in, tick) {
                        let id = view.get_mut(all[i]).unwrap();
                        map.remove(&id.0);
                        id.0 = mix(id.0);
                        map.insert(id.0, all[i]);
                        last = id.0;
                    }
                }
                world.get::<&Health>(map[&last]).unwrap().0.into()
            })
        }
        Work::Interleaved(n) => {
            let all = with_ids(&mut world, n);
            let (mut map, wanted) = (by_id(&mut world), picks(n));
            Box::new(move || {
                let rekey_and_find = |&i: &usize| {
                    let id = world.query_one_mut::<&mut Id>(all[i]).unwrap();
                    map.remove(&id.0);
                    id.0 = mix(id.0);
                    map.insert(id.0, all[i]);
                    let found = map[&id.0];
                    world.query_one_mut::<&Health>(found).unwrap().0 as u64
                };
                wanted[..INTERLEAVED].iter().map(rekey_and_find).sum()
            })
        }
        Work::IndexedChurn(n) => {
            let mut all = with_ids(&mut world, n);
            let mut map = by_id(&mut world);
            Box::new(move || {
                tick += 1;
                let mut last = 0;
                for i in changing(n, 100, tick) {
                    let old = world.query_one_mut::<&Id>(all[i]).unwrap().0;
                    map.remove(&old);
                    world.despawn(all[i]).unwrap();
                    last = mix(old);
                    all[i] = world.spawn((Id(last), Health(i as u32)));
                    map.insert(last, all[i]);
                }
                for i in changing(n, 100, tick / 2 + 500) {
                    if world.remove_one::<Data>(all[i]).is_err() {
                        world.insert_one(all[i], Data(0.0)).unwrap();
                    }
                }
                world.get::<&Health>(map[&last]).unwrap().0.into()
            })
        }
        Work::BigBuckets(n) => {
            let rows = (0..n).map(|i| (Team(score(i) as u8 % 4), Health(i as u32)));
            let all: Vec<_> = world.spawn_batch(rows).collect();
            let mut teams: [BTreeSet<u32>; 4] = Default::default();
            (0..n).for_each(|i| _ = teams[score(i) as usize % 4].insert(i as u32));
            Box::new(move || {
                tick += 1;
                let mut view = world.view_mut::<(&mut Team, &Health)>();
                for i in changing(n, 1000, tick) {
                    let (team, _) = view.get_mut(all[i]).unwrap();
                    teams[team.0 as usize].remove(&(i as u32));
                    team.0 = (team.0 + 1) % 4;
                    teams[team.0 as usize].insert(i as u32);
                }
                let first = teams[0].iter().take(100);
                first.map(|&i| view.get_mut(all[i as usize]).unwrap().1.0 as u64).sum()
            })
        }
        Work::Grid(n) => {
            let side = side(n);
            world.spawn_batch(
                (0..n).map(|i| agent(i, side)).map(|(at, by)| (At(at), By(by), Cell([0; 2]))),
            );
            let mut map: HashMap<[i32; 2], SmallVec<[Entity; 8]>> = HashMap::new();
            Box::new(move || {
                map.values_mut().for_each(SmallVec::clear);
                for (e, at, by, cell) in world.query_mut::<(Entity, &mut At, &By, &mut Cell)>() {
                    cell.0 = advance(&mut at.0, by.0, side);
                    map.entry(cell.0).or_default().push(e);
                }
                let (view, mut pairs) = (world.view::<&At>(), 0);
                for (at, cell) in world.query::<(&At, &Cell)>().iter() {
                    for cell in around(cell.0) {
                        for &other in map.get(&cell).into_iter().flatten() {
                            pairs += near(at.0, view.get(other).unwrap().0);
                        }
                    }
                }
                pairs
            })
        }
        Work::SortedBuild(n) => Box::new(move || {
            let mut world = World::new();
            with_scores(&mut world, n);
            top(&by_score(&mut world))
        }),
        Work::SortedRekey(n, one_in) => {
            let all = with_scores(&mut world, n);
            let mut set = by_score(&mut world);
            Box::new(move || {
                tick += 1;
                if one_in == 1 {
                    world.query_mut::<&mut Score>().into_iter().for_each(|s| s.0 = next_score(s.0));
                    set = by_score(&mut world);
                } else {
                    let mut view = world.view_mut::<&mut Score>();
                    for i in changing(n, one_in, tick) {
                        let (score, bits) = (view.get_mut(all[i]).unwrap(), all[i].to_bits().get());
                        set.remove(&(score.0, bits));
                        score.0 = next_score(score.0);
                        set.insert((score.0, bits));
                    }
                }
                top(&set)
            })
        }
        Work::Range(n) => {
            with_scores(&mut world, n);
            let (set, wanted) = (by_score(&mut world), ranges(n));
            Box::new(move || {
                let view = world.view_mut::<&Health>();
                let found = wanted.iter().flat_map(|&(from, to)| set.range((from, 0)..(to, 0)));
                found.map(|k| view.get(Entity::from_bits(k.1).unwrap()).unwrap().0 as u64).sum()
            })
        }
        _ => return None,
    })
}

/// Sorts all the scores into `list`, and sums the top 100.
fn sort(world: &mut World, list: &mut Vec<(u32, Entity)>) -> u64 {
    list.clear();
    list.extend(world.query_mut::<(&Score, Entity)>().into_iter().map(|(score, e)| (score.0, e)));
    list.sort_unstable_by_key(|&(score, e)| u64::from(score) << 32 | u64::from(e.id()));
    list.iter().rev().take(100).map(|entry| u64::from(entry.0)).sum()
}

/// Sorting again beats a tree when much changes, and reading a `Vec` beats it when nothing does.
pub fn with_sorted_vec(work: Work) -> Option<Step> {
    let (mut world, mut list, mut tick) = (World::new(), Vec::new(), 0);
    Some(match work {
        Work::SortedBuild(n) => Box::new(move || {
            let mut world = World::new();
            with_scores(&mut world, n);
            sort(&mut world, &mut Vec::new())
        }),
        Work::SortedRekey(n, one_in) if one_in <= 30 => {
            let all = with_scores(&mut world, n);
            Box::new(move || {
                tick += 1;
                if one_in == 1 {
                    world.query_mut::<&mut Score>().into_iter().for_each(|s| s.0 = next_score(s.0));
                } else {
                    let mut view = world.view_mut::<&mut Score>();
                    for i in changing(n, one_in, tick) {
                        let score = view.get_mut(all[i]).unwrap();
                        score.0 = next_score(score.0);
                    }
                }
                sort(&mut world, &mut list)
            })
        }
        Work::Range(n) => {
            with_scores(&mut world, n);
            sort(&mut world, &mut list);
            let wanted = ranges(n);
            Box::new(move || {
                let (view, first) = (world.view_mut::<&Health>(), |score| {
                    list.partition_point(|entry| entry.0 < score)
                });
                let found = wanted.iter().flat_map(|&(from, to)| &list[first(from)..first(to)]);
                found.map(|entry| view.get(entry.1).unwrap().0 as u64).sum()
            })
        }
        _ => return None,
    })
}
