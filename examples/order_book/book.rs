//! Each waiting order is an entity. Three indexes find it, and one `despawn` takes it out of all.

use crate::market::{Matcher, Order, OrderId, Price, Side, Trade};
use ecs::prelude::*;

#[derive(Component)]
struct Bid;

#[derive(Component)]
struct Ask;

/// How many orders came to wait before this one.
#[derive(Component)]
struct Arrival(u64);

#[derive(Component)]
struct Unfilled(u32);

/// Buyers: the highest price first, then the oldest.
#[index(key = (desc(Price), Arrival), sorted, with = Bid, sum = Unfilled)]
struct Bids;

/// Sellers: the lowest price first, then the oldest.
#[index(key = (Price, Arrival), sorted, with = Ask, sum = Unfilled)]
struct Asks;

#[index(key = OrderId, unique)]
struct ById;

#[derive(Default)]
pub struct Book {
    world: World,
    arrivals: u64,
}

impl Book {
    /// The first in line on the other side, if its price is within the order's limit.
    fn best_match(&self, order: &Order) -> Option<Entity> {
        match order.side {
            Side::Buy => self.world.lookup::<Asks, Entity>().find(..=order.limit).next(),
            Side::Sell => self.world.lookup::<Bids, Entity>().find(order.limit..).next(),
        }
    }

    /// Trades as much as both orders allow.
    fn fill(&mut self, maker: Entity, taker: &mut Order) -> Result<Trade, EntityError> {
        let mut row = self.world.query_one::<(&OrderId, &Price, &mut Unfilled)>(maker)?;
        let (&id, &price, unfilled) = row.get();
        let quantity = taker.quantity.min(unfilled.0);
        taker.quantity -= quantity;
        unfilled.0 -= quantity;

        let is_filled = unfilled.0 == 0;
        drop(row);
        if is_filled {
            self.world.despawn(maker)?;
        }
        Ok(Trade { maker: id, taker: taker.id, price, quantity })
    }

    fn enqueue(&mut self, order: Order) {
        let waiting = (order.id, order.limit, Arrival(self.arrivals), Unfilled(order.quantity));
        self.arrivals += 1;
        match order.side {
            Side::Buy => self.world.spawn((waiting, Bid)),
            Side::Sell => self.world.spawn((waiting, Ask)),
        };
    }
}

impl Matcher for Book {
    fn place(&mut self, mut order: Order, trades: &mut Vec<Trade>) {
        while order.quantity > 0 {
            let Some(maker) = self.best_match(&order) else { return self.enqueue(order) };
            trades.push(self.fill(maker, &mut order).expect("an index is never stale"));
        }
    }

    fn depth(&self, side: Side, limit: Price) -> i64 {
        match side {
            Side::Buy => self.world.lookup::<Asks, Entity>().total(..=limit),
            Side::Sell => self.world.lookup::<Bids, Entity>().total(limit..),
        }
    }

    fn cancel(&mut self, id: OrderId) {
        let Some(order) = self.world.lookup::<ById, Entity>().get(id) else { return };
        self.world.despawn(order).expect("an index is never stale");
    }
}
