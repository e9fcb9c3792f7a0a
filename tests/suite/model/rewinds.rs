//! Steps that keep the world's state, in a file or a snapshot, and go back to it.

use super::fields::Kind;
use super::naive::Naive;
use super::readers::Reader;
use super::scan::Duplicates;
use super::trial::Trial;
use crate::saving::format::Format;
use ecs::prelude::*;

enum Medium {
    File(Format, Vec<u8>),
    Snapshot(Snapshot),
}

pub struct Kept {
    medium: Medium,
    naive: Naive,
    readers: Vec<Reader>,
    duplicates: Duplicates,
    iteration_order: Vec<Entity>,
}

impl Kept {
    /// How many `Cargo`s it keeps alive.
    pub fn cargoes(&self) -> usize {
        match self.medium {
            Medium::File(..) => 0,
            Medium::Snapshot(_) => self.naive.column(Kind::Cargo).count(),
        }
    }
}

fn iteration_order(world: &World) -> Vec<Entity> {
    world.query::<Entity>().iter().collect()
}

pub fn keep(trial: &mut Trial) {
    let format = trial.pick(&Format::ALL);
    let medium = if trial.rng.bool() {
        Medium::File(format, format.save(&trial.world).unwrap())
    } else {
        Medium::Snapshot(trial.world.snapshot().unwrap())
    };
    let (naive, iteration_order) = (trial.naive.clone(), iteration_order(&trial.world));
    let (readers, duplicates) = (trial.readers.clone(), trial.duplicates.clone());
    trial.kept = Some(Kept { medium, naive, readers, duplicates, iteration_order });
}

pub fn go_back(trial: &mut Trial) {
    let Some(kept) = &trial.kept else { return };
    match &kept.medium {
        Medium::File(format, file) => format.load(&mut trial.world, file).unwrap(),
        Medium::Snapshot(snapshot) => trial.world.restore(snapshot).unwrap(),
    }
    assert_eq!(iteration_order(&trial.world), kept.iteration_order);
    trial.naive = kept.naive.clone();
    (trial.readers, trial.duplicates) = (kept.readers.clone(), kept.duplicates.clone());
    if let Medium::File(..) = kept.medium {
        trial.readers.iter_mut().for_each(Reader::start_anew);
        trial.duplicates = Duplicates::default();
    }
    // A rewind calls only the hooks of transient components.
    if let Some(pool) = &trial.pool {
        *pool.lock().unwrap() = super::links::due_a_handle(&trial.naive);
    }
    trial.check_everything();
}
