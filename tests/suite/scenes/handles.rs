//! Where a derive sees handles.

use crate::common::assert_mentions;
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
fn behind_aliases() {
    type Paths<T> = Vec<(Entity, PathBuf, T)>;
    type Places<V> = BTreeMap<PathBuf, (Entity, V)>;
    components! { struct Plans(Paths<u8>, Places<Goal>); }
    assert_mapped(|target| {
        let places = [("a".into(), (target, Goal::Reach { target }))].into();
        Plans(vec![(target, "c".into(), 1)], places)
    });
}

#[test]
fn a_type_is_not_taken_for_another_of_its_name() {
    #[derive(Key, Clone, Debug, PartialEq)]
    struct Box(Entity);
    components! { struct Carries(Box); }
    assert_mapped(|entity| Carries(Box(entity)));
}

#[test]
fn in_a_trait_object_that_maps_itself() {
    trait Brain: MapEntities + Send + Sync {
        fn enemy(&self) -> u64;
    }
    impl Brain for Bits {
        fn enemy(&self) -> u64 {
            self.0
        }
    }
    #[derive(Component)]
    struct Minds(Vec<Box<dyn Brain>>);

    let (mut world, mut other) = (World::new(), World::new());
    let entity = world.spawn(());
    other.spawn(());
    world.insert(entity, Minds(vec![Box::new(Bits(entity.to_bits()))])).unwrap();
    let moved = world.move_to(entity, &mut other).unwrap();
    assert_eq!(other.get::<Minds>(moved).unwrap().0[0].enemy(), moved.to_bits());
}

#[test]
fn a_type_that_may_hide_handles_is_refused_whatever_its_value() {
    #[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
    struct Bare(Option<Entity>);
    #[derive(Key, Clone, Default)]
    struct Keyed(#[allow(dead_code)] Vec<Bare>);
    #[derive(MapEntities, Clone)]
    #[allow(dead_code)]
    enum Chain {
        Link { next: Option<Box<Chain>>, load: Bare },
    }
    #[derive(Component, Clone, Default)]
    #[component(clone)]
    struct Generic<T>(T);

    macro_rules! assert_refused {
        ($field:literal, $part:literal, $(#[$attribute:meta])* $type:ty, $value:expr) => {{
            #[derive(Component, Clone)]
            #[component(clone)]
            $(#[$attribute])*
            struct Holder(#[allow(dead_code)] $type);
            let (mut world, mut other) = (World::new(), World::new());
            let entity = world.spawn(Holder($value));
            let (component, field, part) = ("Holder".into(), $field.into(), $part.into());
            let refusal = SaveError::HiddenHandles { component, field, part };
            assert_mentions(&refusal, &[$field, "`MapEntities`", "`#[entities(skip)]`"]);
            assert_eq!(world.clone_entity(entity), Err(refusal.clone()));
            assert_eq!(world.move_to(entity, &mut other), Err(refusal));
            assert!(world.has::<Holder>(entity) && world.len() == 1 && other.is_empty());
        }};
    }
    assert_refused!("Holder.0", "Bare", Vec<(Entity, Bare)>, Vec::new());
    assert_refused!(
        "Holder.0",
        "Bare",
        #[repr(C, packed)]
        Bare,
        Bare(None)
    );
    assert_refused!("Keyed.0", "Bare", Option<Keyed>, None);
    assert_refused!("Chain::Link.load", "Bare", Option<Box<Chain>>, None);
    assert_refused!("Generic.0", "Bare", Generic<Bare>, Generic::default());
    assert_refused!("Generic.0", "Bits", Generic<Bits>, Generic(Bits(0)));
    assert_refused!(
        "Holder.0",
        "Arc<dyn Debug + Send + Sync>",
        Arc<dyn Debug + Send + Sync>,
        Arc::new(1)
    );
}

#[test]
fn a_type_without_handles_needs_no_derive() {
    #[derive(Clone, Debug, PartialEq)]
    struct Colour([f32; 4], BTreeMap<String, u64>);
    components! {
        struct Look(Colour, Vec<(Entity, Colour)>);
        struct Previous<T>(Entity, T);
    }
    let colour = || Colour([0.5; 4], [("1v1".into(), 1)].into());
    assert_mapped(|entity| Look(colour(), vec![(entity, colour())]));
    assert_mapped(|entity| Previous(entity, colour()));
}

#[test]
fn a_skipped_field_is_copied_as_it_is() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Look(#[entities(skip)] Arc<dyn Debug + Send + Sync>, #[entities(skip)] Entity);

    let mut world = World::new();
    let entity = world.spawn(());
    world.insert(entity, Look(Arc::new(1), entity)).unwrap();
    let copy = world.clone_entity(entity).unwrap();
    let look = world.get::<Look>(copy).unwrap();
    assert_eq!((Arc::strong_count(&look.0), look.1), (2, entity));
}

#[test]
fn a_shared_asset_is_never_copied() {
    #[derive(Key, Clone)]
    struct Vertex([f32; 3]);
    type Texture = Arc<Box<[u8]>>;
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Mesh(Arc<Vec<f32>>, Arc<[Vertex]>, Texture, Arc<Vec<glam::Vec3>>);

    let mut world = World::new();
    let tree = world.spawn(Mesh(
        vec![0.5; 9999].into(),
        vec![Vertex([0.0; 3]); 9999].into(),
        Arc::new([0; 9999].into()),
        vec![glam::Vec3::ZERO; 9999].into(),
    ));
    let prefab = world.scene([tree]).unwrap();
    let allocated = allocation_counter::measure(|| drop(world.spawn_scene(&prefab)));
    assert!(allocated.bytes_total < 9999, "{allocated:?}");
}
