//! The ways in which the tests save and load.

use bincode::Options;
use ecs::{SaveError, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// Through `save_as`. The others go through `save` or `savable`.
    Named(ecs::Format),
    Json,
    Ron,
    Postcard,
    Bincode,
    MessagePack,
    /// With the names of fields.
    NamedMessagePack,
    /// It calls itself human-readable, but goes by the positions of fields.
    ReadableMessagePack,
    Toml,
    /// With a wrapper around the deserializer.
    WrappedRon,
    /// With a wrapper around the serializer.
    WrappedPostcard,
}

pub const BINARY: Format = Format::Named(ecs::Format::Binary);
pub const JSON: Format = Format::Named(ecs::Format::Json);
pub const RON: Format = Format::Named(ecs::Format::Ron);

impl Format {
    pub const NAMED: [Self; 3] = [BINARY, JSON, RON];
    /// One of each kind.
    pub const ALL: [Self; 5] = [BINARY, JSON, RON, Self::Json, Self::Postcard];
    /// Those that version 1 has fixtures in.
    pub const USUAL: [Self; 6] = [
        Self::Json,
        Self::Ron,
        Self::Postcard,
        Self::Bincode,
        Self::MessagePack,
        Self::NamedMessagePack,
    ];

    pub fn every() -> impl Iterator<Item = Self> {
        let odd = [Self::ReadableMessagePack, Self::Toml, Self::WrappedRon, Self::WrappedPostcard];
        Self::NAMED.into_iter().chain(Self::USUAL).chain(odd)
    }

    /// Whether it goes by names and keeps every `None`, so that a load can always trust it.
    pub fn is_faithful(self) -> bool {
        !matches!(self, Self::ReadableMessagePack | Self::Toml)
    }

    pub fn save(self, world: &World) -> Result<Vec<u8>, SaveError> {
        let mut file = Vec::new();
        let pack = rmp_serde::Serializer::new;
        match self {
            Self::Named(format) => world.save_as(format, &mut file)?,
            Self::Json => world.save(&mut serde_json::Serializer::new(&mut file))?,
            Self::Ron | Self::WrappedRon => {
                file = ron::to_string(&world.savable()?).map_err(outside)?.into()
            }
            Self::Postcard => file = postcard::to_stdvec(&world.savable()?).map_err(outside)?,
            Self::WrappedPostcard => {
                let wrapped: &dyn erased_serde::Serialize = &world.savable()?;
                file = postcard::to_stdvec(wrapped).map_err(outside)?;
            }
            Self::Bincode => file = bincode::serialize(&world.savable()?).map_err(outside)?,
            Self::MessagePack => world.save(&mut pack(&mut file))?,
            Self::NamedMessagePack => world.save(&mut pack(&mut file).with_struct_map())?,
            Self::ReadableMessagePack => world.save(&mut pack(&mut file).with_human_readable())?,
            Self::Toml => {
                let mut buffer = toml::ser::Buffer::new();
                world.save(toml::Serializer::new(&mut buffer))?;
                file = buffer.to_string().into();
            }
        }
        Ok(file)
    }

    pub fn load(self, world: &mut World, file: &[u8]) -> Result<(), SaveError> {
        let ron = || ron::Deserializer::from_bytes(file).map_err(outside);
        let unpack = || rmp_serde::Deserializer::from_read_ref(file);
        match self {
            Self::Named(format) => world.load_as(format, file),
            Self::Json => world.load(&mut serde_json::Deserializer::from_slice(file)),
            Self::Ron => world.load(&mut ron()?),
            Self::WrappedRon => {
                let mut ron = ron()?;
                let wrapped: &mut dyn erased_serde::Deserializer =
                    &mut <dyn erased_serde::Deserializer>::erase(&mut ron);
                world.load(wrapped)
            }
            Self::Postcard | Self::WrappedPostcard => {
                world.load(&mut postcard::Deserializer::from_bytes(file))
            }
            Self::Bincode => {
                let options = bincode::options().with_fixint_encoding();
                world.load(&mut bincode::Deserializer::from_slice(file, options))
            }
            Self::MessagePack | Self::NamedMessagePack => world.load(&mut unpack()),
            Self::ReadableMessagePack => world.load(&mut unpack().with_human_readable()),
            Self::Toml => world
                .load(toml::Deserializer::parse(&String::from_utf8_lossy(file)).map_err(outside)?),
        }
    }
}

/// An error of a call that does not go through the world.
fn outside(error: impl ToString) -> SaveError {
    SaveError::Format(error.to_string())
}
