use ecs::prelude::*;

#[derive(Component)]
struct Pos(i32);

fn write(mut row: ecs::PlannedRow, ticket: ecs::Ticket<&Pos>) {
    row.get_mut(ticket).0 = 1;
}

fn main() {}
