//! Registering components, and reaching them by id.

use super::{ComponentId, DynamicError, Schema, Value};
use crate::component::{
    Bundle, BundleInfo, Component, ComponentIdx, ComponentInfo, Describe, Dynamic, Encoder,
    Registry, Required, Stored,
};
use crate::entity::{Entity, EntityError};
use crate::key::Key;
use crate::query::WorldData;
use crate::rules::Mode;
use crate::storage::{Components, erased, unerased};
use crate::world::{HookCommands, World};
use std::rc::Rc;

/// A component whose values are [`Value`]s. Its options are those of `#[component(..)]`.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::dynamic::{ComponentSpec, Schema, Value};
///
/// let mut world = World::new();
/// let mana = world.register_dynamic(ComponentSpec::new("mana", Schema::F64).cloned())?;
/// let wizard = world.spawn(());
/// world.insert_dynamic(wizard, mana, Value::F64(8.0))?;
/// assert_eq!(world.get_dynamic(wizard, mana)?, Value::F64(8.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ComponentSpec {
    name: String,
    schema: Schema,
    thread: Option<String>,
    save: bool,
    #[cfg(feature = "serde")]
    was: Vec<crate::component::DynamicForm>,
    clone: bool,
    transient: bool,
    sparse: bool,
    label: bool,
    requires: Vec<Required>,
    requires_dynamic: Vec<(ComponentId, Value)>,
}

impl ComponentSpec {
    /// A component whose values have this schema. An empty [`Schema::Tuple`] makes a tag.
    pub fn new(name: impl Into<String>, schema: Schema) -> Self {
        Self {
            name: name.into(),
            schema,
            thread: None,
            save: false,
            #[cfg(feature = "serde")]
            was: Vec::new(),
            clone: false,
            transient: false,
            sparse: false,
            label: false,
            requires: Vec::new(),
            requires_dynamic: Vec::new(),
        }
    }

    /// It is borrowed only on this thread.
    pub fn thread(self, name: impl Into<String>) -> Self {
        Self { thread: Some(name.into()), ..self }
    }

    /// Saves write it, under its name.
    #[cfg(feature = "serde")]
    pub fn save(self) -> Self {
        Self { save: true, ..self }
    }

    /// Files may hold values of this earlier schema, which `upgrade` turns into the next. Call it
    /// once for each, oldest first.
    #[cfg(feature = "serde")]
    pub fn was(
        mut self,
        schema: Schema,
        upgrade: impl Fn(Value) -> Value + Send + Sync + 'static,
    ) -> Self {
        self.was
            .push(crate::component::DynamicForm { schema, upgrade: std::sync::Arc::new(upgrade) });
        self
    }

    /// Snapshots copy it.
    pub fn cloned(self) -> Self {
        Self { clone: true, ..self }
    }

    /// Saves and snapshots that do not cover it leave it out, instead of refusing.
    pub fn transient(self) -> Self {
        Self { transient: true, ..self }
    }

    /// Adding or removing it moves no row.
    pub fn sparse(self) -> Self {
        Self { sparse: true, ..self }
    }

    /// Errors, printouts and the inspector show its value beside its entity's id.
    pub fn label(self) -> Self {
        Self { label: true, ..self }
    }

    /// `T::default()` is added wherever it arrives without a `T`.
    pub fn requires<T: Component + Default>(mut self) -> Self {
        self.requires.push(Required::of(T::default));
        self
    }

    /// Another dynamic component is added, with this value, wherever it arrives without that.
    pub fn requires_dynamic(mut self, id: ComponentId, default: Value) -> Self {
        self.requires_dynamic.push((id, default));
        self
    }

    fn describe(&self) -> Describe<Dynamic> {
        let mut describe = Dynamic::DESCRIBE;
        describe.0.label.sparse = self.sparse;
        #[cfg(feature = "serde")]
        if self.save {
            describe = describe.saved();
        }
        debug_assert!(cfg!(feature = "serde") || !self.save);
        if self.label {
            describe = describe.labelled(|values| match &values.as_slice::<Dynamic>()[0].0 {
                Value::String(text) => text.clone(),
                other => other.to_string(),
            });
        }
        if self.clone {
            describe = describe.cloned();
        }
        if self.transient { describe.transient() } else { describe }
    }
}

impl WorldData {
    pub(super) fn id(&self, component: ComponentIdx) -> ComponentId {
        ComponentId { world: self.serial, index: component.0 }
    }

    pub(super) fn resolve(
        &self,
        id: ComponentId,
    ) -> Result<(ComponentIdx, Rc<ComponentInfo>), DynamicError> {
        if id.world != self.serial {
            return Err(DynamicError::ForeignComponent(id));
        }
        Ok((ComponentIdx(id.index), self.storage.components.info(ComponentIdx(id.index))))
    }

    pub(super) fn resolve_dynamic(
        &self,
        id: ComponentId,
    ) -> Result<(ComponentIdx, Rc<ComponentInfo>), DynamicError> {
        let (component, info) = self.resolve(id)?;
        if info.schema.is_none() {
            return Err(DynamicError::NotDynamic(info.name.to_string()));
        }
        Ok((component, info))
    }
}

#[inline]
pub(super) fn check_value(name: &str, schema: &Schema, value: &Value) -> Result<(), DynamicError> {
    schema.check(value).map_err(|error| DynamicError::WrongValue { component: name.into(), error })
}

/// Gives a missing component its own name.
pub(super) fn named(info: &ComponentInfo) -> impl Fn(EntityError) -> DynamicError {
    |error| match error {
        EntityError::Missing { entity, .. } => {
            DynamicError::Missing { entity, component: info.name.to_string() }
        }
        other => other.into(),
    }
}

/// Run-time registration. See [`dynamic`](crate::dynamic).
impl World {
    /// The id of a Rust component or resource. It also makes the type known to `load` and to
    /// [`component_id`](Self::component_id).
    pub fn register<T: Stored>(&self) -> ComponentId {
        self.shared.data.id(self.storage().components.of::<T>())
    }

    /// [`register`](Self::register) under a saved name of its own, which suits an instance of a
    /// generic type. Files that have its former name still load.
    ///
    /// # Panics
    /// If this world has given it another name already.
    #[track_caller]
    pub fn register_as<T: Stored>(&self, name: &str) -> ComponentId {
        let components = &self.storage().components;
        components.give_name(components.of::<T>(), name);
        self.register::<T>()
    }

    /// [`register`](Self::register) for each component of a bundle.
    pub fn register_bundle<B: Bundle>(&self) {
        BundleInfo::of::<B>()
            .each(|descriptor, _| _ = self.storage().components.described(descriptor));
    }

    /// [`register`](Self::register) for an instance of a generic component that an
    /// [`IndexSpec`](super::IndexSpec) will use as a key part. Only here can the compiler see that
    /// the instance is a key value.
    pub fn register_key<T: Component + Key>(&self) -> ComponentId {
        let components = &self.storage().components;
        components.info(components.of::<T>()).key.set(Some(Encoder::of::<T>()));
        self.register::<T>()
    }

    /// Adds a component whose values are [`Value`]s.
    pub fn register_dynamic(&mut self, spec: ComponentSpec) -> Result<ComponentId, DynamicError> {
        self.exclusive();
        let components = &self.storage().components;
        if !spec.schema.fits_depth(Schema::MAX_DEPTH) {
            return Err(DynamicError::TooDeep(spec.name));
        }
        if let Some(thread) =
            spec.thread.clone().filter(|name| name.is_empty() || name.contains('\0'))
        {
            return Err(DynamicError::BadThreadName(thread));
        }
        if components.named(&spec.name).is_some() {
            return Err(DynamicError::NameTaken(spec.name));
        }
        if components.len() >= Registry::MAX {
            return Err(DynamicError::TooManyComponents(spec.name));
        }
        let base = ComponentInfo::of(&spec.describe().0);
        let mut requires = spec.requires;
        for (id, default) in spec.requires_dynamic {
            let (component, info) = self.shared.data.resolve_dynamic(id)?;
            check_value(&info.name, info.schema(), &default)?;
            requires.push(Required::dynamic(component, Dynamic(default)));
        }
        let info = ComponentInfo {
            requires,
            name: spec.name.into(),
            thread: spec.thread.map(Into::into),
            #[cfg(feature = "serde")]
            was: spec.was.clone(),
            schema: Some(spec.schema),
            ..base
        };
        let component = components.add(info);
        Ok(self.shared.data.id(component))
    }

    /// Finds a dynamic component, or a Rust type that is registered or in use, by the name under
    /// which it would be saved. Of Rust types that share a name, it gives the first that was met.
    pub fn component_id(&self, name: &str) -> Option<ComponentId> {
        self.storage().components.named(name).map(|component| self.shared.data.id(component))
    }

    /// A component's name. `None` if the id is of another world.
    pub fn component_name(&self, id: ComponentId) -> Option<String> {
        Some(self.shared.data.resolve(id).ok()?.1.saved_name().into())
    }

    /// The shape of a component's values. `None` if the id is of another world.
    pub fn component_schema(&self, id: ComponentId) -> Option<Schema> {
        let info = self.shared.data.resolve(id).ok()?.1;
        Some(
            info.schema
                .clone()
                .or_else(|| info.key.get().map(|key| (key.schema)()))
                .unwrap_or(Schema::Opaque),
        )
    }

    /// The components that an entity has.
    pub fn components_of(&self, entity: Entity) -> Result<Vec<ComponentId>, EntityError> {
        let at = self.storage().entities.locate_ordinary(entity)?;
        let columns = self
            .storage()
            .archetype(at.archetype)
            .all_columns()
            .filter(|column| column.has(at.row));
        Ok(columns.map(|column| self.shared.data.id(column.component)).collect())
    }

    /// [`insert`](Self::insert) for a dynamic component. The value is checked against the schema.
    #[track_caller]
    pub fn insert_dynamic(
        &mut self,
        entity: Entity,
        id: ComponentId,
        value: Value,
    ) -> Result<(), DynamicError> {
        self.exclusive();
        let (component, info) = self.shared.data.resolve_dynamic(id)?;
        check_value(&info.name, info.schema(), &value)?;
        // A hook's command may send the world, which shares this `Rc`, to another thread.
        drop(info);
        let (one, then) = (Components::one(component), HookCommands::Apply);
        Ok(erased(Dynamic(value), |values| self.insert_erased(entity, one, values, then))?)
    }

    /// [`remove`](Self::remove) for a dynamic component.
    #[track_caller]
    pub fn remove_dynamic(
        &mut self,
        entity: Entity,
        id: ComponentId,
    ) -> Result<Value, DynamicError> {
        self.exclusive();
        let (component, info) = self.shared.data.resolve_dynamic(id)?;
        let taken = unerased(|room| self.take_erased(entity, Components::one(component), room));
        taken.map(|Dynamic(value)| value).map_err(named(&info))
    }

    /// A copy of a dynamic component's value. It claims and panics as [`get`](Self::get) does.
    #[track_caller]
    pub fn get_dynamic(&self, entity: Entity, id: ComponentId) -> Result<Value, DynamicError> {
        let (component, info) = self.shared.data.resolve_dynamic(id)?;
        Ok(self
            .shared
            .data
            .get_dynamic(component, entity, Mode::Read)
            .map_err(named(&info))?
            .0
            .clone())
    }

    /// Replaces the value of a dynamic component that the entity has, and gives back the old one.
    /// It claims and panics as [`get_mut`](Self::get_mut) does.
    #[track_caller]
    pub fn set_dynamic(
        &self,
        entity: Entity,
        id: ComponentId,
        value: Value,
    ) -> Result<Value, DynamicError> {
        let (component, info) = self.shared.data.resolve_dynamic(id)?;
        check_value(&info.name, info.schema(), &value)?;
        let mut stored =
            self.shared.data.get_dynamic_mut(component, entity).map_err(named(&info))?;
        Ok(std::mem::replace(&mut stored.0, value))
    }
}
