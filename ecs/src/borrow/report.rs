//! The ledger in words.

use super::claim::{Claim, Site};
use crate::entity::Entity;
use crate::rules::Mode;
use crate::storage::Storage;
use std::fmt;
use std::panic::Location;

/// One claim, as [`World::claims`](crate::World::claims) lists it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClaimInfo {
    /// The component's or resource's name.
    pub component: String,
    /// Whether it is read or written.
    pub mode: Mode,
    /// The entity of a row claim. `None` for a claim on all rows of the archetype.
    pub entity: Option<Entity>,
    /// That entity's [label](crate::World::label).
    pub label: Option<String>,
    /// The names of the archetype's components.
    pub archetype: String,
    /// Where the holder was created.
    pub location: &'static Location<'static>,
    /// The system and its parameter, if the holder is one.
    pub system: Option<String>,
}

impl ClaimInfo {
    pub(super) fn new(storage: &Storage, site: Site, claim: Claim) -> Self {
        Self {
            component: storage.components.info(claim.component).name.to_string(),
            mode: claim.mode,
            entity: claim.row,
            label: None,
            archetype: storage.archetype(claim.archetype).names.to_string(),
            location: site.location,
            system: site.system.map(|(name, parameter)| match parameter {
                0 => format!("the rows of system `{}`", name()),
                _ => format!("parameter {parameter} of system `{}`", name()),
            }),
        }
    }

    fn rows(&self) -> String {
        match self.entity {
            Some(Entity::RESOURCES) => "the resource entity".into(),
            Some(entity) => match &self.label {
                Some(label) => format!("entity {entity} {label:?}"),
                None => format!("entity {entity}"),
            },
            None => format!("all rows of ({})", self.archetype),
        }
    }

    fn holder(&self) -> String {
        match &self.system {
            Some(system) => format!("{}, {system}", self.location),
            None => self.location.to_string(),
        }
    }

    fn mode(&self) -> &'static str {
        if self.mode.writes() { "write" } else { "read" }
    }
}

impl fmt::Display for ClaimInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}` of {}, at {}", self.mode(), self.component, self.rows(), self.holder())
    }
}

/// Who holds what, and where. It prints as a table, and dereferences to a slice.
#[derive(Clone, Debug)]
pub struct Claims(pub(super) Vec<ClaimInfo>);

impl std::ops::Deref for Claims {
    type Target = [ClaimInfo];

    fn deref(&self) -> &[ClaimInfo] {
        &self.0
    }
}

impl IntoIterator for Claims {
    type Item = ClaimInfo;
    type IntoIter = std::vec::IntoIter<ClaimInfo>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Claims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut widths = ["component".len(), "mode".len(), "rows".len()];
        for claim in self.iter() {
            for (width, cell) in
                widths.iter_mut().zip([&claim.component, claim.mode(), &claim.rows()])
            {
                *width = cell.chars().count().max(*width);
            }
        }
        let [first, second, third] = widths;
        let mut line = |component: &str, mode: &str, rows: &str, holder: &str| {
            writeln!(f, "{component:first$}  {mode:second$}  {rows:third$}  {holder}")
        };
        line("component", "mode", "rows", "holder")?;
        self.iter().try_for_each(|one| line(&one.component, one.mode(), &one.rows(), &one.holder()))
    }
}

#[cold]
pub(super) fn conflict(storage: &Storage, wanted: (Site, Claim), held: (Site, Claim)) -> String {
    let wanted = ClaimInfo::new(storage, wanted.0, wanted.1);
    let held = ClaimInfo::new(storage, held.0, held.1);
    let remedy = if wanted.entity.is_some() && held.entity.is_some() {
        "drop the first holder before creating the second, or copy the value out of it"
    } else {
        "a query or a lookup claims whole archetypes, even rows that it never visits, so the two \
         conflict wherever their rows are, and a lookup also claims its index's key parts\n\
         drop the first holder before creating the second, reach the entity through the query's own \
         `get` or `get_mut`, or separate the two with `With` and `Without`"
    };
    format!(
        "borrow conflict on `{}`\n  wanted: {wanted}\n  held:   {held}\n{remedy}",
        wanted.component
    )
}
