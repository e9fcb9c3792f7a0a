//! kiddo's trees, in place of spatial indexes.

use crate::state::Of;
use bevy_ecs::prelude::*;
use colony::rules::map::Pos;
use glam::Vec2;
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use std::num::NonZero;

type Squared = SquaredEuclidean<f32>;

#[derive(Default)]
pub struct Tree {
    tree: Option<ImmutableKdTree<f32, 2>>,
    pub places: Vec<[f32; 2]>,
    members: Vec<Entity>,
}

impl Tree {
    pub fn rebuild<'a>(&mut self, members: impl Iterator<Item = (Entity, &'a Of<Pos>)>) {
        self.places.clear();
        self.members.clear();
        members.for_each(|(member, pos)| {
            self.members.push(member);
            self.places.push(pos.0.0.to_array());
        });
        self.tree =
            ImmutableKdTree::new_from_slice(&self.places).ok().filter(|_| !self.places.is_empty());
    }

    fn member(&self, item: u32) -> (Entity, Vec2) {
        (self.members[item as usize], self.places[item as usize].into())
    }

    pub fn nearest(&self, at: Vec2, within: f32) -> Option<(Entity, Vec2)> {
        let (tree, at) = (self.tree.as_ref()?, at.to_array());
        if within.is_infinite() {
            return Some(self.member(tree.query(&at).nearest_one::<Squared>().execute().item));
        }
        let bounded = tree
            .query(&at)
            .nearest_n::<Squared>(NonZero::<usize>::MIN)
            .within::<Squared>(within * within);
        bounded.execute().first().map(|found| self.member(found.item))
    }

    pub fn nth_nearest(&self, at: Vec2, skipped: usize) -> Option<Entity> {
        let count = NonZero::<usize>::MIN.saturating_add(skipped);
        let found = self.tree.as_ref()?.query(&at.to_array()).nearest_n::<Squared>(count).execute();
        Some(self.member(found.get(skipped)?.item).0)
    }

    pub fn near(&self, at: Vec2, radius: f32, mut each: impl FnMut(Entity, Vec2)) {
        let Some(tree) = &self.tree else { return };
        tree.query(&at.to_array()).within::<Squared>(radius * radius).unsorted().visit(|found| {
            let (member, place) = self.member(found.item);
            each(member, place);
        });
    }
}

#[derive(Resource, Default)]
pub struct Trees {
    pub armies: [Tree; 2],
    pub depots: [Tree; 2],
    pub deposits: Tree,
    /// No depot or deposit has come or gone since their trees were built.
    pub landmarks_are_current: bool,
}
