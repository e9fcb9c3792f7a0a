//! What a server and its clients must agree on.

use crate::wire::{Reader, VERSION, put, put_text};
use crate::{ClientId, FromClient, NetError, limits};
use ecs::mirror::{self, Type};
use ecs::{Stored, World};
use serde::{Serialize, de::DeserializeOwned};
use std::any::{TypeId, type_name};

/// What can be sent as a message: any type that serde can write and read, and that can be an event.
pub trait Message: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<M: Serialize + DeserializeOwned + Send + Sync + 'static> Message for M {}

/// A game's name, its messages, and its types that are marked `replicate`. A client whose protocol differs
/// from its server's is refused, and told the difference.
///
/// ```
/// # use ecs_net::Protocol;
/// # use serde::{Deserialize, Serialize};
/// #[derive(Serialize, Deserialize)] struct Step(f32, f32);
/// #[derive(Serialize, Deserialize)] struct Chat(String);
///
/// let protocol = Protocol::new("my game 1.2").to_server::<Step>().to_server::<Chat>().to_clients::<Chat>();
/// ```
#[derive(Clone, Debug)]
pub struct Protocol {
    name: String,
    /// Each list is in the order of the names, so that of the calls does not matter.
    pub(crate) types: Vec<Type>,
    pub(crate) to_server: Messages,
    pub(crate) to_clients: Messages,
    pub(crate) silence: u64,
    pub(crate) most_ids: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Messages(Vec<MessageType>);

#[derive(Clone, Debug)]
struct MessageType {
    name: String,
    path: &'static str,
    id: TypeId,
    deliver: Deliver,
}

/// Decodes a message, and sends it as an event.
type Deliver = fn(Reader<'_>, ClientId, &mut World) -> Result<(), NetError>;

impl Protocol {
    /// One with every type in the program that is marked `replicate` and is not generic, and no messages.
    /// Change the name with each version whose clients must not meet the servers of another.
    pub fn new(name: impl Into<String>) -> Self {
        let (types, to_server, to_clients) = Default::default();
        let empty = Self {
            name: name.into(),
            types,
            to_server,
            to_clients,
            silence: limits::SILENCE,
            most_ids: limits::IDS,
        };
        Type::all().into_iter().fold(empty, Self::with_type)
    }

    /// Adds an instance of a generic type that is marked `replicate`.
    ///
    /// # Panics
    /// If it is not marked.
    #[track_caller]
    pub fn with<T: Stored>(self) -> Self {
        let Some(marked) = Type::of::<T>() else {
            panic!(
                "`{}` is not marked `replicate`: add that to its `#[component(..)]`",
                type_name::<T>()
            )
        };
        self.with_type(marked)
    }

    fn with_type(mut self, marked: Type) -> Self {
        let order = |marked: &Type| (marked.name(), marked.place());
        if let Err(at) = self.types.binary_search_by_key(&order(&marked), order) {
            self.types.insert(at, marked);
        }
        self
    }

    /// Adds a message that clients send. It arrives as the event [`FromClient<M>`].
    pub fn to_server<M: Message>(mut self) -> Self {
        self.to_server.add::<M>(|bytes, client, world| {
            decode(bytes).map(|message: M| world.send(FromClient { client, message }))
        });
        self
    }

    /// Adds a message that the server sends. It arrives as the event `M`.
    pub fn to_clients<M: Message>(mut self) -> Self {
        self.to_clients
            .add::<M>(|bytes, _, world| decode(bytes).map(|message: M| world.send(message)));
        self
    }

    /// Sets for how many ticks a server bears a client's silence, in place of [`limits::SILENCE`]. An idle
    /// peer speaks every 30 of its own ticks.
    pub fn silence(self, ticks: u64) -> Self {
        Self { silence: ticks, ..self }
    }

    /// Sets how many ids a client makes room for, in place of [`limits::IDS`]. It needs as many as the most
    /// entities that its server has had at once, and each costs it up to 28 bytes.
    pub fn most_ids(self, count: u32) -> Self {
        Self { most_ids: count, ..self }
    }

    /// The position of a type that this crate marks.
    pub(crate) fn number_of<T: Stored>(&self) -> usize {
        self.types.iter().position(|&marked| Some(marked) == Type::of::<T>()).expect("it is marked")
    }

    /// All that both sides must have alike, in words.
    fn terms(&self) -> Vec<String> {
        let term = |marked: &Type| {
            let kind = match (marked.is_resource(), marked.is_private()) {
                (true, _) => "resource",
                (_, true) => "owner's component",
                _ => "component",
            };
            let fields = marked.schema().map_or(String::new(), |schema| format!(" as {schema:?}"));
            format!("the {kind} `{}`{fields}", marked.name())
        };
        let messages = [(&self.to_server, "the server"), (&self.to_clients, "clients")].into_iter();
        let messages = messages.flat_map(|(all, way)| {
            all.0.iter().map(move |one| format!("the message `{}` to {way}", one.name))
        });
        [format!("the name `{}`", self.name)]
            .into_iter()
            .chain(self.types.iter().map(term))
            .chain(messages)
            .collect()
    }

    /// What a client says first.
    pub(crate) fn greeting(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        put(&mut bytes, VERSION);
        self.terms().iter().for_each(|term| put_text(&mut bytes, term));
        bytes
    }

    /// On the server: refuses a client's greeting unless its own is the same.
    pub(crate) fn check(&self, mut greeting: Reader<'_>) -> Result<(), NetError> {
        let version = greeting.number()?;
        if version != VERSION {
            let difference =
                format!("the client's packets have version {version}, and the server's {VERSION}");
            return Err(NetError::Mismatch(difference));
        }
        let (mut lacking, mut extra, mut in_order) = (self.terms(), None, true);
        while !greeting.is_empty() {
            let term = greeting.text()?;
            match lacking.iter().position(|known| known == term) {
                Some(at) => (in_order, _) = (in_order && at == 0, lacking.remove(at)),
                None => extra = extra.or(Some(term)),
            }
        }
        let only = |side, term: &str| {
            format!("only the {side} has {}", &term[..term.floor_char_boundary(500)])
        };
        let sides = extra.map(|term| only("client", term)).into_iter();
        match Vec::from_iter(sides.chain(lacking.first().map(|term| only("server", term)))) {
            none if none.is_empty() && in_order => Ok(()),
            none if none.is_empty() => {
                Err(NetError::Mismatch("two types share a name, so give each a `name`".into()))
            }
            differences => Err(NetError::Mismatch(differences.join(", and "))),
        }
    }
}

impl Messages {
    fn add<M: 'static>(&mut self, deliver: Deliver) {
        let (name, id) = (disqualified::ShortName::of::<M>().to_string(), TypeId::of::<M>());
        if self.0.iter().all(|known| known.id != id) {
            self.0.push(MessageType { name, path: type_name::<M>(), id, deliver });
            self.0.sort_by(|one, other| (&one.name, one.path).cmp(&(&other.name, other.path)));
        }
    }

    /// A message's frame. `call` is that which adds a type to this list.
    #[track_caller]
    pub fn encode<M: Message>(
        &self,
        message: &M,
        call: &str,
        most: usize,
    ) -> Result<Vec<u8>, NetError> {
        let Some(number) = self.0.iter().position(|known| known.id == TypeId::of::<M>()) else {
            let name = disqualified::ShortName::of::<M>();
            panic!("the protocol has no such message as `{name}`: add it with `{call}::<{name}>()`")
        };
        let ((shape, data), mut bytes) = (mirror::encode(message)?, Vec::new());
        put(&mut bytes, number as u64);
        put_text(&mut bytes, &shape);
        bytes.extend(data);
        if bytes.len() > most {
            Err(NetError::TooLarge { what: "a message", most })
        } else {
            Ok(bytes)
        }
    }

    /// Sends the message of a frame as an event.
    pub fn deliver(
        &self,
        mut frame: Reader<'_>,
        from: ClientId,
        world: &mut World,
    ) -> Result<(), NetError> {
        (self.0[frame.position(self.0.len())?].deliver)(frame, from, world)
    }
}

fn decode<M: Message>(mut bytes: Reader<'_>) -> Result<M, NetError> {
    let message = mirror::decode(bytes.text()?, &mut bytes.0)?;
    bytes.end().map(|()| message)
}
