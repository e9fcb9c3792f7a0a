//! Where a derive sees handles.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

/// Checks that a value which is made of its own entity is, in a copy, made of the copy.
#[track_caller]
fn assert_mapped<T: Component + Bundle + PartialEq + Debug>(make: impl Fn(Entity) -> T) {
    let mut world = World::new();
    let entity = world.spawn(());
    world.insert(entity, make(entity)).unwrap();
    let copy = world.clone_entity(entity).unwrap();
    assert_eq!(*world.get::<T>(copy).unwrap(), make(copy));
    assert_eq!(*world.get::<T>(entity).unwrap(), make(entity));
}

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq)]
        #[component(clone)]
        $item
    )*};
}

#[derive(Key, Clone, Debug, PartialEq)]
enum Goal {
    Idle,
    Reach { target: Entity },
}

#[derive(MapEntities, Clone, Debug, PartialEq)]
struct Note<T>(PathBuf, T);

/// It hides its handle from the derives.
#[derive(Clone, Debug, PartialEq)]
struct Bits(u64);

impl MapEntities for Bits {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.0 = map(Entity::from_bits(self.0).unwrap()).to_bits();
    }
}

#[test]
fn in_fields_enums_and_other_types() {
    components! {
        struct Fields { id: u64, #[key(skip)] target: Entity, goals: [Goal; 2], note: Note<Bits> }
        enum Order { Rest, Follow(u8, Entity), Nested { next: Box<Order> } }
        #[repr(C, packed)] #[derive(Copy)] struct Packed(u8, Entity, Option<Entity>);
    }
    assert_mapped(|target| Fields {
        id: 1 << 32 | 1,
        target,
        goals: [Goal::Idle, Goal::Reach { target }],
        note: Note("a".into(), Bits(target.to_bits())),
    });
    assert_mapped(|_| Order::Rest);
    assert_mapped(|own| Order::Nested { next: Box::new(Order::Follow(1, own)) });
    assert_mapped(|own| Packed(1, own, Some(own)));
}

#[test]
fn in_containers_beside_types_that_know_nothing_of_handles() {
    type Goals = VecDeque<(u8, Goal)>;
    components! {
        struct Sets(HashSet<Entity>, BTreeSet<Option<Entity>>, Box<[Entity]>, Arc<[Entity]>, Goals);
        struct Maps(HashMap<Entity, PathBuf>, BTreeMap<PathBuf, Vec<(Bits, Goal, PathBuf)>>, Result<PathBuf, Entity>);
    }
    assert_mapped(|own| {
        let goals = [(1, Goal::Reach { target: own })].into();
        Sets([own].into(), [None, Some(own)].into(), [own].into(), [own].into(), goals)
    });
    assert_mapped(|own| {
        let mixed = vec![(Bits(own.to_bits()), Goal::Reach { target: own }, "c".into())];
        Maps([(own, "a".into())].into(), [("b".into(), mixed)].into(), Err(own))
    });
}

#[test]
fn in_generic_types() {
    components! {
        struct Slot<T, const N: usize>(Entity, [T; N]);
        struct Bounded<T: MapEntities>(Option<T>);
    }
    assert_mapped(|own| Slot(own, [PathBuf::new()]));
    assert_mapped(|own| Slot(own, [own, own]));
    assert_mapped(|own| Bounded(Some(Bits(own.to_bits()))));
}

#[test]
fn a_components_own_impl_replaces_the_derived_one() {
    components! {
        struct Copied { own: Entity, original: Entity }
        struct Outer(Vec<Copied>);
    }
    impl MapEntities for Copied {
        fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
            self.own = map(self.own);
        }
    }
    let original = World::new().spawn(());
    assert_mapped(|own| Copied { own, original });
    assert_mapped(|own| Outer(vec![Copied { own, original }]));
}

#[test]
fn what_is_shared_and_has_no_handle_to_change_stays_shared() {
    components! { struct Shared(Arc<Goal>, Arc<PathBuf>); }
    let (mut world, shared) = (World::new(), Shared(Goal::Idle.into(), PathBuf::new().into()));
    let entity = world.spawn(shared.clone());
    world.clone_entity(entity).unwrap();
    assert_eq!((Arc::strong_count(&shared.0), Arc::strong_count(&shared.1)), (3, 3));
}

#[test]
fn dead_keys_stay_apart_in_another_world() {
    components! { struct Debts(HashMap<Entity, u8>); }
    let (mut world, mut other) = (World::new(), World::new());
    let debts = Debts([1, 2].map(|debt| (world.spawn(()), debt)).into());
    let entity = world.spawn(debts);
    other.spawn_batch([(); 5]);
    let moved = world.move_to(entity, &mut other).unwrap();
    assert_eq!(
        other.get::<Debts>(moved).unwrap().0.keys().filter(|&&own| !other.contains(own)).count(),
        2
    );
}

#[test]
fn serde_reaches_into_a_type_that_derives_nothing_else() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Plan {
        debts: HashMap<Entity, f32>,
        next: Option<Box<Plan>>,
        title: String,
    }
    type Paths<T> = Vec<(Entity, PathBuf, T)>;
    type Places<V> = BTreeMap<PathBuf, (Entity, V)>;
    components! { struct Plans(Vec<Plan>, Paths<u8>, Places<PathBuf>); }
    assert_mapped(|own| {
        let plan = |next| Plan { debts: [(own, 0.1)].into(), next, title: "1v1".into() };
        let places = [("a".into(), (own, "b".into()))].into();
        Plans(vec![plan(Some(plan(None).into()))], vec![(own, "c".into(), 1)], places)
    });
}

#[test]
fn handles_that_cannot_be_reached_are_refused_and_nothing_is_lost() {
    #[derive(Clone, Copy)]
    struct Bare(Option<Entity>);
    #[derive(Clone)]
    struct Sorted(#[allow(dead_code)] BTreeSet<Entity>);
    #[derive(Clone, Debug)]
    struct Shown(#[allow(dead_code)] Entity);
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[allow(dead_code)]
    struct Lossy(Option<Entity>, #[serde(skip)] u8, #[serde(skip)] Option<Entity>);
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Generic<T>(T);

    macro_rules! assert_refused {
        ($part:literal, $(#[$attribute:meta])* $type:ty, $make:expr) => {{
            #[derive(Component, Clone)]
            #[component(clone)]
            $(#[$attribute])*
            struct Holder(#[allow(dead_code)] $type);
            let (mut world, mut other) = (World::new(), World::new());
            let entity = world.spawn(());
            world.insert(entity, Holder($make(entity))).unwrap();
            let refusal = SaveError::HiddenHandles { component: "Holder".into(), part: $part.into() };
            assert_eq!(world.clone_entity(entity), Err(refusal.clone()));
            assert_eq!(world.move_to(entity, &mut other), Err(refusal));
            assert!(world.has::<Holder>(entity) && world.len() == 1 && other.is_empty());
        }};
    }
    assert_refused!("Bare", Vec<Bare>, |own| vec![Bare(Bare(Some(own)).0)]);
    assert_refused!(
        "Bare",
        #[repr(C, packed)]
        Bare,
        |own| Bare(Some(own))
    );
    assert_refused!("Sorted", Sorted, |own| Sorted([own].into()));
    assert_refused!("Shown", Generic<Shown>, |own| Generic(Shown(own)));
    assert_refused!("Arc<dyn Debug + Send + Sync>", Arc<dyn Debug + Send + Sync>, Arc::new);
    assert_refused!("Lossy", Lossy, |own| Lossy(Some(own), 1, None));
    assert_refused!("Lossy", Lossy, |own| Lossy(None, 0, Some(own)));
}

#[test]
fn a_type_without_handles_needs_no_derive() {
    #[derive(Clone, PartialEq)]
    struct Colour([f32; 4], BTreeMap<String, u64>);
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Look(Colour, Arc<dyn Debug + Send + Sync>);
    let (mut world, colour) = (World::new(), Colour([0.5; 4], [("1v1".into(), 1)].into()));
    let entity = world.spawn(Look(colour.clone(), Arc::new("1v1")));
    let copy = world.clone_entity(entity).unwrap();
    let look = world.get::<Look>(copy).unwrap();
    assert!(look.0 == colour && Arc::strong_count(&look.1) == 2);
}
