//! The serde formats that the tests save in.

use ecs::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    Postcard,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Json, Self::Ron, Self::Postcard];

    pub fn save(self, world: &World) -> Result<Vec<u8>, SaveError> {
        let (mut bytes, mut text) = (Vec::new(), String::new());
        match self {
            Self::Json => world.save(&mut serde_json::Serializer::new(&mut bytes))?,
            Self::Ron => {
                world.save(&mut ron::Serializer::new(&mut text, None).unwrap())?;
                bytes = text.into_bytes();
            }
            Self::Postcard => bytes = postcard::to_stdvec(&world.savable()?).map_err(outside)?,
        }
        Ok(bytes)
    }

    pub fn load(self, world: &mut World, file: &[u8]) -> Result<(), SaveError> {
        match self {
            Self::Json => world.load(&mut serde_json::Deserializer::from_slice(file)),
            Self::Ron => world.load(&mut ron::Deserializer::from_bytes(file).map_err(outside)?),
            Self::Postcard => world.load(&mut postcard::Deserializer::from_bytes(file)),
        }
    }
}

/// An error of a call that does not go through the world.
fn outside(error: impl ToString) -> SaveError {
    SaveError::Format(error.to_string())
}
