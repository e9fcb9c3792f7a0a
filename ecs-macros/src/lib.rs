//! The macros of keyed-ecs. Depend on that crate, which re-exports them.
//!
//! Their output is constants and forwarding calls: the rules live in the runtime, as `const fn`s.
//! On a mistake, each still emits the item and an implementation, so one mistake gives one error.
//!
//! An attribute's options are a darling struct (see `options`), and every name that an expansion
//! declares comes from `names`.

mod attribute;
mod derive;
mod errors;
mod names;
mod options;
mod syntax;

use proc_macro::TokenStream;

/// Makes a `Send + Sync + 'static` type a component, and a key value if its fields are.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Default)] struct Health(u32);
///
/// #[derive(Component)]
/// #[component(label, requires = Health)]
/// struct Name(String);
///
/// let mut world = World::new();
/// let ada = world.spawn(Name("Ada".into()));
/// assert!(world.has::<Health>(ada));
/// assert_eq!(world.label(ada).unwrap(), "Ada");
/// ```
///
/// | `#[component(..)]` | Does |
/// |---|---|
/// | `save` | `World::save_as` writes it. It implements serde's traits; feature `serde` |
/// | `was = (A, B)` | files may hold these earlier forms, oldest first. Each is `Deserialize`, and `Into` the next |
/// | `clone` | snapshots and scenes copy it. It implements `Clone` |
/// | `transient` | it is no part of the game, so files and snapshots leave it out, unless it has their mark too |
/// | `replicate` | `keyed-ecs-net` sends it to the clients that see its entity. It implements serde's traits; feature `serde` |
/// | `replicate = "owner"` | the same, but only to the client that owns the entity |
/// | `label` | errors, printouts and the inspector show it beside the entity's id. The type has `Display`, or wraps a string |
/// | `sparse` | adding or removing it moves no row. A `transient` component always is |
/// | `requires = (A, B = B(3))` | these are added wherever it arrives without them: their defaults, or the values given |
/// | `name = ".."` | its name in saved files. The default is the type's, without the module path |
/// | `thread = "world"` | it stays on the world's home thread, and need not be `Send` or `Sync` |
/// | `thread = ".."` | it is borrowed only on the world's thread of that name, and need not be `Sync` |
/// | `crate = path` | where keyed-ecs is, if not at `::ecs` |
///
/// It also takes the `#[key(..)]` attributes of [`Key`](derive@Key), and the `#[entities(skip)]` of
/// [`MapEntities`](derive@MapEntities). Do not derive `Key` or `Resource` beside it.
#[proc_macro_derive(Component, attributes(component, key, entities))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    derive::expand(input, derive::component)
}

/// Makes a type a resource: a value that a world has once.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Resource, Clone, Default)]
/// #[resource(clone)]
/// struct Score(u32);
///
/// let mut world = World::new();
/// world.init_resource::<Score>();
/// world.run(|mut score: ResMut<Score>| score.0 += 10)?;
/// assert_eq!(world.resource::<Score>().unwrap().0, 10);
/// # Ok::<(), RunError>(())
/// ```
///
/// | `#[resource(..)]` | Does |
/// |---|---|
/// | `save`, `was`, `name`, `clone`, `transient`, `thread`, `crate` | the same as for a [`Component`](derive@Component) |
/// | `state` | makes it a `State`, which `set_state` changes. It implements `Clone` and `PartialEq` |
/// | `replicate` | `keyed-ecs-net` sends it to every client. It implements serde's traits; feature `serde` |
/// | `replica` | a world that has it mirrors another, which gives out the ids. So it spawns only transient entities |
#[proc_macro_derive(Resource, attributes(resource))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    derive::expand(input, derive::resource)
}

/// Makes a struct or an enum that is no component a key value, compared field by field.
///
/// | Attribute | On | Does |
/// |---|---|---|
/// | `#[key(skip)]` | a field | leaves it out |
/// | `#[key(with = path)]` | a field | keys it by `path(&field)`, which returns a key value |
/// | `#[key(unordered)]` | the type | gives it equality only, so a `sorted` index refuses it |
/// | `#[key(crate = path)]` | the type | says where keyed-ecs is, if not at `::ecs` |
///
/// In a packed struct, only `Copy` fields are key values.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Key)] enum Suit { Hearts, Spades }
/// #[derive(Component)] #[index] struct Card { suit: Suit, #[key(skip)] is_worn: bool }
///
/// let mut world = World::new();
/// let card = world.spawn(Card { suit: Suit::Spades, is_worn: true });
/// assert!(world.lookup::<Card, Entity>().find(Card { suit: Suit::Spades, is_worn: false }).eq([card]));
/// ```
#[proc_macro_derive(Key, attributes(key, entities))]
pub fn derive_key(input: TokenStream) -> TokenStream {
    derive::expand(input, derive::key)
}

/// Lets scenes reach the handles in a type that is neither a `Component` nor a `Key`. Its type
/// parameters must implement the trait too. It takes `#[map_entities(crate = path)]`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(MapEntities, Clone)] struct Joint { other: Entity, stiffness: f32 }
/// #[derive(Component, Clone)] #[component(clone)] struct Rig(Vec<Joint>);
///
/// let mut world = World::new();
/// let arm = world.spawn(());
/// let hand = world.spawn_child(arm, ())?;
/// world.insert(arm, Rig(vec![Joint { other: hand, stiffness: 1.0 }]))?;
///
/// let copy = world.clone_entity(arm)?;
/// assert_eq!(world.parent(world.get::<Rig>(copy)?.0[0].other), Some(copy));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A field that is marked `#[entities(skip)]` is copied as it is, here and in a `Component` or a `Key`.
#[proc_macro_derive(MapEntities, attributes(map_entities, entities))]
pub fn derive_map_entities(input: TokenStream) -> TokenStream {
    derive::expand(input, derive::map_entities)
}

/// Makes a struct of components and bundles a bundle. It takes `#[bundle(crate = path)]`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Health(u32);
/// #[derive(Component)] struct Speed(f32);
///
/// #[derive(Bundle)]
/// struct Monster { health: Health, speed: Speed }
///
/// let mut world = World::new();
/// let rat = world.spawn(Monster { health: Health(2), speed: Speed(4.0) });
/// assert_eq!(world.get::<Health>(rat)?.0, 2);
/// # Ok::<(), EntityError>(())
/// ```
///
/// A world takes it apart, so it cannot be packed or implement `Drop`.
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    derive::expand(input, derive::bundle)
}

/// Makes a struct a query's row, as in `struct Mover<'a> { pos: &'a mut Pos, vel: &'a Vel }`. It
/// takes `#[row(crate = path)]`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Pos(f32);
/// #[derive(Component)] struct Vel(f32);
///
/// #[derive(Row)]
/// struct Mover<'a> { pos: &'a mut Pos, vel: Option<&'a Vel> }
///
/// let mut world = World::new();
/// let ball = world.spawn((Pos(0.0), Vel(2.0)));
/// for mover in &mut world.query::<Mover>() {
///     mover.pos.0 += mover.vel.map_or(0.0, |vel| vel.0);
/// }
/// assert_eq!(world.get::<Pos>(ball)?.0, 2.0);
/// # Ok::<(), EntityError>(())
/// ```
///
/// Where a field can write, calls on `&Query` yield a twin of the struct, whose fields have the
/// same names and only read.
#[proc_macro_derive(Row, attributes(row))]
pub fn derive_row(input: TokenStream) -> TokenStream {
    derive::expand(input, derive::row)
}

/// Makes a struct of system parameters one parameter, for systems that need the same things.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Arrow;
/// #[derive(Resource)] struct Quiver(u32);
///
/// #[derive(Param)]
/// struct Bow<'w> { quiver: ResMut<'w, Quiver>, commands: Commands<'w> }
///
/// fn shoot(mut bow: Bow) {
///     bow.quiver.0 -= 1;
///     bow.commands.spawn(Arrow);
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Quiver(5));
/// world.run(shoot)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), RunError>(())
/// ```
///
/// It may wrap any parameter: `struct Counted<'w, P: Param> { inner: P, runs: Local<'w, u32> }`. Its
/// one option, `#[param(crate = path)]`, says where keyed-ecs is, if not at `::ecs`.
#[proc_macro_derive(Param, attributes(param))]
pub fn derive_param(input: TokenStream) -> TokenStream {
    derive::expand(input, derive::param)
}

/// Declares an index, on a unit struct or on a component. It costs nothing until it is used.
///
/// | Option | Does |
/// |---|---|
/// | `key = (A, B as C, desc(D))` | the key's parts. On a component, the default is that component |
/// | `sorted` | keeps key order, for prefixes, ranges, `iter` and `rank`. Otherwise it is hashed |
/// | `unique` | gives `get`. Of members that share a key only the first is visible, and the run fails |
/// | `spatial` | the last part is a point or a box, for `near`, `nearest`, `in_box`, `ray` and `pairs` |
/// | `sum = A`, `sum = A as B` | keeps the total of that number for each key, for `total` and `grand_total` |
/// | `with = (A, B)` | members have these too |
/// | `not = (A, B)` | members have none of these |
/// | `allow = (Disabled, Transient)` | members may have these tags. A `unique` index keeps disabled ones anyway |
/// | `crate = path` | where keyed-ecs is, if not at `::ecs` |
///
/// | Part | Keys by |
/// |---|---|
/// | `A as B` | `B::from(&a)` |
/// | `(A, B) as C` | `C::from((&a, &b))` |
/// | `each(A)` | each distinct element of the `Vec`, boxed slice, array, `Option` or set that `A` wraps |
/// | `each(A as B)` | each distinct `B` that iterating over `&a` gives |
/// | `desc(part)` | the part, high values first |
///
/// A list of one needs no parentheses.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] #[index(unique)] struct NetId(u64);
/// #[derive(Component)] struct Score(u32);
/// #[derive(Component)] struct Spectator;
///
/// #[index(key = desc(Score), sorted, not = Spectator)]
/// struct Ladder;
///
/// let mut world = World::new();
/// let (ada, bob) = (world.spawn((NetId(7), Score(10))), world.spawn((NetId(8), Score(30))));
/// assert_eq!(world.lookup::<NetId, Entity>().get(NetId(7)), Some(ada));
/// assert!(world.lookup::<Ladder, Entity>().iter().eq([bob, ada]));
/// ```
#[proc_macro_attribute]
pub fn index(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::index(options.into(), item.into()).into()
}

/// Makes a component point at other entities. Its only field, or the one marked `#[target]`, is an
/// `Entity`, an `Option<Entity>` or a `Vec<Entity>`.
///
/// It is written through a plain `&mut`, and it is its own index: `Lookup<Targets>::find(entity)`
/// gives those that point at an entity.
///
/// | When a target is despawned | |
/// |---|---|
/// | `on_despawn = remove` (the default) | the component is removed, or set to `None`, or the list loses each such entry |
/// | `on_despawn = despawn` | the entity that points at it is despawned too |
///
/// That happens before the despawn returns, and hooks run as for any other change. A relation that
/// is given a dead target gets the same treatment by the end of the next sync point. The only other option
/// is `crate = path`, which says where keyed-ecs is, if not at `::ecs`.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] #[relation(on_despawn = despawn)] struct CarriedBy(Entity);
///
/// let mut world = World::new();
/// let orc = world.spawn(());
/// let axe = world.spawn(CarriedBy(orc));
/// assert!(world.lookup::<CarriedBy, Entity>().find(orc).eq([axe]));
/// world.despawn(orc)?;
/// assert!(!world.contains(axe));
/// # Ok::<(), EntityError>(())
/// ```
#[proc_macro_attribute]
pub fn relation(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::relation(options.into(), item.into()).into()
}

/// Declares a schedule, a named list of systems, on a unit struct. It can stand wherever a system can.
///
/// ```
/// # use ecs::prelude::*;
/// #[schedule] struct Physics;
/// #[schedule(transient)] struct Draw;
/// # fn fall() {}
/// # fn paint() {}
///
/// let mut world = World::new();
/// world.add_systems_to(Physics, fall);
/// world.add_systems_to(Draw, paint);
/// world.run((Physics, Physics, Draw))?;
/// # Ok::<(), RunError>(())
/// ```
///
/// | Option | Does |
/// |---|---|
/// | `transient` | its systems keep their states through `restore` and `load`, as drawing must |
/// | `crate = path` | says where keyed-ecs is, if not at `::ecs` |
#[proc_macro_attribute]
pub fn schedule(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::schedule(options.into(), item.into()).into()
}

/// Checks a system's parameters at compile time, and gives a row system its options.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Health(u32);
/// #[derive(Component)] struct Poisoned;
///
/// #[system(with = Poisoned)]
/// fn poison(health: &mut Health) {
///     health.0 -= 1;
/// }
///
/// let mut world = World::new();
/// let rat = world.spawn((Health(3), Poisoned));
/// world.run(poison)?;
/// assert_eq!(world.get::<Health>(rat).unwrap().0, 2);
/// # Ok::<(), RunError>(())
/// ```
///
/// | Option | Does |
/// |---|---|
/// | `with = (A, B)`, `not = (A, B)` | keeps the rows that have, or lack, these components |
/// | `allow = (Disabled, Transient)` | also visits the entities that have these tags |
/// | `added = ..`, `changed = ..`, `touched = ..` | keeps the rows that pass `Added`, `Changed` or `Touched` of each type |
/// | `order = Index` | visits that sorted index's members, in the order that they have at the start |
/// | `due = Index` | the same for the members whose key starts with a `Tick` that is not in the future |
/// | `parallel` | splits the rows over threads. With `order` or `due`, each thread takes stretches of that order |
/// | `crate = path` | says where keyed-ecs is, if not at `::ecs` |
///
/// The function stays callable. With options, it returns a zero-sized `Done` in place of `()`.
#[proc_macro_attribute]
pub fn system(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::system(options.into(), item.into()).into()
}

/// Checks a function for `World::add_finalizer`. That calls it once for each entity that stops
/// matching it, just before the change.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Gold(u32);
/// #[derive(Component)] struct Monster;
///
/// #[finalizer(with = Monster)]
/// fn drop_loot(gold: &Gold, mut commands: Commands) {
///     commands.spawn(Gold(gold.0));
/// }
///
/// let mut world = World::new();
/// world.add_finalizer(drop_loot);
/// let orc = world.spawn((Monster, Gold(7)));
/// world.despawn(orc)?;
/// assert_eq!(world.query::<&Gold>().single().unwrap().0, 7);
/// # Ok::<(), EntityError>(())
/// ```
///
/// It can take a row system's read-only parameters, and `ResMut`, `Commands` and `Cause`.
///
/// | Option | Does |
/// |---|---|
/// | `with = (A, B)`, `not = (A, B)` | an entity matches only if it has, or lacks, these components |
/// | `allow = Transient` | it may have that tag |
/// | `replaced` | also calls it before `insert` overwrites a component of its row |
/// | `crate = path` | says where keyed-ecs is, if not at `::ecs` |
///
/// It returns a zero-sized `Done` in place of `()`, by which the compiler refuses it as a system.
#[proc_macro_attribute]
pub fn finalizer(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::finalizer(options.into(), item.into()).into()
}

/// Checks a function for `World::add_initializer`. That calls it once for each entity that starts
/// matching it, just after the change.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Level(u32);
/// #[derive(Component)] struct Health(u32);
///
/// #[initializer(not = Health)]
/// fn give_health(unit: Entity, level: &Level, mut commands: Commands) {
///     commands.insert(unit, Health(10 * level.0));
/// }
///
/// let mut world = World::new();
/// world.add_initializer(give_health);
/// let troll = world.spawn(Level(3));
/// assert_eq!(world.get::<Health>(troll)?.0, 30);
/// # Ok::<(), EntityError>(())
/// ```
///
/// It can take a row system's parameters, and `Cause`.
///
/// | Option | Does |
/// |---|---|
/// | `with = (A, B)`, `not = (A, B)` | an entity matches only if it has, or lacks, these components |
/// | `allow = Transient` | it may have that tag |
/// | `replaced` | also calls it after `insert` overwrites a component of its row |
/// | `crate = path` | says where keyed-ecs is, if not at `::ecs` |
#[proc_macro_attribute]
pub fn initializer(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::initializer(options.into(), item.into()).into()
}

/// Checks a function for `World::add_observer`, which `trigger` and `trigger_on` then call at once.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component)] struct Health(u32);
/// struct Hit { damage: u32 }
///
/// #[observer]
/// fn hurt(hit: On<Hit>, health: &mut Health) {
///     health.0 -= hit.damage;
/// }
///
/// let mut world = World::new();
/// world.add_observer(hurt);
/// let orc = world.spawn(Health(9));
/// world.trigger_on(orc, Hit { damage: 4 })?;
/// assert_eq!(world.get::<Health>(orc)?.0, 5);
/// # Ok::<(), EntityError>(())
/// ```
///
/// It takes `On<E>`, which dereferences to the event, and any parameter of an initializer. A row's
/// parameter gives it the row of the event's target. It is then skipped unless there is a target
/// that matches.
///
/// | Option | Does |
/// |---|---|
/// | `with = (A, B)`, `not = (A, B)` | it is skipped unless there is a target that passes |
/// | `allow = Transient` | a target may have that tag |
/// | `crate = path` | where keyed-ecs is, if not at `::ecs` |
#[proc_macro_attribute]
pub fn observer(options: TokenStream, item: TokenStream) -> TokenStream {
    attribute::observer(options.into(), item.into()).into()
}
