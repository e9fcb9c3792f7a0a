//! Which parameters may stand together in one function.
//!
//! The compiler knows a type by its fingerprint, which the instances of a generic type share, so it
//! refuses only what is certain. The first run repeats the check with `TypeId`s.

use super::message::{Message, Refusal, each, same_text};
use super::{Access, Effect, Mode, Purpose};
use crate::component::Label;

/// What a function is used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Role {
    System,
    Parallel,
    Initializer,
    Finalizer,
    Observer,
    Condition,
}

impl Role {
    pub(crate) const fn is_hook(self) -> bool {
        matches!(self, Self::Initializer | Self::Finalizer | Self::Observer)
    }
}

/// One node of an [`Access`] tree. The nodes lie in prefix order.
#[derive(Clone, Copy)]
struct Node<'a> {
    access: &'a Access,
    /// If it is a parameter, an option or a field.
    name: Option<&'a str>,
    /// Where its subtree ends.
    end: usize,
    /// The node whose conditions its entities meet.
    select: usize,
    /// The nearest node with a name above it, or the root.
    named: usize,
    /// Which child of the root it is under.
    item: usize,
    identity: u64,
    /// Whether equal identities mean equal types.
    certain: bool,
}

const ROOT: Node<'static> = Node {
    access: &Access::NONE,
    name: None,
    end: 0,
    select: 0,
    named: 0,
    item: 0,
    identity: 0,
    certain: true,
};

impl Node<'_> {
    const fn label(&self) -> Option<&'static Label> {
        match *self.access {
            Access::Value(label, ..) | Access::With(label) | Access::Without(label) => Some(label),
            _ => None,
        }
    }
}

/// Writes `node` and its subtree from `at` on.
const fn flatten<'a>(nodes: &mut [Node<'a>], at: usize, mut node: Node<'a>) -> usize {
    if let Some(label) = node.label() {
        (node.identity, node.certain) = (label.fingerprint, !label.generic);
    }
    let select = if matches!(node.access, Access::Select(_)) { at } else { node.select };
    if let Access::Named(name, _) = node.access {
        node.name = Some(name);
    }
    let named = if node.name.is_some() { at } else { node.named };
    let children = node.access.children();
    node.end = at + 1;
    each!(child in 0, children.len() => {
        let item = if at == 0 { child } else { node.item };
        node.end = flatten(nodes, node.end, Node { access: &children[child], select, named, item, ..ROOT });
    });
    nodes[at] = node;
    node.end
}

impl Role {
    /// For the attribute macros, which give each parameter and option with its name. They come by
    /// value, as each reference in a constant is more work for the compiler.
    pub const fn refusal<const N: usize>(
        self,
        function: &str,
        names: [&str; N],
        items: [Access; N],
    ) -> Option<Refusal> {
        self.refusal_of_items(function, &names, &items)
    }

    /// A constant cannot allocate, so there are two sizes of buffer. What outgrows both is left to
    /// the first run.
    #[inline]
    const fn refusal_of_items(
        self,
        function: &str,
        names: &[&str],
        items: &[Access],
    ) -> Option<Refusal> {
        const USUAL: usize = 64;
        const HUGE: usize = 4096;
        let mut size = 1;
        each!(item in 0, items.len() => { size += 1 + items[item].size(); });
        let nodes: &mut [Node<'_>] = match size {
            ..=USUAL => &mut [ROOT; USUAL],
            _ if size <= HUGE => &mut [ROOT; HUGE],
            _ => return None,
        };
        let (nodes, mut at) = (nodes.split_at_mut(size).0, 1);
        nodes[0].end = size;
        each!(item in 0, items.len() => {
            let end = flatten(nodes, at + 1, Node { access: &items[item], named: at, item, ..ROOT });
            nodes[at] = Node { name: Some(names[item]), end, item, ..ROOT };
            at = end;
        });
        Signature { function, role: self, nodes }.refusal()
    }

    pub(crate) fn check(self, function: &str, tree: &Access) -> Result<(), String> {
        let mut nodes = vec![ROOT; tree.size()];
        flatten(&mut nodes, 0, Node { access: tree, ..ROOT });
        for at in 0..nodes.len() {
            let id = |node: &Node<'_>| node.label().map(|label| label.id);
            let first = nodes.iter().take_while(|other| id(other) != id(&nodes[at])).count();
            (nodes[at].identity, nodes[at].certain) = (first as u64, true);
        }
        let refusal = Signature { function, role: self, nodes: &nodes }.refusal();
        refusal.map_or(Ok(()), |refusal| Err(refusal.message.as_str().into()))
    }
}

struct Signature<'a> {
    function: &'a str,
    role: Role,
    nodes: &'a [Node<'a>],
}

impl Signature<'_> {
    const fn refusal(&self) -> Option<Refusal> {
        if matches!(self.role, Role::Observer) && !self.has(Effect::Trigger, self.nodes.len()) {
            let remedy =
                "` has no `On`, so nothing would call it\nadd a parameter `event: On<YourEvent>`";
            // The macro gives the function's name as the item after the last.
            let culprit = if let [_, .., last] = self.nodes { last.item + 1 } else { 0 };
            return Some(Refusal {
                culprit,
                message: Message::of(&["the observer `", self.function, remedy]),
            });
        }
        // A stray option comes first, since it may be all that is wrong with the parameters.
        each!(at in 0, self.nodes.len() => {
            if matches!(self.nodes[at].access, Access::Effect(Effect::RowOption))
                && !self.role.is_hook()
                && !self.has(Effect::PerRow, self.nodes.len())
            {
                return self.blame(at, "applies only to a row system\ntake a `&T`, `&mut T` or `Entity` \
                    parameter, or remove the option: a `Query` has its own filter");
            }
        });
        each!(at in 0, self.nodes.len() => {
            if let Some(why) = self.misplaced(at) {
                return self.blame(at, why);
            }
            if matches!(self.nodes[at].access, Access::Value(..)) {
                each!(before in 0, at => {
                    if let Some(message) = self.clash(before, at) {
                        return Some(Refusal { culprit: self.nodes[at].item, message });
                    }
                });
            }
        });
        None
    }

    /// For a value, `why` goes on from "reads `T`" or "writes `T`".
    const fn blame(&self, at: usize, why: &str) -> Option<Refusal> {
        let mut message = self.name(Message::of(&[]), at).then(&[" of `", self.function, "` "]);
        if let Access::Value(label, mode, _) = self.nodes[at].access {
            message = message.then(&[mode.verb(), " `", label.name, "`, "]);
        }
        Some(Refusal { culprit: self.nodes[at].item, message: message.then(&[why]) })
    }

    /// Appends what the parameter that holds a node is called.
    const fn name(&self, message: Message, at: usize) -> Message {
        let named = self.nodes[at].named;
        let Some(name) = self.nodes[named].name else { return message };
        if self.nodes[named].named == 0 {
            return message.then(&[name]);
        }
        self.name(message.then(&[name, " of "]), named)
    }

    /// Why a node cannot be in a function of this role.
    const fn misplaced(&self, at: usize) -> Option<&'static str> {
        use {Access::Value, Effect::*, Role::*};
        Some(match (self.role, self.nodes[at].access) {
            (_, Value(Label { state: true, .. }, Mode::Write, _)) => {
                "which is a state\nread it with `Res`, and change it with `commands.set_state(..)`"
            }
            (System, Access::Effect(World)) if !self.is_alone(at) => {
                "is `&mut World`, which must be the only parameter\nreach the rest through the world"
            }
            (System | Condition, Access::Effect(SharedWorld)) if !self.is_alone(at) => {
                "is `&World`, which must be the only parameter\nreach the rest through the world"
            }
            (System | Condition, Access::Effect(SharedWorld)) => return None,
            (_, Access::Effect(SharedWorld)) => {
                "is `&World`, which only a system or a condition can take, as its one parameter\n\
                 take a `Query`, a `Lookup` or `Res`"
            }
            (System | Parallel | Condition, Access::Effect(Cause)) => {
                "is a `Cause`, which only a hook has\nuse `#[finalizer]` or `#[initializer]`"
            }
            (Observer, Access::Effect(Trigger)) if self.has(Trigger, at) => {
                "is a second `On`, but an observer is called for one event\nwrite an observer for each"
            }
            (System | Parallel | Initializer | Finalizer | Condition, Access::Effect(Trigger)) => {
                "is an `On`, which only an observer has\nwrite `#[observer]` and call `add_observer`, \
                 or take an `EventReader`"
            }
            (Parallel, Value(_, Mode::Write, purpose))
                if self.nodes[at].select != 0 || matches!(purpose, Purpose::Resource) =>
            {
                "but the system is `parallel`\nbeside its row, it can take `Res`, `EventWriter`, \
                 `ParCommands`, and a read-only `Query` or `Lookup`"
            }
            (Parallel, Access::Effect(Commands)) => {
                "is `Commands`, whose ids would depend on threads, but the system is `parallel`\n\
                 take `ParCommands`, whose `spawn` gives no id"
            }
            (Parallel, Access::Effect(State | World)) => {
                "cannot be shared between threads, but the system is `parallel`\nbeside its row, it \
                 can take `Res`, `EventWriter`, `ParCommands`, and a read-only `Query` or `Lookup`"
            }
            (Parallel, Value(Label { thread: Some(_), .. }, ..)) => {
                "which lives on one thread, but the system is `parallel`\nremove `parallel`"
            }
            (Finalizer, Value(_, Mode::Write, Purpose::Row | Purpose::Key)) => {
                "but a finalizer only reads components\ntake `&T`, and make changes through `Commands`"
            }
            (Finalizer, Access::Effect(World)) => {
                "is `&mut World`, but a finalizer only reads components\nmake changes through `Commands`"
            }
            (Initializer | Observer, Access::Effect(World)) => {
                "is `&mut World`, but a hook cannot move rows\nmake such changes through `Commands`"
            }
            (Condition, Value(_, Mode::Write, _)) => {
                "but a condition is read-only\nmove the change into a system"
            }
            (Condition, Access::Effect(Commands | ParCommands | SendsEvents | World)) => {
                "writes, but a condition is read-only\nmove the change into a system"
            }
            (Condition, Access::Effect(PerRow)) => {
                "is a row's parameter, but a condition runs once\ntake a `Query` instead"
            }
            _ => return None,
        })
    }

    /// Whether a node before `end` has this effect. See [`Access::has`].
    const fn has(&self, effect: Effect, end: usize) -> bool {
        each!(at in 0, end => {
            let Node { access, select, .. } = self.nodes[at];
            if select == 0 && matches!(access, Access::Effect(found) if *found as u8 == effect as u8) {
                return true;
            }
        });
        false
    }

    const fn is_alone(&self, at: usize) -> bool {
        each!(other in 0, self.nodes.len() => {
            if other != at && matches!(self.nodes[other].access, Access::Value(..) | Access::Effect(_) | Access::Select(_)) {
                return false;
            }
        });
        true
    }

    /// Why two nodes cannot be in one function.
    const fn clash(&self, first: usize, second: usize) -> Option<Message> {
        let (one, other) = (&self.nodes[first], &self.nodes[second]);
        let (
            &Access::Value(label, mode, purpose),
            &Access::Value(other_label, other_mode, other_purpose),
        ) = (one.access, other.access)
        else {
            return None;
        };
        let one_parameter = one.named == other.named;
        let cause: &[&str] = if let (Some(here), Some(there)) = (label.thread, other_label.thread)
            && !same_text(here, there)
        {
            &["they live on two threads, `", here, "` and `", there, "`: split the system in two"]
        } else if one.identity != other.identity
            || !(one.certain && (mode.writes() || other_mode.writes()))
            || self.apart(one.select, other.select)
            || self.apart(other.select, one.select)
        {
            return None;
        } else {
            use Purpose::*;
            match (purpose, other_purpose) {
                (Order, _) | (_, Order) => return None,
                (Comparison, _) | (_, Comparison) if one.select == other.select => return None,
                (Key, Key) if one_parameter => return None,
                (Key, Row) if one_parameter && !other_mode.writes() => return None,
                (Key, Row) if one_parameter => &[
                    "the rows of a `Lookup` or a `Rekey` cannot write a key part\nto change a key, take it as \
                       `&` in a `Rekey` and call `set`; to visit the members in order and write their keys, ",
                    "use a row system with `order = ..`",
                ],
                (Resource, _) => &["take the resource once, as `ResMut`"],
                _ if one.select == other.select => &["take it once, as `&mut`"],
                (Key, _) | (_, Key) => &[
                    "a lookup reads the key parts of all members: separate the two with `With` and \
                     `Without` (or `with` and `not`), write the key with `Rekey`, or use two systems",
                ],
                _ => &[
                    "separate them with `With` on one and `Without` on the other (`with` and `not` \
                     for a row or an index), or merge them into one query",
                ],
            }
        };
        let message = self.name(Message::of(&["conflict in `", self.function, "`: "]), first);
        let is_key = one_parameter && matches!(purpose, Purpose::Key);
        let verb = if is_key { "is keyed by" } else { mode.verb() };
        let message = message.then(&[" ", verb, " `", label.name, "` and "]);
        let message =
            if one_parameter { message.then(&["also"]) } else { self.name(message, second) };
        Some(message.then(&[" ", other_mode.verb(), " `", other_label.name, "`\n"]).then(cause))
    }

    /// Whether no entity can meet the conditions of both selects.
    const fn apart(&self, first: usize, second: usize) -> bool {
        const fn body(select: usize) -> usize {
            if select == 0 { 0 } else { select + 1 }
        }
        first != second && self.excludes(body(first), body(second), false)
    }

    /// Takes `first` apart down to a leaf, and then `second`.
    const fn excludes(&self, first: usize, second: usize, second_is_leaf: bool) -> bool {
        let node = &self.nodes[first];
        let every = match node.access {
            Access::All(_) | Access::Named(..) => false,
            Access::Any(_) => true,
            Access::Optional(_) | Access::Select(_) | Access::Effect(_) => return false,
            Access::Value(_, _, Purpose::Resource) => return false,
            _ if !second_is_leaf => return self.excludes(second, first, true),
            leaf => {
                let other = &self.nodes[second];
                return node.identity == other.identity
                    && matches!(leaf, Access::Without(_))
                        != matches!(other.access, Access::Without(_));
            }
        };
        let mut child = first + 1;
        while child < node.end {
            if self.excludes(child, second, second_is_leaf) != every {
                return !every;
            }
            child = self.nodes[child].end;
        }
        every
    }
}
