use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn swap(mut row: ecs::PlannedRow, ticket: ecs::Ticket<&mut Pos>) {
    std::mem::swap(row.get_mut(ticket), row.get_mut(ticket));
}

fn main() {}
