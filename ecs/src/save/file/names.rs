//! What a file calls a column, and which of a world's types that is.

use super::chunk::ColumnRef;
use crate::component::{ComponentIdx, ComponentInfo, SavedType, short_name};
use crate::save::SaveError;
use crate::world::World;
use foldhash::HashMap;
use std::cell::RefCell;
use std::fmt;

/// `Health`, or `Health#3` for its third form, and then `#binary` if the values are encoded.
#[derive(Clone, Copy)]
pub(super) struct Heading<'a> {
    pub name: &'a str,
    /// From 1.
    pub form: usize,
    /// Otherwise they are as the format itself writes the type.
    pub is_encoded: bool,
}

const ENCODED: &str = "#binary";

impl<'a> Heading<'a> {
    pub fn of(info: &'a ComponentInfo, is_encoded: bool) -> Self {
        Self { name: info.saved_name(), form: info.earlier_forms() + 1, is_encoded }
    }

    pub fn parse(text: &'a str) -> Self {
        let (text, is_encoded) =
            text.strip_suffix(ENCODED).map_or((text, false), |text| (text, true));
        let numbered =
            text.rsplit_once('#').and_then(|(name, form)| Some((name, form.parse().ok()?)));
        let (name, form) = numbered.unwrap_or((text, 1));
        Self { name, form, is_encoded }
    }
}

impl fmt::Display for Heading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        // A name that has the sign could otherwise be taken for a name and a form.
        if self.form > 1 || self.name.contains('#') {
            write!(f, "#{}", self.form)?;
        }
        f.write_str(if self.is_encoded { ENCODED } else { "" })
    }
}

/// Puts columns in the order that files have them in.
pub(super) fn sort_by_name(columns: &mut [ColumnRef<'_>]) -> Result<(), SaveError> {
    columns.sort_by_key(|column| column.0.saved_name());
    let mut names = columns.array_windows().map(|pair| pair.map(|column| column.0.saved_name()));
    names
        .find(|[one, next]| one == next)
        .map_or(Ok(()), |[name, _]| Err(SaveError::NameClash(name.into())))
}

/// The known types that are marked `save`, by name.
pub(in crate::save) struct SavedTypes<'w> {
    world: &'w World,
    by_name: RefCell<HashMap<String, ComponentIdx>>,
    /// The names that `register_as` replaced. One that two types had stands for neither.
    by_former_name: HashMap<String, Option<ComponentIdx>>,
}

impl<'w> SavedTypes<'w> {
    pub fn of(world: &'w World) -> Result<Self, SaveError> {
        let (mut by_name, mut by_former_name) = (HashMap::default(), HashMap::default());
        let all = world.storage().components.iter();
        for (component, info) in all.filter(|(_, info)| info.descriptor.codec.is_some()) {
            if by_name.insert(info.saved_name().into(), component).is_some() {
                return Err(SaveError::NameClash(info.saved_name().into()));
            }
            if info.saved_name() != info.declared_name() {
                let entry = by_former_name.entry(info.declared_name().into());
                entry.and_modify(|shared| *shared = None).or_insert(Some(component));
            }
        }
        Ok(Self { world, by_name: by_name.into(), by_former_name })
    }

    /// `None` for a type that is to be skipped.
    pub fn find(&self, name: &str) -> Result<Option<ComponentIdx>, SaveError> {
        let known = |name: &str| {
            self.by_name.borrow().get(name).copied().or_else(|| *self.by_former_name.get(name)?)
        };
        // Some builds that wrote version 1 kept the lifetimes in a generic type's name.
        let found =
            known(name).or_else(|| name.contains("<'_").then(|| known(&short_name(name)))?);
        let components = &self.world.storage().components;
        if found.is_some() || components.ignored.borrow().contains(name) {
            return Ok(found);
        }
        let all = inventory::iter::<SavedType>.into_iter().map(|saved| saved.0);
        let mut named = all.filter(|saved| saved.name.unwrap_or(saved.label.name) == name);
        let descriptor = named.next().ok_or_else(|| SaveError::UnknownType(name.into()))?;
        if named.next().is_some() {
            return Err(SaveError::AmbiguousType(name.into()));
        }
        let component = components.described(descriptor);
        self.by_name.borrow_mut().insert(name.into(), component);
        Ok(Some(component))
    }
}

impl World {
    /// Lets files have a type or a field that no longer exists: a load skips its values. One that
    /// this world has registered or used by that name is still loaded.
    ///
    /// ```
    /// # let world = ecs::World::new();
    /// world.ignore_saved("Morale");
    /// world.ignore_saved("Door.key");
    /// world.ignore_saved("Door.lock.pins");
    /// ```
    pub fn ignore_saved(&self, name: &str) {
        self.storage().components.ignored.borrow_mut().insert(name.into());
    }
}
