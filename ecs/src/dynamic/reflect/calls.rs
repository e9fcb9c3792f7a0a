//! The world's calls.

use super::Reflected;
use crate::component::{ComponentInfo, Dynamic, on_thread_of};
use crate::dynamic::component::{check_value, named};
use crate::dynamic::{ComponentId, DynamicError};
use crate::entity::Entity;
use crate::support::Values;
use crate::world::World;

impl World {
    /// A copy of a component of any type, with the names of its fields. A resource is reached on the
    /// [`resource_entity`](Self::resource_entity).
    ///
    /// A type that is marked `save` is shown as its `Serialize` writes it. Of any other, those fields
    /// are shown that are key values, and the rest are [`Reflected::Opaque`].
    ///
    /// It claims and panics as [`get`](Self::get) does, but reads a component of a named thread there.
    ///
    /// ```
    /// # use ecs::{dynamic::*, prelude::*};
    /// #[derive(Component)] struct Pos { x: i32, y: i32 }
    ///
    /// let mut world = World::new();
    /// let ada = world.spawn(Pos { x: 3, y: 4 });
    /// let mut pos = world.reflect(ada, world.register::<Pos>())?;
    /// assert_eq!(pos.field_mut("y"), Some(&mut 4.into()));
    /// # Ok::<(), DynamicError>(())
    /// ```
    #[track_caller]
    pub fn reflect(&self, entity: Entity, id: ComponentId) -> Result<Reflected, DynamicError> {
        let (component, info) = self.shared.data.resolve(id)?;
        let read = |value: &Values| self.reflect_value(&info, value);
        self.shared.data.read_erased(component, entity, read).map_err(named(&info))?
    }

    /// What [`reflect`](Self::reflect) would give of a component that is made from `value`, with each
    /// [`Reflected::Blank`] filled in. It writes nothing.
    pub fn preview_reflected(
        &self,
        id: ComponentId,
        value: Reflected,
    ) -> Result<Reflected, DynamicError> {
        let info = self.shared.data.resolve(id)?.1;
        self.reflect_value(&info, &build(&info, value)?)
    }

    fn reflect_value(
        &self,
        info: &ComponentInfo,
        value: &Values,
    ) -> Result<Reflected, DynamicError> {
        let (schema, descriptor) = (info.schema.as_ref(), info.descriptor);
        let read = on_thread_of(info, &self.shared.named_threads, value, |value| {
            if let Some(schema) = schema {
                return Ok(Reflected::new(schema, value.as_slice::<Dynamic>()[0].0.clone()));
            }
            #[cfg(feature = "serde")]
            if let Some(codec) = descriptor.codec {
                return super::from_serde::read(codec, value);
            }
            Ok(descriptor
                .outline
                .map_or(Reflected::Opaque, |outline| Reflected::of_outline(outline(value))))
        });
        read.map_err(|reason| DynamicError::Unreadable { component: info.name.to_string(), reason })
    }

    /// Replaces a component that the entity has, or a resource. It must be dynamic, or marked `save`:
    /// then its `Deserialize` makes the fields that the edit concerns. The others keep their values,
    /// those that serde skips too. To indexes and change filters it is a write like any other.
    ///
    /// It claims and panics as [`get_mut`](Self::get_mut) does, but takes a component of a named
    /// thread too.
    #[track_caller]
    pub fn set_reflected(
        &self,
        entity: Entity,
        id: ComponentId,
        value: Reflected,
    ) -> Result<(), DynamicError> {
        let (component, info) = self.shared.data.resolve(id)?;
        let mut value = build(&info, value)?;
        #[cfg(feature = "serde")]
        {
            let (descriptor, threads) = (&info.descriptor, &self.shared.named_threads);
            let merged = self.shared.data.write_erased(component, entity, |old| {
                on_thread_of(&info, threads, (old, &mut value), |(old, edited)| {
                    super::merge::keep_the_rest(descriptor, old, edited)
                })
            });
            merged.map_err(named(&info))?.map_err(DynamicError::WouldReset)?;
        }
        self.shared.data.swap_erased(component, entity, &mut value).map_err(named(&info))
    }
}

fn build(info: &ComponentInfo, value: Reflected) -> Result<Values, DynamicError> {
    let refused = |reason| DynamicError::Refused { component: info.name.to_string(), reason };
    if let Some(schema) = &info.schema {
        let value = value.to_value(schema);
        let value = value.ok_or_else(|| refused(format!("expected the schema {schema:?}")))?;
        check_value(&info.name, schema, &value)?;
        value.check_keys().map_err(refused)?;
        return Ok(Values::from_vec(vec![Dynamic(value)]));
    }
    #[cfg(feature = "serde")]
    if let Some(codec) = info.descriptor.codec.filter(|_| info.is_writable_by_id()) {
        return super::to_serde::build(codec, &mut { value }).map_err(refused);
    }
    Err(DynamicError::ReadOnly(info.name.to_string()))
}
