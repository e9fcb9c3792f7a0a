//! Turns keys into actions, and asks before anything is lost.

use crate::phases::{NextSeed, Phase, phase};
use crate::rules::{self, Action};
use crate::{cli::Result, model::News, save};
use ecs::prelude::*;
use ratatui::crossterm::event::KeyCode::{self, Char, Down, Enter, Left, Right, Up};
use std::{mem, path::PathBuf, time::SystemTime};

pub struct App {
    pub world: World,
    pub message: String,
    pub done: bool,
    /// That of the next new game.
    seed: u64,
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
    pub fn new(seed: u64, file: PathBuf) -> Result<Self> {
        let (world, message) = (rules::empty_world(), String::new());
        let mut app =
            Self { world, message, done: false, seed, file, known_date: None, asked: None };
        app.open_menu()?;
        Ok(app)
    }

    fn open_menu(&mut self) -> Result {
        self.message = "Press n for a new game.".into();
        if self.file.exists() {
            self.message += &format!(" Or press r to resume {}.", self.file.display());
        }
        Ok(self.world.set_state(Phase::Menu)?)
    }

    fn start(&mut self) -> Result {
        self.message = "Take the amulet from the lich (L) back to the stairs (<).".into();
        self.world.insert_resource(NextSeed(self.seed));
        // Whatever is in the file is now of another game.
        (self.seed, self.known_date) = (self.seed.wrapping_add(1), None);
        Ok(self.world.set_state(Phase::Playing)?)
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
        match (phase(&self.world), key) {
            (Phase::Playing, _) => self.press_in_play(key)?,
            (Phase::Menu, Char('n') | Enter) => self.start()?,
            (Phase::Over(_), Char('m') | Enter) => self.open_menu()?,
            (_, Char('r')) => self.load(),
            (_, Char('q')) => self.done = true,
            _ => {}
        }
        Ok(())
    }

    fn press_in_play(&mut self, key: KeyCode) -> Result {
        let file = self.file.display().to_string();
        match key {
            Left | Char('h') => self.play(Action::Move(-1, 0))?,
            Down | Char('j') => self.play(Action::Move(0, 1))?,
            Up | Char('k') => self.play(Action::Move(0, -1))?,
            Right | Char('l') => self.play(Action::Move(1, 0))?,
            Char('g') => self.play(Action::PickUp)?,
            Char('d') => self.play(Action::Drink)?,
            Char('.') => self.play(Action::Wait)?,
            Char('s') if !self.file.exists() || self.file_date() == self.known_date => self.save(),
            Char('s') => self.ask(Request::Save, &format!("Save over what is in {file}?")),
            Char('r') => self.ask(Request::Load, &format!("Leave this game and load {file}?")),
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
        self.message = mem::take(&mut news.0).join(" ");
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
