//! The structural changes, as values. The world's driver previews one for its hooks, and applies it.

use super::route::{Components, Direction};
use super::{EntityList, Room, RowFilter, Storage, erased};
use crate::component::{ComponentIdx, Parent, Unchecked};
use crate::entity::{Entity, EntityError, Location};
use crate::support::{Panics, Values};

/// What a change is about to do to the rows that exist.
pub(crate) enum Preview {
    /// It adds the rows of these entities, in any archetypes.
    Place(EntityList),
    Move(Move),
    /// These go. Some may be unloaded.
    Despawn(EntityList),
    Clear,
}

/// What one row is about to gain and lose.
pub(crate) struct Move {
    pub entity: Entity,

    pub gained: ComponentList,
    pub lost: ComponentList,
    pub overwritten: ComponentList,
}

impl Move {
    fn new(
        entity: Entity,
        (named, direction): (ComponentList, Direction),
        from: Location,
        storage: &Storage,
    ) -> Self {
        let (had, lacked) = named.into_iter().partition(|&own| storage.row_has(from, own));
        let none = ComponentList::new;
        match direction {
            Direction::Remove => Self { entity, gained: none(), lost: had, overwritten: none() },
            Direction::Add => Self { entity, gained: lacked, lost: none(), overwritten: had },
        }
    }

    /// Whether the entity passes a filter before the move, and whether it does after. It may be asked
    /// at either time, with the entity's row as it is then.
    pub fn passes(&self, filter: &RowFilter, at: Location, storage: &Storage) -> [bool; 2] {
        [(&self.lost, &self.gained), (&self.gained, &self.lost)].map(|(has, lacks)| {
            filter.holds(|own| {
                has.contains(&own) || !lacks.contains(&own) && storage.row_has(at, own)
            })
        })
    }
}

type ComponentList = smallvec::SmallVec<[ComponentIdx; 4]>;

pub(crate) trait Change {
    type Output;

    /// Whether its preview is [`Preview::Despawn`].
    const DESPAWNS: bool = false;

    /// It refuses, or panics, wherever `apply` would, and changes nothing.
    #[track_caller]
    fn preview(&self, storage: &mut Storage) -> Result<Preview, EntityError>;

    /// Once the change is under way, panics of user code go to `panics`.
    #[track_caller]
    fn apply(self, storage: &mut Storage, panics: &mut Panics)
    -> Result<Self::Output, EntityError>;
}

type Applied<T> = Result<T, EntityError>;

impl Storage {
    #[track_caller]
    fn preview_move(
        &mut self,
        entity: Entity,
        components: Components,
        direction: Direction,
    ) -> Applied<Preview> {
        let (from, route) = self.prepare(entity, components, direction)?;
        let named = route.bundle.iter().map(|column| column.component).collect();
        Ok(Preview::Move(Move::new(entity, (named, direction), from, self)))
    }

    /// After an entity's `Parent` has been set.
    pub fn link(&mut self, child: Entity, parent: Entity) {
        self.hierarchy.link(child.index(), parent.index());
        self.inherit_global(child.index());
    }
}

/// Adds components, whose values it takes from a list of one, and overwrites those that the entity has.
pub(crate) struct Insert<'a>(pub Entity, pub Components, pub &'a mut Values);

impl Change for Insert<'_> {
    type Output = ();

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        storage.preview_move(self.0, self.1, Direction::Add)
    }

    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        storage.insert(self.0, self.1, self.2, panics)
    }
}

/// Removes all the components and gives their values, or else removes none.
pub(crate) struct Take<'a>(pub Entity, pub Components, pub Room<'a>);

impl Change for Take<'_> {
    type Output = ();

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        let (from, route) = storage.prepare(self.0, self.1, Direction::Remove)?;
        storage.check_has_all(self.0, from, route)?;
        storage.preview_move(self.0, self.1, Direction::Remove)
    }

    fn apply(self, storage: &mut Storage, _: &mut Panics) -> Applied<()> {
        storage.take(self.0, self.1, self.2)
    }
}

/// Drops whichever of the components the entity has.
pub(crate) struct Discard(pub Entity, pub Components);

impl Change for Discard {
    type Output = ();

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        storage.preview_move(self.0, self.1, Direction::Remove)
    }

    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        storage.discard(self.0, self.1, panics)
    }
}

const PARENT: Components = Components::of::<Unchecked<Parent>>();

pub(crate) struct SetParent {
    pub child: Entity,
    pub parent: Entity,
}

impl SetParent {
    #[inline]
    fn check(&self, storage: &Storage) -> Applied<()> {
        let &Self { child, parent } = self;
        storage.entities.locate_ordinary(child)?;
        storage.entities.locate_ordinary(parent)?;
        storage.entities.check_not_replicated(child)?;
        let cycle = storage.hierarchy.would_cycle(child.index(), parent.index());
        if cycle { Err(EntityError::Cycle { child, parent }) } else { Ok(()) }
    }
}

impl Change for SetParent {
    type Output = ();

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        self.check(storage)?;
        Link(self.child, self.parent).preview(storage)
    }

    #[inline(always)]
    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        self.check(storage)?;
        Link(self.child, self.parent).apply(storage, panics)
    }
}

/// Gives a child a parent, which the caller has checked.
pub(crate) struct Link(pub Entity, pub Entity);

impl Change for Link {
    type Output = ();

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        storage.preview_move(self.0, PARENT, Direction::Add)
    }

    #[inline(always)]
    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        let Self(child, parent) = self;
        if let Some(value) = storage.try_insert(child, Unchecked(Parent(parent))) {
            erased(value, |values| storage.insert(child, PARENT, values, panics))?;
        }
        storage.link(child, parent);
        Ok(())
    }
}

pub(crate) struct Detach(pub Entity);

impl Change for Detach {
    type Output = ();

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        storage.entities.check_not_replicated(self.0)?;
        Unlink(self.0).preview(storage)
    }

    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        storage.entities.check_not_replicated(self.0)?;
        Unlink(self.0).apply(storage, panics)
    }
}

/// [`Detach`], for a replica too.
pub(crate) struct Unlink(pub Entity);

impl Change for Unlink {
    type Output = ();

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        storage.preview_move(self.0, PARENT, Direction::Remove)
    }

    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        storage.discard(self.0, PARENT, panics)?;
        storage.hierarchy.cut(self.0.index());
        storage.inherit_global(self.0.index());
        Ok(())
    }
}

/// Removes an entity with its descendants.
pub(crate) struct Despawn(pub Entity);

impl Despawn {
    #[track_caller]
    fn subtree(&self, storage: &Storage) -> Applied<EntityList> {
        storage.entities.check_exists(self.0)?;
        let root = self.0.index();
        // It saves a tenth of "despawns with a finalizer".
        if !storage.hierarchy.has_children(root) {
            return Ok(EntityList::from_slice(&[storage.check_linked_thread(root)]));
        }
        let mut subtree = EntityList::new();
        for index in storage.hierarchy.subtree(root) {
            subtree.push(storage.check_linked_thread(index));
        }
        Ok(subtree)
    }

    #[inline(never)]
    #[track_caller]
    fn apply_to_subtree(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        self.subtree(storage)?.into_iter().rev().try_for_each(|entity| {
            storage.hierarchy.cut(entity.index());
            storage.despawn(entity, panics)
        })
    }
}

impl Change for Despawn {
    type Output = ();
    const DESPAWNS: bool = true;

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        storage.entities.check_not_replicated(self.0)?;
        self.subtree(storage).map(Preview::Despawn)
    }

    #[inline(always)]
    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        if storage.hierarchy.is_linked(self.0.index()) {
            return self.apply_to_subtree(storage, panics);
        }
        storage.despawn(self.0, panics)
    }
}

/// Despawns every entity.
pub(crate) struct Clear;

impl Change for Clear {
    type Output = ();

    fn preview(&self, storage: &mut Storage) -> Applied<Preview> {
        storage.check_all_threads();
        Ok(Preview::Clear)
    }

    fn apply(self, storage: &mut Storage, panics: &mut Panics) -> Applied<()> {
        storage.clear(panics);
        Ok(())
    }
}
