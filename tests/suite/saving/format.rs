//! The serde formats that the tests save in.

use bincode::Options;
use ecs::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    Postcard,
    Bincode,
    MessagePack,
    /// With the names of fields.
    NamedMessagePack,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Json, Self::Ron, Self::Postcard];
    pub const MORE: [Self; 3] = [Self::Bincode, Self::MessagePack, Self::NamedMessagePack];

    pub fn save(self, world: &World) -> Result<Vec<u8>, SaveError> {
        let (mut bytes, mut text) = (Vec::new(), String::new());
        match self {
            Self::Json => world.save(&mut serde_json::Serializer::new(&mut bytes))?,
            Self::Ron => {
                world.save(&mut ron::Serializer::new(&mut text, None).unwrap())?;
                bytes = text.into_bytes();
            }
            Self::Postcard => bytes = postcard::to_stdvec(&world.savable()?).map_err(outside)?,
            Self::Bincode => bytes = bincode::serialize(&world.savable()?).map_err(outside)?,
            Self::MessagePack => world.save(&mut rmp_serde::Serializer::new(&mut bytes))?,
            Self::NamedMessagePack => {
                world.save(&mut rmp_serde::Serializer::new(&mut bytes).with_struct_map())?
            }
        }
        Ok(bytes)
    }

    pub fn load(self, world: &mut World, file: &[u8]) -> Result<(), SaveError> {
        match self {
            Self::Json => world.load(&mut serde_json::Deserializer::from_slice(file)),
            Self::Ron => world.load(&mut ron::Deserializer::from_bytes(file).map_err(outside)?),
            Self::Postcard => world.load(&mut postcard::Deserializer::from_bytes(file)),
            Self::Bincode => {
                let options = bincode::options().with_fixint_encoding();
                world.load(&mut bincode::Deserializer::from_slice(file, options))
            }
            Self::MessagePack | Self::NamedMessagePack => {
                world.load(&mut rmp_serde::Deserializer::from_read_ref(file))
            }
        }
    }
}

/// An error of a call that does not go through the world.
fn outside(error: impl ToString) -> SaveError {
    SaveError::Format(error.to_string())
}
