//! Numbers a world's stored types on first mention, through `&self`.

use super::descriptor::Origin;
use super::short_name::short_name;
use super::{
    ComponentIdx, Descriptor, Disabled, Encoder, Global, Kind, Parent, Required, Stored, Transient,
    WORLD_THREAD,
};
use crate::key::Schema;
use crate::support::Memo;
use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct ComponentInfo {
    pub descriptor: Descriptor,
    /// What messages call it: for a Rust type, its name without the module path.
    pub name: Arc<str>,
    pub thread: Option<Arc<str>>,
    /// Only a dynamic component has one. Its column holds `Value`s.
    pub schema: Option<Schema>,
    /// A dynamic component's earlier schemas, oldest first, each with the way to the next.
    #[cfg(feature = "serde")]
    pub was: Vec<super::DynamicForm>,
    pub key: Cell<Option<Encoder>>,
    pub requires: Vec<Required>,
    /// What `register_as` called it.
    pub given_name: OnceCell<Box<str>>,
}

impl ComponentInfo {
    pub fn of(descriptor: &Descriptor) -> Self {
        let label = descriptor.label;
        let short = || short_name((label.type_name)()).into();
        Self {
            descriptor: *descriptor,
            name: if label.generic { short() } else { label.name.into() },
            thread: label.thread.map(Arc::from),
            schema: None,
            #[cfg(feature = "serde")]
            was: Vec::new(),
            key: Cell::new(descriptor.key),
            requires: descriptor.requires.map_or_else(Vec::new, |list| list()),
            given_name: OnceCell::new(),
        }
    }

    /// Of a component that is known to be dynamic.
    pub fn schema(&self) -> &Schema {
        self.schema.as_ref().expect("the component is dynamic")
    }

    /// What saved files and searches by name call it.
    pub fn saved_name(&self) -> &str {
        self.given_name.get().map_or(self.declared_name(), |name| name)
    }

    /// How many forms it has had before this one.
    #[cfg(feature = "serde")]
    pub fn earlier_forms(&self) -> usize {
        self.descriptor.was.len() + self.was.len()
    }

    /// Its saved name in a world that gives it no other.
    pub fn declared_name(&self) -> &str {
        self.descriptor.name.unwrap_or(&self.name)
    }

    /// The marker traits can be implemented by hand, so storage goes by the descriptor.
    #[track_caller]
    pub fn expect_kind(&self, kind: Kind) {
        let (name, own) = (&self.name, self.descriptor.kind);
        assert!(
            own == kind,
            "`{name}` derives `{own:?}`, so it cannot also be a `{kind:?}`: use two types"
        );
    }

    /// Whether reflection can make a value of it, and may store one.
    pub fn is_writable_by_id(&self) -> bool {
        #[cfg(feature = "serde")]
        if self.descriptor.codec.is_some() {
            return self.descriptor.item.id != TypeId::of::<Parent>()
                && self.descriptor.state.is_none();
        }
        self.schema.is_some()
    }

    /// Whether it never leaves the world's home thread.
    pub fn is_local(&self) -> bool {
        self.thread.as_deref() == Some(WORLD_THREAD)
    }

    /// The thread that it lives on, if that is not the world's.
    pub fn named_thread(&self) -> Option<&str> {
        self.thread.as_deref().filter(|_| !self.is_local())
    }
}

/// Even its reads write cells and counts, so nothing that a `&Query`, a `&Lookup` or a running system
/// can call may use it: those run on several threads.
pub(crate) struct Registry {
    by_type: Memo<ComponentIdx>,
    infos: RefCell<Vec<Rc<ComponentInfo>>>,
    relations: RefCell<Vec<ComponentIdx>>,
    /// Those that are marked `replicate`.
    replicated: RefCell<Vec<ComponentIdx>>,
    /// With how many of `infos` it covers. Filled only when a name is searched.
    by_name: RefCell<(foldhash::HashMap<String, ComponentIdx>, usize)>,
    /// The saved names that a load skips.
    #[cfg(feature = "serde")]
    pub ignored: RefCell<foldhash::HashSet<String>>,
}

impl Registry {
    /// The most component and resource types that a world can have.
    pub const MAX: usize = ComponentIdx::SPARSE as usize;

    pub fn new() -> Self {
        let registry = Self {
            by_type: Memo::new(ComponentIdx(0)),
            infos: RefCell::default(),
            relations: RefCell::default(),
            replicated: RefCell::default(),
            by_name: RefCell::default(),
            #[cfg(feature = "serde")]
            ignored: RefCell::default(),
        };
        let built_in = [
            registry.of::<Parent>(),
            registry.of::<Global>(),
            registry.of::<Disabled>(),
            registry.of::<Transient>(),
        ];
        use ComponentIdx as C;
        debug_assert_eq!(built_in, [C::PARENT, C::GLOBAL, C::DISABLED, C::TRANSIENT]);
        registry
    }

    #[inline(always)]
    pub fn of<T: Stored>(&self) -> ComponentIdx {
        self.of_constant(Descriptor::of::<T>())
    }

    /// [`Self::described`], which for a constant comes to one comparison.
    #[inline(always)]
    fn of_constant(&self, descriptor: &Descriptor) -> ComponentIdx {
        match self.by_type.peek(descriptor.label.id, ()) {
            Some(component) => component,
            None => self.described(descriptor),
        }
    }

    pub fn described(&self, descriptor: &Descriptor) -> ComponentIdx {
        self.by_type.get_or(descriptor.label.id, || {
            if let Some(state) = descriptor.state {
                self.described((state.despawn_on_exit)());
            }
            self.add(ComponentInfo::of(descriptor))
        })
    }

    #[track_caller]
    pub fn required(&self, required: &Required) -> ComponentIdx {
        let component = match required.origin {
            Origin::OfType(descriptor) => self.described(descriptor),
            Origin::Given(component) => component,
        };
        self.info(component).expect_kind(Kind::Component);
        component
    }

    pub fn add(&self, info: ComponentInfo) -> ComponentIdx {
        let mut infos = self.infos.borrow_mut();
        assert!(infos.len() < Self::MAX, "a world holds at most {} component types", Self::MAX);
        let is_relation = info.descriptor.relation.is_some();
        infos.push(Rc::new(info));
        let component = Self::numbered(infos.len() - 1, &infos);
        #[cfg(feature = "serde")]
        if infos[component.get()].descriptor.replication.is_some() {
            self.replicated.borrow_mut().push(component);
        }
        if is_relation {
            self.relations.borrow_mut().push(component);
        }
        component
    }

    pub fn replicated(&self) -> std::cell::Ref<'_, Vec<ComponentIdx>> {
        self.replicated.borrow()
    }

    /// How many of its components are relations.
    #[inline]
    pub fn relations(&self) -> usize {
        self.relations.borrow().len()
    }

    /// Counted in the order of their first mention.
    pub fn relation(&self, number: usize) -> Option<ComponentIdx> {
        self.relations.borrow().get(number).copied()
    }

    fn numbered(position: usize, infos: &[Rc<ComponentInfo>]) -> ComponentIdx {
        let sparse = if infos[position].descriptor.is_sparse() { ComponentIdx::SPARSE } else { 0 };
        ComponentIdx(position as u32 | sparse)
    }

    fn at(&self, position: usize) -> ComponentIdx {
        Self::numbered(position, &self.infos.borrow())
    }

    pub fn info(&self, component: ComponentIdx) -> Rc<ComponentInfo> {
        self.infos.borrow()[component.get()].clone()
    }

    /// Changes a type's saved name, once.
    #[track_caller]
    pub fn give_name(&self, component: ComponentIdx, name: &str) {
        let info = self.info(component);
        let given = info.given_name.get_or_init(|| name.into());
        assert!(**given == *name, "`{}` is registered as `{given}`, so not as `{name}`", info.name);
        self.by_name.take();
    }

    /// The first that has this saved name.
    pub fn named(&self, name: &str) -> Option<ComponentIdx> {
        let (by_name, covered) = &mut *self.by_name.borrow_mut();
        for component in (std::mem::replace(covered, self.len())..self.len()).map(|at| self.at(at))
        {
            by_name.entry(self.info(component).saved_name().into()).or_insert(component);
        }
        by_name.get(name).copied()
    }

    pub fn len(&self) -> usize {
        self.infos.borrow().len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (ComponentIdx, Rc<ComponentInfo>)> {
        (0..self.len()).map(|at| self.at(at)).map(|component| (component, self.info(component)))
    }
}
