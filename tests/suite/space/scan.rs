//! What the spatial calls must give, by looking at every member.

use ecs::prelude::*;

/// A point has two equal corners.
#[derive(Clone, Debug)]
pub struct Place {
    pub min: Vec<f64>,
    pub max: Vec<f64>,
}

impl Place {
    pub fn point(at: &[f64]) -> Self {
        Self { min: at.into(), max: at.into() }
    }

    fn axes(&self) -> impl Iterator<Item = (f64, f64)> {
        self.min.iter().copied().zip(self.max.iter().copied())
    }

    fn is_proper(&self) -> bool {
        self.axes().all(|(min, max)| min <= max)
    }

    fn touches(&self, other: &Self) -> bool {
        self.axes().zip(other.axes()).all(|(own, other)| own.0 <= other.1 && other.0 <= own.1)
    }
}

pub struct Scan {
    /// In entity order.
    members: Vec<(Entity, Place)>,
    /// To the index's type of distance. Rounding each `f64` result gives that of `f32` arithmetic.
    round: fn(f64) -> f64,
}

impl Scan {
    pub fn new(members: impl Iterator<Item = (Entity, Place)>, round: fn(f64) -> f64) -> Self {
        let mut members: Vec<_> = members.filter(|member| member.1.is_proper()).collect();
        members.sort_by_key(|member| member.0);
        Self { members, round }
    }

    /// The squared distance, if it is within the radius.
    fn within(&self, one: &Place, other: &Place, radius: f64) -> Option<f64> {
        let round = self.round;
        let sum = one.axes().zip(other.axes()).fold(0.0, |sum, (one, other)| {
            let gap = round((one.0 - other.1).max(other.0 - one.1).max(0.0));
            round(sum + round(gap * gap))
        });
        (radius >= 0.0 && sum <= round(radius * radius)).then_some(sum)
    }

    fn ranked(&self, measure: impl Fn(&Place) -> Option<f64>) -> Vec<(f64, Entity)> {
        let found =
            self.members.iter().filter_map(|(entity, place)| Some((measure(place)?, *entity)));
        let mut found: Vec<_> = found.collect();
        found.sort_by(|one, other| one.0.total_cmp(&other.0));
        found
    }

    pub fn nearest(&self, point: &[f64], radius: f64) -> Vec<(f64, Entity)> {
        let point = Place::point(point);
        let found = self.ranked(|place| self.within(place, &point, radius)).into_iter();
        let round = self.round;
        let distance = |squared: f64| {
            let root = round(squared.sqrt());
            // The next number of the index's own type, which is `f32` if that rounds 0.1.
            let next =
                if round(0.1) == 0.1 { root.next_up() } else { (root as f32).next_up().into() };
            if round(root * root) < squared { next } else { root }
        };
        found.map(|(squared, entity)| (distance(squared), entity)).collect()
    }

    pub fn in_box(&self, region: &Place) -> Vec<Entity> {
        let inside =
            self.members.iter().filter(|member| region.is_proper() && member.1.touches(region));
        inside.map(|member| member.0).collect()
    }

    pub fn ray(&self, origin: &[f64], direction: &[f64], length: f64) -> Vec<(f64, Entity)> {
        let round = self.round;
        self.ranked(|place| {
            let (mut entry, mut exit) = (0.0, f64::INFINITY);
            for ((min, max), (&from, &by)) in place.axes().zip(origin.iter().zip(direction)) {
                let [one, other] = [min, max].map(|side| round(round(side - from) / by));
                if by != 0.0 {
                    (entry, exit) =
                        (f64::max(entry, one.min(other)) + 0.0, exit.min(one.max(other)));
                } else if !(min..=max).contains(&from) {
                    return None;
                }
            }
            (entry <= exit && entry <= length && entry.is_finite()).then_some(entry)
        })
    }

    /// The lower entity of each comes first.
    pub fn pairs(&self, distance: f64) -> Vec<(Entity, Entity)> {
        let mut pairs = Vec::new();
        for (at, (first, one)) in self.members.iter().enumerate() {
            let later = self.members[at + 1..].iter();
            let close = later.filter(|other| self.within(one, &other.1, distance).is_some());
            pairs.extend(close.map(|other| (*first, other.0)));
        }
        pairs
    }
}
