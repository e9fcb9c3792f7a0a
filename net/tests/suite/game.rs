//! The types that the tests send.

use ecs::prelude::*;
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

types! {
    #[component(replicate, save, clone)]
    #[derive(Copy, Eq, Hash)]
    #[index]
    pub struct Cell(pub u8);

    #[component(replicate, save, clone)]
    #[derive(Copy, Default)]
    pub struct Health(pub u64);

    #[component(replicate, save, clone, sparse)]
    #[derive(Copy)]
    pub struct Burning(pub u8);

    /// Its values have many shapes and sizes.
    #[component(replicate, save, clone)]
    pub enum Bag {
        Empty,
        Coins(Vec<u32>),
        Note { text: String, signed: Option<bool> },
    }

    #[component(replicate = "owner", save, clone)]
    #[derive(Copy)]
    pub struct Purse(pub u64);

    #[component(save, clone)]
    #[derive(Copy)]
    pub struct Secret(pub u64);

    #[component(replicate, save, clone)]
    #[relation]
    #[derive(Copy)]
    pub struct Targets(pub Entity);
}

/// What a client draws.
#[derive(Component, Clone, Default, Debug, PartialEq)]
#[component(transient)]
pub struct Sprite(pub u32);

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[resource(replicate, save, clone)]
pub struct Weather(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step(pub u64);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chat(pub String);

/// Its number, and some entities that were in view when it was sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Behold(pub u64, pub Vec<Entity>);

pub fn protocol() -> Protocol {
    Protocol::new("tests")
        .to_server::<Step>()
        .to_server::<Chat>()
        .to_clients::<Chat>()
        .to_clients::<Behold>()
}

/// The last is whether it is disabled.
type ForAll = (Option<Cell>, Option<Health>, Option<Burning>, Option<Bag>, Option<Targets>, bool);

/// All that can be sent of an entity.
#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    pub parent: Option<Entity>,
    pub public: ForAll,
    pub private: (Option<Purse>, Option<Owner>),
}

pub fn get<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    world.get::<T>(entity).ok().map(|value| value.clone())
}

impl Values {
    pub fn of(w: &World, e: Entity) -> Self {
        Self {
            parent: w.parent(e),
            public: (get(w, e), get(w, e), get(w, e), get(w, e), get(w, e), w.has::<Disabled>(e)),
            private: (get(w, e), get(w, e)),
        }
    }

    /// Those that a client is to get.
    pub fn sent_to(id: ClientId, world: &World, entity: Entity) -> Self {
        let all = Self::of(world, entity);
        if all.private.1 == Some(Owner(id)) { all } else { Self { private: (None, None), ..all } }
    }
}
