//! The tests of replication, through its public interface.

mod game;
mod table;

mod hostile;
mod messages;
mod model;
mod prediction;
mod replicas;
mod secrecy;
#[cfg(feature = "renet")]
mod udp;
mod unreliable;
