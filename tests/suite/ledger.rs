//! The borrow ledger, held against the contract's rule for conflicts.

use crate::common::*;
use ecs::prelude::*;
use std::panic::Location;

/// Any holder, kept only to be dropped.
trait Held {}
impl<T> Held for T {}

/// A live holder, and where it was created.
type Holder<'w> = (Box<dyn Held + 'w>, &'static Location<'static>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Get,
    QueryOne,
    ScopedGet,
    Query,
    ScopedQuery,
    Planned,
    /// It claims `A` as its key, and is a `Rekey` when it writes.
    Keys,
    /// A lookup that claims `A` for its rows.
    Members,
}

const KINDS: [Kind; 8] = {
    use Kind::*;
    [Get, QueryOne, ScopedGet, Query, ScopedQuery, Planned, Keys, Members]
};

/// A claim on `A`, of one entity or of its whole archetype.
#[derive(Clone, Copy, Debug)]
struct Claim {
    kind: Kind,
    writes: bool,
    entity: Entity,
    /// Which of the two archetypes the entity is in.
    tagged: bool,
}

#[index(key = A, with = Tag)]
struct TaggedByA;
#[index(key = A, not = Tag)]
struct UntaggedByA;
#[index(with = Tag)]
struct Tagged;
#[index(not = Tag)]
struct Untagged;

impl Claim {
    fn is_of_a_row(self) -> bool {
        matches!(self.kind, Kind::Get | Kind::QueryOne | Kind::ScopedGet)
    }

    /// The contract's rule.
    fn conflicts_with(self, other: Self) -> bool {
        let both_rows = self.is_of_a_row() && other.is_of_a_row();
        let meet =
            if both_rows { self.entity == other.entity } else { self.tagged == other.tagged };
        meet && (self.writes || other.writes)
    }

    fn mode(self) -> &'static str {
        if self.writes { "write" } else { "read" }
    }

    /// Every holder is reported as created by this function's caller.
    #[track_caller]
    fn file(self, world: &World) -> Box<dyn Held + '_> {
        match (self.tagged, self.writes) {
            (true, false) => self.file_as::<&A, With<Tag>, TaggedByA, Tagged>(world),
            (true, true) => self.file_as::<&mut A, With<Tag>, TaggedByA, Tagged>(world),
            (false, false) => self.file_as::<&A, Without<Tag>, UntaggedByA, Untagged>(world),
            (false, true) => self.file_as::<&mut A, Without<Tag>, UntaggedByA, Untagged>(world),
        }
    }

    #[track_caller]
    fn file_as<Q, F, ByA, Keyless>(self, world: &World) -> Box<dyn Held + '_>
    where
        Q: Row + 'static,
        F: ecs::PlainFilter + 'static,
        ByA: ecs::Index,
        Keyless: ecs::Index,
    {
        let (entity, scope) = (self.entity, world.scope(self.entity).unwrap());
        match self.kind {
            Kind::Get if self.writes => Box::new(world.get_mut::<A>(entity).unwrap()),
            Kind::Get => Box::new(world.get::<A>(entity).unwrap()),
            Kind::QueryOne => Box::new(world.query_one::<Q>(entity).unwrap()),
            Kind::ScopedGet if self.writes => Box::new(scope.get_mut::<A>(entity).unwrap()),
            Kind::ScopedGet => Box::new(scope.get::<A>(entity).unwrap()),
            Kind::Query => Box::new(world.query_filtered::<Q, F>()),
            Kind::ScopedQuery => Box::new(scope.query_filtered::<Q, F>()),
            Kind::Keys if self.writes => Box::new(world.rekey::<ByA, Entity>()),
            Kind::Keys => Box::new(world.lookup::<ByA, Entity>()),
            Kind::Members => Box::new(world.lookup::<Keyless, Q>()),
            Kind::Planned => {
                let mut plan = world.plan();
                plan.filter::<F>().ask::<Q>();
                Box::new(plan.claim())
            }
        }
    }

    #[track_caller]
    fn hold(self, world: &World) -> Holder<'_> {
        (self.file(world), Location::caller())
    }

    /// The holder, or the message with which it was refused.
    fn attempt(self, world: &World) -> Result<Holder<'_>, String> {
        let mut holder = None;
        let refusal = caught(|| holder = Some(self.hold(world)));
        holder.ok_or_else(|| refusal.unwrap())
    }
}

/// Every claim that can be made on a world of two archetypes, with so many rows in each.
fn all_claims(world: &mut World, rows: u32) -> Vec<Claim> {
    let mut claims = Vec::new();
    for row in 0..rows {
        for (entity, tagged) in [(world.spawn(A(row)), false), (world.spawn((A(row), Tag)), true)] {
            for writes in [false, true] {
                claims.extend(KINDS.map(|kind| Claim { kind, writes, entity, tagged }));
            }
        }
    }
    claims
}

#[test]
fn every_holder_meets_every_other_as_the_rule_says() {
    let mut world = World::new();
    let claims = all_claims(&mut world, 2);
    let second_site = claims[0].attempt(&world).unwrap().1;
    for first in claims.iter().filter(|claim| claim.entity == claims[0].entity) {
        let (_held, first_site) = first.hold(&world);
        for second in &claims {
            let refusal = second.attempt(&world).err();
            assert_eq!(refusal.is_some(), first.conflicts_with(*second), "{first:?}, {second:?}");
            assert_eq!(world.claims().len(), 1);
            let Some(message) = refusal else { continue };
            for (claim, site) in [(first, first_site), (second, second_site)] {
                let line = message.lines().find(|line| line.ends_with(&site.to_string()));
                assert_mentions(line.expect(&message), &["`A`", claim.mode()]);
            }
            let of_rows = first.is_of_a_row() && second.is_of_a_row();
            assert_eq!(message.contains("whole archetypes"), !of_rows, "{message}");
        }
    }
}

#[test]
fn holders_filed_and_dropped_at_random_agree_with_a_list_of_claims() {
    let (mut world, mut random) = (World::new(), fastrand::Rng::with_seed(5));
    let claims = all_claims(&mut world, 40);
    let (mut live, mut most) = (Vec::<(Claim, Holder)>::new(), 0);
    for step in 0..3000 {
        // The tide turns, so that the ledger fills and empties again and again.
        let is_rising = step % 300 < 180;
        if !live.is_empty() && random.u8(..10) < if is_rising { 1 } else { 8 } {
            live.swap_remove(random.usize(..live.len()));
        } else {
            let claim = *random.choice(&claims).unwrap();
            let is_free = live.iter().all(|held| !held.0.conflicts_with(claim));
            let holder = claim.attempt(&world);
            assert_eq!(holder.is_ok(), is_free, "step {step}: {claim:?}");
            live.extend(holder.map(|holder| (claim, holder)));
        }
        let listed =
            world.claims().into_iter().map(|claim| (claim.entity, claim.mode == ecs::Mode::Write));
        let expected =
            live.iter().map(|(it, _)| (it.is_of_a_row().then_some(it.entity), it.writes));
        assert_eq!(sorted(listed), sorted(expected), "step {step}");
        most = most.max(live.len());
    }
    assert!(most > 48, "only {most} holders were live at once");
}

#[test]
fn a_conflict_panics_with_a_string_that_has_both_locations() {
    let (world, [first, second]) = world_of([A(1), A(2)]);
    let _other_row = world.get_mut::<A>(second).unwrap();
    let (_held, held_line) = (world.get_mut::<A>(first).unwrap(), line!());
    let (third, wanted_line) = (|| drop(world.get_mut::<A>(first)), line!());
    let payload = std::panic::catch_unwind(std::panic::AssertUnwindSafe(third)).unwrap_err();
    let [held, wanted] = [held_line, wanted_line].map(|line| format!("{}:{line}:", file!()));
    assert_mentions(payload.downcast::<String>().unwrap(), &[&held, &wanted]);
}

#[test]
fn presence_is_not_claimed_but_an_unused_query_is() {
    let (world, [entity]) = world_of([(A(1), B(1))]);
    let _unused = world.query::<&mut A>();
    assert_eq!(list(&world.query::<Has<A>>()), [true]);
    assert_eq!(world.query_filtered::<&mut B, With<A>>().len(), 1);
    assert_eq!(world.query_filtered::<&mut B, Without<A>>().len(), 0);
    assert_mentions(panic_message(|| _ = world.get::<A>(entity)), &["`A`"]);
}

#[test]
fn empty_archetypes_and_absent_options_are_not_claimed() {
    let (mut world, [gone]) = world_of([(A(1), B(1))]);
    world.despawn(gone).unwrap();
    let entity = world.spawn(C(1));
    let _queries = [world.query::<&mut A>(), world.query::<&mut A>()];
    let _optional = world.query::<Option<&mut B>>();
    let _rows = [(); 2].map(|()| world.query_one::<Option<&mut B>>(entity).unwrap());
    assert!(world.claims().is_empty());
}

#[test]
fn a_holder_files_all_its_claims_or_none() {
    let (world, [entity]) = world_of([(A(1), B(1))]);
    let _b = world.get::<B>(entity).unwrap();
    assert_mentions(panic_message(|| _ = world.query::<(&mut A, &mut B)>()), &["`B`"]);
    assert_mentions(panic_message(|| _ = world.query_one::<(&mut A, &mut B)>(entity)), &["`B`"]);
    assert!(world.get_mut::<A>(entity).is_ok());
}

#[test]
fn a_lookup_claims_the_keys_of_members_that_its_row_skips() {
    let (world, [entity]) = world_of([A(1)]);
    let _lookup = world.lookup::<HashedA, &B>();
    assert_mentions(panic_message(|| _ = world.get_mut::<A>(entity)), &["`A`"]);
}

#[test]
fn a_refused_lookup_reads_nothing() {
    let (world, [entity]) = world_of([A(1)]);
    let mut writer = world.get_mut::<A>(entity).unwrap();
    panic_message(|| _ = world.lookup::<UniqueA, Entity>());
    assert!(world.index_stats::<UniqueA>().is_none());
    writer.0 = 2;
    drop(writer);
    assert_eq!(world.lookup::<UniqueA, Entity>().get(A(2)), Some(entity));
}

#[test]
fn resources_are_claimed_one_by_one() {
    let mut world = World::new();
    world.insert_resource(Total(0));
    Log::of(&mut world);
    let _held = (world.resource::<Total>(), world.resource::<Total>(), world.resource_mut::<Log>());
    assert_mentions(panic_message(|| _ = world.resource_mut::<Total>()), &["`Total`", "write"]);
}

#[test]
fn forgotten_claims_stand_until_any_call_on_the_whole_world() {
    let calls: [fn(&mut World); 7] = [
        |world| _ = world.spawn(()),
        |world| _ = world.despawn(world.resource_entity()),
        |world| _ = world.remove::<A>(world.resource_entity()),
        |world| _ = world.remove_resource::<Total>(),
        |world| world.send(()),
        |world| world.add_systems(()),
        |world| world.tick().unwrap(),
    ];
    for call in calls {
        let (mut world, entities) = world_of([A(0); 40]);
        world.lookup::<SortedA, Entity>();
        for entity in entities {
            let mut forgotten = world.get_mut::<A>(entity).unwrap();
            forgotten.0 = 7;
            std::mem::forget(forgotten);
        }
        assert_mentions(panic_message(|| _ = world.lookup::<SortedA, Entity>()), &["`A`"]);
        call(&mut world);
        assert_eq!(list(world.lookup::<SortedA, Entity>().find(A(7))), entities);
    }
}

#[test]
fn no_index_misses_the_writes_of_a_forgotten_query() {
    let (mut world, [entity]) = world_of([A(1)]);
    world.lookup::<UniqueA, Entity>();
    let write_and_forget = |mut query: Query<&mut A>| {
        std::mem::ManuallyDrop::new(query.iter_mut()).next().unwrap().0 += 1;
        std::mem::forget(query);
    };
    write_and_forget(world.query());
    world.run(write_and_forget).unwrap();
    assert_eq!(world.lookup::<UniqueA, Entity>().get(A(3)), Some(entity));
}

#[test]
fn a_panic_releases_the_live_holders_and_keeps_their_writes() {
    let (mut world, [entity]) = world_of([A(1)]);
    world.lookup::<UniqueA, Entity>();
    let write_and_panic = |a: &mut A| {
        a.0 += 1;
        assert!(a.0 == 0, "boom");
    };
    panic_message(|| world.query::<&mut A>().for_each(write_and_panic));
    assert_eq!(world.lookup::<UniqueA, Entity>().get(A(2)), Some(entity));
    panic_message(|| _ = world.run(write_and_panic));
    assert_eq!(world.lookup::<UniqueA, Entity>().get(A(3)), Some(entity));
}

#[test]
fn claims_print_as_a_table_of_who_holds_what() {
    let (world, [entity]) = world_of([(A(1), B(1))]);
    let (_holders, line) = ((world.query::<&A>(), world.get_mut::<B>(entity)), line!());
    let (table, site) = (world.claims().to_string(), format!("{}:{line}:", file!()));
    let [header, query, row] = list(table.lines())[..] else { panic!("{table}") };
    assert_mentions(header, &["component", "mode", "rows", "holder"]);
    assert_mentions(query, &["A ", "read", "all rows of (A, B)", &site]);
    assert_mentions(row, &["B ", "write", &entity.to_string(), &site]);
}
