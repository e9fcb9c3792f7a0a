//! Turns keys into actions, and asks before anything is lost.

use crate::rules::{self, Action, Ending};
use crate::{cli::Result, level, model::News, save};
use ecs::prelude::*;
use ratatui::crossterm::event::KeyCode::{self, Char, Down, Left, Right, Up};
use std::{mem, path::PathBuf, time::SystemTime};

pub struct App {
    pub world: World,
    pub message: String,
    pub done: bool,
    file: PathBuf,
    /// The file's date when this game last saved or loaded it. Any other is someone else's save.
    known_date: Option<SystemTime>,
    /// What a `y` would confirm.
    asked: Option<Request>,
}

enum Request {
    Save,
    Load,
    Quit,
}

impl App {
    pub fn new(seed: u64, file: PathBuf) -> Self {
        let mut message = "Take the amulet from the lich (L) back to the stairs (<).".to_owned();
        if file.exists() {
            message += &format!(" Or press r to resume {}.", file.display());
        }
        let world = level::generate(seed);
        Self { world, message, done: false, file, known_date: None, asked: None }
    }

    pub fn press(&mut self, key: KeyCode) -> Result {
        if let Some(request) = self.asked.take() {
            match (key, request) {
                (Char('y'), Request::Save) => self.save(),
                (Char('y'), Request::Load) => self.load(),
                (Char('y'), Request::Quit) => self.done = true,
                _ => self.message = "Cancelled.".into(),
            }
            return Ok(());
        }
        let over = rules::ending(&self.world).is_some();
        let file = self.file.display().to_string();
        match key {
            Left | Char('h') => self.play(Action::Move(-1, 0))?,
            Down | Char('j') => self.play(Action::Move(0, 1))?,
            Up | Char('k') => self.play(Action::Move(0, -1))?,
            Right | Char('l') => self.play(Action::Move(1, 0))?,
            Char('g') => self.play(Action::PickUp)?,
            Char('d') => self.play(Action::Drink)?,
            Char('.') => self.play(Action::Wait)?,
            Char('s') if over => self.message = "A finished game is not saved.".into(),
            Char('s') if !self.file.exists() || self.file_date() == self.known_date => self.save(),
            Char('s') => self.ask(Request::Save, &format!("Save over what is in {file}?")),
            Char('r') if over => self.load(),
            Char('r') => self.ask(Request::Load, &format!("Leave this game and load {file}?")),
            Char('q') if over => self.done = true,
            Char('q') => self.ask(Request::Quit, "Quit, and lose any unsaved moves?"),
            _ => {}
        }
        Ok(())
    }

    fn ask(&mut self, request: Request, question: &str) {
        self.asked = Some(request);
        self.message = format!("{question} (y/n)");
    }

    fn play(&mut self, action: Action) -> Result {
        rules::play(&mut self.world, action)?;
        let mut news = self.world.resource_mut::<News>().ok_or("no news")?;
        // The last blow stays on the screen, however many keys follow it.
        if !news.0.is_empty() || rules::ending(&self.world) != Some(Ending::Died) {
            self.message = mem::take(&mut news.0).join(" ");
        }
        Ok(())
    }

    fn file_date(&self) -> Option<SystemTime> {
        self.file.metadata().ok()?.modified().ok()
    }

    fn save(&mut self) {
        let file = self.file.display();
        self.message = match save::save(&self.world, &self.file) {
            Ok(()) => {
                self.known_date = self.file_date();
                format!("Saved to {file}.")
            }
            Err(error) => format!("Cannot save to {file}: {error}."),
        };
    }

    fn load(&mut self) {
        let file = self.file.display();
        self.message = match save::load(&self.file) {
            Ok(world) => {
                self.world = world;
                self.known_date = self.file_date();
                format!("Loaded {file}.")
            }
            Err(error) => format!("Cannot load {file}: {error}."),
        };
    }
}
