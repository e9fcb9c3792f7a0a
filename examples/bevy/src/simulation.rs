//! Steps the world at bevy's fixed rate, and goes back for an input that came late.

use std::collections::VecDeque;

use bevy_ecs::prelude::{Message, MessageReader, NonSendMut, Result};
use ecs::{Snapshot, World};

use crate::game::{self, Order};

/// How many steps late an input may be.
const LONGEST_DELAY: usize = 8;

/// Bevy's side writes these, for the keyboard or the network.
#[derive(Message, Clone, Copy)]
pub struct Input {
    pub order: Order,
    /// Zero for the step that is played next.
    pub steps_late: usize,
}

pub struct Simulation {
    pub world: World,
    /// The last steps, oldest first.
    steps: VecDeque<Step>,
}

struct Step {
    before: Snapshot,
    orders: Vec<Order>,
}

impl Simulation {
    pub fn new(world: World) -> Self {
        Self { world, steps: VecDeque::new() }
    }
}

pub fn advance(mut simulation: NonSendMut<Simulation>, mut inputs: MessageReader<Input>) -> Result {
    let Simulation { world, steps } = &mut *simulation;
    if steps.len() > LONGEST_DELAY {
        steps.pop_front();
    }
    let now = steps.len();
    steps.push_back(Step { before: world.snapshot()?, orders: Vec::new() });

    let mut first = now;
    for &Input { order, steps_late } in inputs.read() {
        let at =
            now.checked_sub(steps_late).ok_or("an input is older than the steps that are kept")?;
        steps[at].orders.push(order);
        first = first.min(at);
    }

    if first < now {
        world.restore(&steps[first].before)?;
    }
    for (at, step) in steps.iter_mut().enumerate().skip(first) {
        if at > first {
            step.before = world.snapshot()?;
        }
        game::step(world, &step.orders)?;
    }
    Ok(())
}
