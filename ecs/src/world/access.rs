//! Creating holders.

use super::World;
use crate::borrow::Claims;
use crate::component::{ComponentIdx, Descriptor, Mutable, Stored};
use crate::entity::{Entity, EntityError};
use crate::index::{Index, IndexStats, Lookup, Rekey};
use crate::query::{PlainFilter, PlanBuilder, Query, QueryOne, Ref, RefMut, Row};

/// Each of these files claims, which last until the holder that it gives is dropped.
///
/// # Panics
///
/// Each panics if its claims conflict with another holder's, naming both source locations, or if
/// it would borrow a component that lives on another thread. One that takes a `Q` also panics if
/// `Q` reaches a component twice, once writing.
impl World {
    /// One entity's component, for reading. It claims that row only.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let (orc, rock) = (world.spawn(Health(5)), world.spawn(()));
    /// assert_eq!(world.get::<Health>(orc)?.0, 5);
    /// assert!(world.get::<Health>(rock).is_err());
    /// # Ok::<(), EntityError>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn get<T: Stored>(&self, entity: Entity) -> Result<Ref<'_, T>, EntityError> {
        self.shared.data.get(entity)
    }

    /// One entity's component, for writing. It claims that row only.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn(Health(5));
    /// world.get_mut::<Health>(orc)?.0 -= 1;
    /// assert_eq!(world.get::<Health>(orc)?.0, 4);
    /// # Ok::<(), EntityError>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn get_mut<T: Mutable>(&self, entity: Entity) -> Result<RefMut<'_, T>, EntityError> {
        const {
            assert!(
                !Descriptor::of::<T>().label.state,
                "a state cannot be written in place: call `set_state`"
            )
        };
        self.shared.data.get_mut(entity)
    }

    /// Several of one entity's components. It claims that row only.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Health(u32);
    /// #[derive(Component)] struct Armour(u32);
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Health(9), Armour(2)));
    /// let mut row = world.query_one::<(&mut Health, &Armour)>(orc)?;
    /// let (health, armour) = row.get();
    /// health.0 -= 5 - armour.0;
    /// assert_eq!(health.0, 6);
    /// # Ok::<(), EntityError>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn query_one<Q: Row>(&self, entity: Entity) -> Result<QueryOne<'_, Q>, EntityError> {
        self.shared.data.query_one(entity)
    }

    /// The rows of all entities that match `Q`. The world keeps the plan, so this takes constant
    /// time.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Gold(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Gold(1), Gold(20)]);
    /// world.query::<&mut Gold>().for_each(|gold| gold.0 *= 2);
    /// assert_eq!(world.query::<&Gold>().iter().map(|gold| gold.0).sum::<u32>(), 42);
    /// ```
    #[inline]
    #[track_caller]
    pub fn query<Q: Row>(&self) -> Query<'_, Q> {
        self.query_filtered()
    }

    /// The rows of all entities that match `Q` and pass `F`.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] struct Unit;
    /// #[derive(Component)] struct Busy;
    ///
    /// let mut world = World::new();
    /// let (idle, _) = (world.spawn(Unit), world.spawn((Unit, Busy)));
    /// assert!(world.query_filtered::<Entity, (With<Unit>, Without<Busy>)>().iter().eq([idle]));
    /// ```
    #[inline]
    #[track_caller]
    pub fn query_filtered<Q: Row, F: PlainFilter>(&self) -> Query<'_, Q, F> {
        self.shared.data.query(None)
    }

    /// Finds entities by key. The first use builds the index, and each later one brings it up to
    /// date, in time proportional to the rows that were moved or handed out mutably since.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] #[index(unique)] struct Name(String);
    /// #[derive(Component)] struct Level(u8);
    ///
    /// let mut world = World::new();
    /// world.spawn((Name("Ada".into()), Level(3)));
    /// assert_eq!(world.lookup::<Name, &Level>().get("Ada").unwrap().0, 3);
    /// ```
    #[inline]
    #[track_caller]
    pub fn lookup<I: Index, Q: Row>(&self) -> Lookup<'_, I, Q> {
        Lookup::new(&self.shared.data, &self.shared.indexes, None)
    }

    /// A [`lookup`](Self::lookup) that skips the members which fail a filter.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component)] #[index] struct Tile(i32, i32);
    /// #[derive(Component)] struct Solid;
    ///
    /// let mut world = World::new();
    /// let (_coin, wall) = (world.spawn(Tile(1, 0)), world.spawn((Tile(1, 0), Solid)));
    /// assert!(world.lookup_filtered::<Tile, Entity, With<Solid>>().find(Tile(1, 0)).eq([wall]));
    /// ```
    #[inline]
    #[track_caller]
    pub fn lookup_filtered<I: Index, Q: Row, F: PlainFilter>(&self) -> Lookup<'_, I, Q, F> {
        Lookup::new(&self.shared.data, &self.shared.indexes, None)
    }

    /// A [`lookup`](Self::lookup) that can also change keys.
    #[inline]
    #[track_caller]
    pub fn rekey<I: Index, Q: Row>(&self) -> Rekey<'_, I, Q> {
        Lookup::new(&self.shared.data, &self.shared.indexes, None)
    }
}

impl World {
    /// Starts a query whose columns are chosen at run time.
    pub fn plan(&self) -> PlanBuilder<'_> {
        PlanBuilder::new(&self.shared.data)
    }

    /// Whether an entity is alive and has a `T`. It claims nothing.
    #[inline]
    pub fn has<T: Stored>(&self, entity: Entity) -> bool {
        self.has_component(entity, self.storage().components.of::<T>())
    }

    #[inline]
    pub(crate) fn has_component(&self, entity: Entity, component: ComponentIdx) -> bool {
        let storage = self.storage();
        match storage.entities.locate(entity) {
            Ok(_) if entity == Entity::RESOURCES => storage.resource(component).is_some(),
            located => located.is_ok_and(|at| storage.row_has(at, component)),
        }
    }

    /// Who holds what, and where. It prints as a table.
    pub fn claims(&self) -> Claims {
        self.shared.data.ledger.claims(self.storage())
    }

    /// An index's size and work as of its last use. `None` until it is first used.
    pub fn index_stats<I: Index>(&self) -> Option<IndexStats> {
        self.shared.indexes.stats::<I>()
    }
}
