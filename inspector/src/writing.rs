//! From edits to the world: writing them, asking for what they lack, and showing why one is refused.

use crate::edit::{Change, Edit, Step, Subject, follow, holds, holds_handle};
use crate::editor::{Editor, Input};
use crate::text::show_error;
use ecs::dynamic::{ComponentId, Reflected};
use ecs::{Entity, World};
use egui::{Frame, Ui};

/// A component or a resource.
type Stored = (Entity, ComponentId);

/// What has come of the last edit. It is forgotten once its value is out of view.
#[derive(Default)]
pub struct Writing {
    pub edited: bool,
    last: Option<Outcome>,
}

struct Outcome {
    of: Stored,
    prompt: Option<Prompt>,
    refusal: Option<String>,
    was_shown: bool,
}

/// A change that waits for the user, as a handle or a map's key has no value to start from.
struct Prompt {
    path: Vec<Step>,
    change: Change,
    is_new: bool,
}

impl Writing {
    /// Takes the edit of a stored value, or of the prompt.
    pub fn write(&mut self, world: &World, Edit { subject, path, change }: Edit) {
        let (of, mut prompt) = match (subject, self.last.take()) {
            (Subject::Stored(entity, id), _) => ((entity, id), None),
            (_, Some(Outcome { of, prompt: Some(prompt), .. })) => (of, Some(prompt)),
            (_, last) => return self.last = last,
        };
        let outcome = change.and_then(|change| match &mut prompt {
            Some(prompt) => prompt.fill_in(world, of, &path, change),
            None => {
                let new = prompt.insert(Prompt { path, change, is_new: true });
                Ok(!new.is_pair(world, of) & new.complete(world, of))
            }
        });
        self.last = Some(Outcome { of, prompt, refusal: None, was_shown: true });
        match outcome {
            Ok(true) => self.finish(world),
            Ok(false) => {}
            Err(refusal) => {
                self.last.iter_mut().for_each(|last| last.refusal = Some(refusal.clone()))
            }
        }
    }

    /// Makes the change that waits.
    fn finish(&mut self, world: &World) {
        let Some(Outcome { of: (entity, id), prompt, refusal, .. }) = &mut self.last else {
            return;
        };
        let Some(Prompt { path, change, is_new }) = prompt else { return };
        let write = || {
            let mut value = world.reflect(*entity, *id).map_err(|error| error.to_string())?;
            change.clone().apply(follow(&mut value, path)?)?;
            world.set_reflected(*entity, *id, value).map_err(|error| error.to_string())
        };
        *refusal = write().err();
        self.edited |= refusal.is_none();
        if refusal.is_none() || *is_new {
            *prompt = None;
        }
    }

    /// Draws the prompt and the refusal of one value, if it has them.
    pub fn ui(&mut self, ui: &mut Ui, world: &World, input: &mut Input, of: Stored) {
        let Some(last) = self.last.as_mut().filter(|last| last.of == of) else { return };
        last.was_shown = true;
        if let Some(Prompt { change, is_new, .. }) = &mut last.prompt
            && let Some(part) = change.new_part()
        {
            let cancelled = Frame::group(ui.style()).show(ui, |ui| {
                let label = ui.label("Fill in the new part").id;
                input.wants_focus = std::mem::take(is_new);
                Editor::new(world, input, Subject::Prompt, true).show(ui, label, part);
                input.wants_focus = false;
                ui.horizontal(|ui| {
                    let is_whole = !holds_handle(part, world.resource_entity());
                    input.is_confirmed |=
                        ui.add_enabled(is_whole, egui::Button::new("OK")).clicked();
                    ui.button("Cancel").clicked()
                })
            });
            if cancelled.inner.inner {
                input.cancel();
                return self.last = None;
            }
        }
        last.refusal.iter().for_each(|refusal| show_error(ui, refusal));
    }

    pub fn forget_refusal(&mut self) {
        self.last.iter_mut().for_each(|last| last.refusal = None);
    }

    /// After the frame's edits. `is_confirmed` if the prompt's button was clicked.
    pub fn end_frame(&mut self, world: &World, is_confirmed: bool) {
        if is_confirmed && self.last.as_ref().is_some_and(|last| last.refusal.is_none()) {
            self.finish(world);
        }
        self.last.take_if(|last| !std::mem::take(&mut last.was_shown));
    }
}

impl Prompt {
    /// Edits the new part, and says whether that has given it the last handle that it lacked.
    fn fill_in(
        &mut self,
        world: &World,
        of: Stored,
        path: &[Step],
        change: Change,
    ) -> Result<bool, String> {
        let Some(part) = self.change.new_part() else { return Ok(false) };
        let lacked_handle = holds_handle(part, world.resource_entity());
        change.apply(follow(part, path)?)?;
        Ok(self.complete(world, of) && lacked_handle && !self.is_pair(world, of))
    }

    fn is_pair(&self, world: &World, (entity, id): Stored) -> bool {
        let is_map = |mut value| matches!(follow(&mut value, &self.path), Ok(Reflected::Map(_)));
        matches!(self.change, Change::Add(_)) && world.reflect(entity, id).is_ok_and(is_map)
    }

    /// Fills the blanks of the new part, and says whether it lacks no handle.
    fn complete(&mut self, world: &World, of: Stored) -> bool {
        let is_blank = |part: &Reflected| *part == Reflected::Blank;
        let has_blanks = self.change.new_part().is_some_and(|part| holds(part, &is_blank));
        let filled = has_blanks.then(|| self.filled(world, of)).flatten();
        self.change.new_part().is_none_or(|part| {
            filled.into_iter().for_each(|filled| *part = filled);
            !holds_handle(part, world.resource_entity())
        })
    }

    /// The new part as the type would have it. An item is tried alone, so that it is found again.
    fn filled(&self, world: &World, (entity, id): Stored) -> Option<Reflected> {
        let (mut value, adds) =
            (world.reflect(entity, id).ok()?, matches!(self.change, Change::Add(_)));
        let part = follow(&mut value, &self.path).ok()?;
        match part {
            Reflected::List(items) if adds => items.clear(),
            Reflected::Map(pairs) if adds => pairs.clear(),
            _ => {}
        }
        self.change.clone().apply(part).ok()?;
        match follow(&mut world.preview_reflected(id, value).ok()?, &self.path).ok()? {
            Reflected::List(items) if adds => items.pop(),
            Reflected::Map(pairs) if adds => {
                pairs.pop().map(|(key, item)| Reflected::Tuple(vec![key, item]))
            }
            part => Some(part.clone()),
        }
    }
}
