//! What it takes to make a declared index, as one constant, so that no code is copied for each.

use super::spec::{Layout, Membership, Source, Spec, SpecPart};
use super::{AnyEngine, Declared, Index, MakeEngine, MakeTotals, Part, totals_maker};
use crate::component::{Descriptor, Destination, Reader, Registry};
use crate::rules::Declaration;
use std::any::TypeId;

/// It points only at the code that its layout needs, so a program compiles no other.
pub(crate) struct Blueprint {
    pub(super) id: TypeId,
    pub(super) engine: MakeEngine,
    /// Without the key.
    options: Declared,
    parts: [Option<Part>; Declaration::MAX_PARTS],
    layout: Layout,
    pub(super) totals: Option<MakeTotals>,
}

impl Blueprint {
    #[inline(always)]
    pub const fn of<I: Index>() -> &'static Self {
        const { &Self::new(TypeId::of::<I>(), I::DECLARED) }
    }

    /// Without `inline`, the library itself would compile every engine, which doubles its code.
    #[inline]
    const fn new(id: TypeId, declared: Declared) -> Self {
        let layout = declared.layout();
        let (mut parts, mut at) = ([None; Declaration::MAX_PARTS], 0);
        while at < declared.key.len() {
            let mut part = declared.key[at];
            let destination = match (layout.place, at + 1 == declared.key.len()) {
                (_, true) if declared.sum => Destination::Word,
                (Some(_), true) => Destination::Place,
                (Some(_), false) if layout.has_short_prefix => Destination::Word,
                (None, _) if layout.fits(8) => Destination::Word,
                (None, _) if layout.fits(16) => Destination::Wide,
                _ => Destination::Bytes,
            };
            if let Some(reader) = &mut part.reader {
                reader.read = reader.read.only_for(destination);
            }
            (parts[at], at) = (Some(part), at + 1);
        }
        let (engine, totals) = (AnyEngine::maker(layout), totals_maker(layout));
        Self { id, engine, options: Declared { key: &[], ..declared }, parts, layout, totals }
    }

    pub(crate) fn spec(&self, registry: &Registry) -> Spec {
        const CHECKED: &str = "`#[index]` has checked the declaration";
        let (mut parts, mut sources) = (Vec::new(), Vec::new());
        for part in self.parts.iter().flatten() {
            let Reader { read, schema, facts, sources: items, .. } = part.reader.expect(CHECKED);
            assert!(part.components.len() == items.len(), "{CHECKED}");
            let first = sources.len();
            for (named, &item) in part.components.iter().zip(items) {
                let named = named.filter(|named| named.item.id == item).expect(CHECKED);
                sources.push(Source { component: registry.described(named), item });
            }
            parts.push(SpecPart {
                sources: first..sources.len(),
                reader: read,
                schema: schema(),
                facts,
            });
        }
        let components = |named: &[Option<&Descriptor>]| {
            named.iter().map(|named| registry.described(named.expect(CHECKED))).collect()
        };
        let membership = Membership {
            with: components(self.options.with),
            not: components(self.options.not),
            allow: self.options.allow.iter().map(|tag| registry.described(tag)).collect(),
            is_relation: self.options.relation,
        };
        Spec::new(self.options.name.into(), (parts, sources), membership, self.layout, registry)
    }
}
