//! Spatial workloads, and each contender's side of them. The peers keep their data in plain `Vec`s.

pub mod data;
mod grid;
pub mod interfaces;
pub mod keyed;
mod kiddo;
mod packed;
mod parry;
mod rstar;

pub use workloads::Step;

/// Builds a contender's step for a workload, or `None` where it has no such feature.
pub type Contender = (&'static str, fn(Work) -> Option<Step>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    /// Four agents to a unit square or cube.
    Even,
    /// 64 crowds of that density, far apart.
    Clumped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// Every agent moves, then sums the masses of those within `SIGHT`, its own included.
    Neighbours(usize, Spread),
    /// Every agent moves, then each pair within `SIGHT` adds both masses.
    Pairs(usize, Spread),
    /// Every agent moves, then each even one finds the nearest odd one.
    Nearest(usize, Spread),
    /// A hundredth of the agents move, then 100 squares or cubes are read.
    Regions(usize, Spread),
    /// Of boxes of mixed sizes a tenth move, then each overlapping pair adds both masses.
    Overlaps(usize),
    /// A hundredth of those boxes move, then 1,000 rays each find the first that they hit.
    Rays(usize),
}

impl Work {
    /// Every workload, with this many agents. `Regions` has its own number.
    pub fn all(n: usize, in_regions: usize) -> [Self; 9] {
        use Spread::{Clumped, Even};
        [
            Self::Neighbours(n, Even),
            Self::Neighbours(n, Clumped),
            Self::Pairs(n, Even),
            Self::Pairs(n, Clumped),
            Self::Nearest(n, Even),
            Self::Nearest(n, Clumped),
            Self::Regions(in_regions, Even),
            Self::Overlaps(n),
            Self::Rays(n),
        ]
    }
}

/// The libraries, in `D` dimensions.
pub fn libraries<const D: usize>() -> [Contender; 4] {
    let parry = if D == 2 { parry::flat::step } else { parry::solid::step };
    let packed = if D == 2 { packed::step } else { |_| None };
    [("kiddo", kiddo::step::<D>), ("rstar", rstar::step::<D>), ("parry", parry), ("packed", packed)]
}

/// No library, but the limit: a counting-sort grid that is told the world's bounds and the radius.
pub fn grid<const D: usize>(work: Work) -> Option<Step> {
    grid::step::<D>(work)
}
