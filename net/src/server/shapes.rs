//! The numbers of shapes, which are the same for all clients.

use crate::wire::{SHAPE_BYTES, SHAPES_OF_A_TYPE, Shape};

#[derive(Default)]
pub(super) struct Shapes {
    /// By number.
    all: Vec<(usize, Box<str>)>,
    /// By type.
    numbers: Vec<Vec<u32>>,
}

impl Shapes {
    /// `None` if it is too long for one, or its type has had too many.
    #[inline]
    pub fn number(&mut self, shape: Shape<'_>) -> Option<u32> {
        if self.numbers.len() <= shape.of {
            self.numbers.resize_with(shape.of + 1, Vec::new);
        }
        let numbers = &mut self.numbers[shape.of];
        let known =
            numbers.iter().copied().find(|&number| *self.all[number as usize].1 == *shape.text);
        if known.is_some() || numbers.len() == SHAPES_OF_A_TYPE || shape.text.len() > SHAPE_BYTES {
            return known;
        }
        numbers.push(self.all.len() as u32);
        self.all.push((shape.of, shape.text.into()));
        numbers.last().copied()
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn get(&self, number: u32) -> Shape<'_> {
        let (of, text) = &self.all[number as usize];
        Shape { of: *of, text }
    }
}
