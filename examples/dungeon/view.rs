//! Draws the game.

use crate::phases::{Banner, Phase, phase};
use crate::{app::App, level, model::*};
use ecs::prelude::*;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

const MIN_WIDTH: u16 = 40;
const MIN_HEIGHT: u16 = 12;

pub fn draw(frame: &mut Frame, app: &App) {
    let screen = frame.area();
    if screen.width < MIN_WIDTH || screen.height < MIN_HEIGHT {
        let text = format!("Enlarge the terminal to {MIN_WIDTH}x{MIN_HEIGHT}, or press Ctrl-C.");
        return frame.render_widget(wrapped(&text), screen);
    }
    let [top, middle, message, keys] = screen.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Max(HEIGHT as u16),
        Constraint::Length(4),
        Constraint::Length(2),
    ]));
    frame.render_widget(status(&app.world), top);
    if phase(&app.world) != Phase::Menu {
        draw_map(frame, &app.world, middle);
    }
    frame.render_widget(wrapped(&app.message), message);
    frame.render_widget(Paragraph::new(keys_in(phase(&app.world))).dim(), keys);
}

fn keys_in(phase: Phase) -> &'static str {
    match phase {
        Phase::Menu => "n:new game  r:load  q:quit",
        Phase::Playing => "arrows/hjkl:move,fight  g:get  .:wait\nd:drink  s:save  r:load  q:quit",
        Phase::Over(_) => "m:menu  r:load  q:quit",
    }
}

fn wrapped(text: &str) -> Paragraph<'_> {
    Paragraph::new(text).wrap(Wrap { trim: true })
}

fn status(world: &World) -> Line<'static> {
    if let Ok(banner) = world.query::<&Banner>().single() {
        return banner.0.yellow().bold().into();
    }
    let Quest { hero, seed, .. } = quest(world);
    let health = world.get::<Health>(hero).map_or(0, |health| health.0);
    let mut line = Line::from(format!("Health {health}/{FULL_HEALTH}  Pack "));
    let packs = world.lookup::<CarriedBy, &Item>();
    line.extend(packs.find(hero).map(|&item| item_glyph(item)));
    line.push_span(format!("  Seed {seed}").dim());
    line
}

/// Draws as much of the map as fits, with the hero as near the middle as its edges allow.
fn draw_map(frame: &mut Frame, world: &World, area: Rect) {
    let Quest { hero, stairs, .. } = quest(world);
    let centre = world.get::<Pos>(hero).map_or(stairs, |pos| *pos);
    let (width, height) = (WIDTH.min(area.width.into()), HEIGHT.min(area.height.into()));
    let corner = Pos {
        x: (centre.x - width / 2).clamp(0, WIDTH - width),
        y: (centre.y - height / 2).clamp(0, HEIGHT - height),
    };

    let standing = world.lookup::<Standing, Option<&Creature>>();
    let lying = world.lookup::<Lying, &Item>();
    let glyph = |pos: Pos| match (standing.get(pos), lying.find(pos).next()) {
        (Some(Some(&creature)), _) => creature_glyph(creature),
        (Some(None), _) => "#".dark_gray(),
        (None, Some(&item)) => item_glyph(item),
        (None, None) if pos == stairs => "<".green().bold(),
        (None, None) => " ".into(),
    };
    let row = |y| level::area(corner.step(0, y), corner.step(width - 1, y)).map(glyph).collect();
    frame.render_widget(Paragraph::new((0..height).map(row).collect::<Vec<Line>>()), area);
}

fn creature_glyph(creature: Creature) -> Span<'static> {
    match creature {
        Creature::Hero => "@".bold(),
        Creature::Rat => "r".yellow(),
        Creature::Orc => "o".red(),
        Creature::Lich => "L".magenta().bold(),
    }
}

fn item_glyph(item: Item) -> Span<'static> {
    match item {
        Item::Amulet => "\"".yellow().bold(),
        Item::Sword => "/".cyan(),
        Item::Potion => "!".cyan(),
    }
}
