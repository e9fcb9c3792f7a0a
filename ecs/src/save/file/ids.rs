//! Lists of ids as runs.

use crate::entity::{Entity, IdRun};
use crate::save::SaveError;
use crate::support::reserve_tight;

/// How many more ids a file's runs may leave unsaid. Each id takes memory in a loaded world, so
/// without a limit a few bytes could ask for all of it.
pub(super) struct Unsaid(u64);

impl Unsaid {
    const MAX: u64 = 1 << 24;

    pub fn new() -> Self {
        Self(Self::MAX)
    }

    /// Past the limit, each id is a run of its own.
    pub fn runs(&mut self, ids: impl IntoIterator<Item = Entity>) -> Vec<IdRun> {
        let mut ids = ids.into_iter();
        let Some(mut run) = ids.next().map(IdRun::of) else { return Vec::new() };
        let mut runs = Vec::new();
        for id in ids {
            if self.0 > 0 && run.extend_to(id) {
                self.0 -= 1;
            } else {
                runs.push(std::mem::replace(&mut run, IdRun::of(id)));
            }
        }
        runs.push(run);
        runs
    }

    pub fn ids(&mut self, runs: &[IdRun]) -> Result<Vec<Entity>, SaveError> {
        for run in runs {
            self.0 = self.0.checked_sub(run.len() - 1).ok_or_else(|| {
                let most = Self::MAX;
                SaveError::Invalid(format!("with `{run}`, its runs stand for over {most} ids"))
            })?;
        }
        let mut ids = Vec::new();
        reserve_tight(&mut ids, count(runs) as usize);
        runs.iter().for_each(|run| run.append_to(&mut ids));
        Ok(ids)
    }
}

pub(super) fn count(runs: &[IdRun]) -> u64 {
    runs.iter().map(|run| run.len()).sum()
}

#[test]
fn past_the_limit_ids_are_listed_one_by_one() {
    let ids = [1, 2, 3, 2, 9, 8, 7, 6].map(|index| Entity::from_bits(1 << 32 | index).unwrap());
    let runs = Unsaid(3).runs(ids);
    let spelled = Vec::from_iter(runs.iter().map(IdRun::to_string));
    assert_eq!(spelled, ["1-3v1", "2v1", "9-8v1", "7v1", "6v1"]);
    assert_eq!(Unsaid(3).ids(&runs).unwrap(), ids);
    assert!(Unsaid(2).ids(&runs).is_err());
}
